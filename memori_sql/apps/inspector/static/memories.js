// The list of memories, and the words in which every page describes one.

import { here, openItem } from "./address.js";
import { api } from "./api.js";
import { badge, button, code, filters, h, link, muted, row, same, search, select, table, when } from "./dom.js";

export const KINDS = ["rule", "preference", "term", "metric", "fact", "skill", "context", "summary", "example", "fix", "entity"];
const STATUSES = ["review", "scheduled", "superseded", "withdrawn", "forgotten", "expired", "withheld"];

export const wording = (it) => h("div", { class: "wording" }, h("span", {}, it.text), code(it.sql));
export const linked = (it) => h("div", { class: "wording" }, link({ memory: it.id }, it.text), code(it.sql));
export const owner = (it) => it.user_id || "Team";
export const owned = (it) => [linked(it), muted(`${owner(it)} · ${when(it.valid_from)}`)];

export function reach(it) {
  if (it.session_id) return `${it.user_id}, in one session`;
  return it.agent_id ? `${it.user_id}, with the agent ${it.agent_id}` : owner(it);
}

function overriding({ user_id, overridden_by: found = [] }) {
  if (!found.length) return null;
  const users = [...new Set(found.map((it) => it.user_id))];
  if (!user_id) return `overridden for ${users.length > 1 ? "some users" : users[0]}`;
  return found.some((it) => !it.session_id && !it.agent_id) ? "overridden" : "partly overridden";
}

export const state = (it) => [
  it.status !== "active" && badge(it.status === "review" ? "waits for review" : it.status, it.status),
  it.status === "active" && (overriding(it) ? badge(overriding(it), "overridden") : badge("in force", "active")),
  it.status === "active" && it.locked && badge("locked"),
];

export function memories() {
  const list = table({
    columns: ["Memory", "Kind", "Applies to", "State", "Since"],
    load(offset) {
      const { q = "", kind = "", tier = "", status = "active", shared = false } = here();
      return api("memories", { q, kind, tier, status, shared, offset });
    },
    cells: (it) => [
      linked(it),
      badge(it.kind),
      [h("div", {}, reach(it)), it.expires_at && muted(`until ${when(it.expires_at)}`)],
      row(state(it)),
      muted(when(it.valid_from)),
    ],
    ifNone: "No memory matches.",
  });
  const controls = filters(
    list.reload,
    search("Search memories"),
    select("shared", "Owner", { "": "Any owner", true: "The team's" }),
    select("kind", "Kind", { "": "Any kind", ...same(KINDS) }),
    select("tier", "Tier", { "": "Any tier", ...same(["standing", "short-term", "long-term"]) }),
    select("status", "Status", { "": "Active", all: "Any status", ...same(STATUSES) }),
    button("Import", () => openItem({ form: "import" })),
    button("Add memory", () => openItem({ form: "add" }), { class: "primary" }),
  );
  return { content: [controls, list], reload: list.reload };
}
