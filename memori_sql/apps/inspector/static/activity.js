// The decisions that were made by hand, each with its undo.

import { api, undo } from "./api.js";
import { badge, button, capitalised, h, muted, number, row, table, when } from "./dom.js";
import { linked, owner } from "./memories.js";

function listed({ count, first }, tag) {
  const entry = (it) => h(tag, {}, linked(it), muted(owner(it), it.locked && " · locked"));
  return h("div", { class: "stack" }, first.map(entry), count > first.length && muted(`and ${number(count - first.length)} more`), !count && muted("–"));
}

function undoing(it) {
  if (it.is_undone) return badge("undone");
  if (it.obstacle) return h("span", { class: "muted", title: it.obstacle }, "Changed since");
  return it.opened.count + it.closed.count > 0 && row(button("Undo", () => undo({ at: it.at })));
}

export function activity() {
  const list = table({
    columns: ["Stored", "Ended", "What was done", "Time", ""],
    load: (offset) => api("decisions", { offset, user: "" }),
    cells: (it) => [
      listed(it.opened, "div"),
      listed(it.closed, "del"),
      [h("div", {}, capitalised(it.what)), muted(`by ${it.by}`)],
      muted(when(it.at)),
      undoing(it),
    ],
    ifNone: "Nothing has been changed by hand yet.",
  });
  list.classList.add("activity");
  return { content: [muted("The changes that were made by hand in this namespace, latest first."), list], reload: list.reload };
}
