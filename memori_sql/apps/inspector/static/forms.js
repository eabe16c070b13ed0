// Adding a memory, and importing a file.

import { here, openItem } from "./address.js";
import { api, decide } from "./api.js";
import { badge, count, field, fill, form, h, keepDraft, muted, number, part, row, same, select } from "./dom.js";
import { KINDS, wording } from "./memories.js";

const ENCODINGS = { "": "Unicode", cp1252: "Western European", cp1251: "Cyrillic", gb18030: "Chinese", cp932: "Japanese" };
const ownerField = () => h("input", { name: "owner", list: "users", placeholder: "The whole team", autocomplete: "off", value: here().user });

export async function addition() {
  const { role, name } = await api("directory");
  const isOwn = role === "member" || here().page === "mine";
  const text = h("textarea", { name: "text", rows: 3, required: true, autofocus: true, placeholder: "High-risk means a credit score below 650" });
  const sql = h("textarea", { name: "sql", rows: 2, class: "sql", placeholder: "credit_score < 650", spellcheck: "false" });
  const locked = h("input", { type: "checkbox", name: "locked" });
  const lastDay = h("input", { type: "date", name: "day" });
  const owner = ownerField();

  async function add() {
    if (locked.checked && owner.value) throw new Error("Only the team's memories can be locked. Clear “For”, or do not lock it.");
    const until = lastDay.value && new Date(`${lastDay.value}T23:59:59.999`);
    if (until && until < new Date()) throw new Error("The last day has passed.");
    const user_id = isOwn ? name : owner.value.trim();
    const { kind, key } = Object.fromEntries(new FormData(element));
    const fields = { text: text.value, sql: sql.value.trim(), kind, key: key.trim(), user_id, shared: !user_id, locked: locked.checked, expires_at: until };
    const body = Object.fromEntries(Object.entries(fields).filter(([, it]) => it));
    const done = ({ closed }) => (closed.count ? `Added. It replaces “${closed.first[0].text}”.` : "Added.");
    const made = await decide(done, "memories", { body });
    sessionStorage.removeItem("draft");
    openItem({ memory: made.opened.first[0]?.id, ...(owner.value && here().user && { user: owner.value }) });
  }

  const element = form(
    add,
    field("Text", text),
    field("SQL, if it has any", sql),
    h(
      "div",
      { class: "pair" },
      !isOwn && field("For", owner),
      field("Kind", select("kind", "Kind", { "": "From the text", ...same(KINDS) }, "")),
      field("Name, if it defines one", h("input", { name: "key", placeholder: "From the text" })),
      field("Last day, if it ends", lastDay),
    ),
    !isOwn && h("label", { class: "row" }, locked, "Lock it, so that no user can override it"),
    row(h("button", { class: "primary" }, "Add")),
  );
  keepDraft(element, "draft");
  return { title: "Add a memory", content: element };
}

function previewed(found) {
  const change = (it) => {
    const old = found.replaced.find(({ id }) => id === it.replaces);
    return [row(badge(old ? "update" : "new", old ? "review" : "active"), badge(it.kind)), wording(it), old && h("del", {}, wording(old))];
  };
  const total = found.added + found.updated;
  return [
    h("p", {}, h("b", {}, `${number(found.added)} new, ${number(found.updated)} updated, ${number(found.unchanged)} unchanged.`), " Nothing is stored yet."),
    part("Notes", found.remarks, muted),
    found.ignored.length > 0 && muted(`Ignored: ${found.ignored.join(", ")}`),
    part(total > found.changes.length ? `The first ${found.changes.length} changes` : "Changes", found.changes, change),
  ];
}

export function upload() {
  const file = h("input", { type: "file", name: "file", required: true, autofocus: true });
  const [owner, encoding] = [ownerField(), select("encoding", "Encoding", ENCODINGS, "")];
  const submit = h("button", { class: "primary" }, "Preview");
  const preview = h("div", { class: "stack" });
  let checked; // the request that was previewed, with the file as it was then

  function reset() {
    checked = null;
    fill(preview);
    fill(submit, "Preview");
  }

  async function onsubmit() {
    if (checked) {
      const request = checked;
      reset(); // so that a refused import is previewed again
      await decide(({ opened }) => `Imported ${count(opened.count, "memory", "memories")}.`, "import", request);
      return openItem({});
    }
    const [chosen] = file.files;
    if (chosen.size > 50 * 2 ** 20) throw new Error("The file is larger than 50 MB. Split it.");
    const request = { file: await chosen.arrayBuffer(), name: chosen.name, owner: owner.value, encoding: encoding.value };
    const found = await api("import", { method: "POST", ...request });
    if (chosen !== file.files[0] || request.owner !== owner.value || request.encoding !== encoding.value) return;
    fill(preview, previewed(found));
    if (!found.added && !found.updated) return;
    checked = { ...request, previewed: found.digest };
    fill(submit, `Import ${count(found.added + found.updated, "memory", "memories")}`);
  }

  const element = form(onsubmit, field("File", file), h("div", { class: "pair" }, field("For", owner), field("Encoding", encoding)), row(submit));
  element.addEventListener("input", reset);
  const kinds = "A glossary or data dictionary as CSV, Excel, JSON or YAML, a dbt manifest, or a semantic model.";
  return { title: "Import a file", content: [muted(kinds), element, preview] };
}
