// The lists of memories, and the words in which every page describes one.

import { here, openItem } from "./address.js";
import { announceChange, api, decide } from "./api.js";
import { badge, button, code, count, fill, filters, h, link, muted, notify, number, offer, row, same, save, search, select, table, when } from "./dom.js";

export const KINDS = ["rule", "preference", "term", "metric", "fact", "skill", "context", "summary", "example", "fix", "entity"];
export const QUERIES = ["example", "fix", "analysis"];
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

// Only a rule or definition with SQL can be seen to be followed.
export function used({ usage: { sent, followed, corrected }, sql, kind }) {
  const isChecked = sql && !QUERIES.includes(kind);
  return [sent ? `sent ${number(sent)}` : "never sent", sent && isChecked && `followed ${number(followed)}`, corrected && `corrected ${number(corrected)}`].filter(Boolean);
}

const FACETS = { table: "Table", kind: "Kind", source: "Source", use: "Use" };
const ORIGINS = { llm: "Learned from your words", rules: "Learned from your words", experience: "From a query of yours", sql: "From a query of yours" };

// The ticked memories, and what can be done with all of them as one decision.
function selection(isLead, matching) {
  const ids = new Set();
  const bar = h("div", { class: "row selection", hidden: true });
  const acting = (label, path, done, more) =>
    button(label, () => decide(`${done} ${count(ids.size, "memory", "memories")}.`, path, { body: { ids: [...ids], ...more } }));

  function set(chosen) {
    ids.clear();
    chosen.forEach((it) => ids.add(it));
    for (const it of document.querySelectorAll("main .pick input")) it.checked = ids.has(Number(it.value));
    const forALead = isLead && [acting("Share", "share", "Shared"), acting("Lock", "lock", "Locked", { locked: true }), acting("Unlock", "lock", "Unlocked", { locked: false })];
    const all = button("Select all that match", async () => set(await matching()), { class: "plain" });
    fill(bar, h("b", {}, `${number(ids.size)} selected`), all, button("Clear", () => set([]), { class: "plain" }), acting("Forget", "forget", "Forgot"), forALead).hidden = !ids.size;
  }

  function box(it) {
    const onchange = ({ target }) => set(target.checked ? [...ids, it.id] : [...ids].filter((id) => id !== it.id));
    return h("label", { class: "pick" }, h("input", { type: "checkbox", value: it.id, checked: ids.has(it.id), "aria-label": `Select ${it.text.slice(0, 60)}`, onchange }));
  }

  return { bar, box, clear: () => set([]) };
}

function listing({ fixed, isLead, column, cell, ifNone, more, actions }) {
  const query = () => ({ ...Object.fromEntries(["q", "owner", "tier", "status", ...Object.keys(FACETS)].map((it) => [it, here()[it]])), ...fixed });
  const picked = selection(isLead, () => api("ids", { ...query(), ...(!isLead && { owner: "user" }) }));
  const facets = Object.entries(FACETS).map(([name, label]) => select(name, label, { "": `Any ${name}`, ...(here()[name] && same([here()[name]])) }));
  const total = muted();
  const list = table({
    columns: ["Memory", "Kind", column, "State", "Use"],
    load: (offset) => api("memories", { ...query(), offset }),
    cells: (it) => [
      h("div", { class: "picking" }, !it.valid_to && (isLead || it.user_id) && picked.box(it), linked(it)),
      badge(it.kind),
      [h("div", {}, cell(it)), muted(it.expires_at ? `until ${when(it.expires_at)}` : `since ${new Date(it.valid_from).toLocaleDateString("en", { dateStyle: "medium" })}`)],
      row(state(it)),
      used(it).map((figure) => h("div", { class: "muted" }, figure)),
    ],
    ifNone,
  });
  let asked = 0;

  async function recount() {
    const mine = ++asked;
    const counts = await api("counts", query());
    if (mine !== asked) return;
    for (const control of facets) {
      const [chosen, found] = [here()[control.name], Object.entries(counts[control.name])];
      const others = [chosen, ...(control.name === "kind" ? ["analysis", "entity"] : [])].filter(Boolean);
      offer(control, { "": `Any ${control.name}`, ...same(others), ...Object.fromEntries(found.map(([it, n]) => [it, `${it} (${number(n)})`])) }, chosen);
    }
    fill(total, here().kind in { analysis: 1, entity: 1 } ? "" : count(counts.total, "memory", "memories"));
  }

  const reload = () => (picked.clear(), Promise.all([list.reload(), recount()])); // a change gives a memory a new id
  const status = select("status", "Status", { "": "Active", all: "Any status", ...same(STATUSES) });
  const narrowing = (...controls) => filters(reload, controls);
  return { content: [narrowing(search("Search memories"), actions), narrowing(facets, more, status, total), list, picked.bar], reload };
}

const adder = () => button("Add memory", () => openItem({ form: "add" }), { class: "primary" });

export function memories({ role }) {
  const isLead = role === "lead";
  const more = [
    select("owner", "Owner", { "": "Any owner", team: "The team's", user: isLead ? "Users' own" : "My own" }),
    select("tier", "Tier", { "": "Any tier", ...same(["standing", "short-term", "long-term"]) }),
  ];
  const ifNone = isLead ? "No memory matches. To start, import a file or add a memory." : "No memory matches.";
  const actions = [isLead && button("Import", () => openItem({ form: "import" })), adder()];
  return listing({ isLead, column: "Applies to", cell: reach, ifNone, more, actions });
}

export function mine({ name: user }) {
  const cell = (it) => ORIGINS[it.source] ?? (it.taught_by === user ? "Added by you" : `Added by ${it.taught_by || "the library"}`);

  async function erase() {
    if (!confirm("Erase all of your memories and turns? This cannot be undone.")) return;
    const { erased } = await api("erase", { method: "POST", user, body: { id: null } });
    notify(`Erased ${number(erased)} memories and turns.`);
    announceChange();
  }

  const download = button("Export my data", async () => save(await api("export", { user, asFile: true }), "my-memories.jsonl"));
  const note = muted("What is remembered about you. Your team's leads can see it too. Open one to see your own words, and to edit or forget it.");
  const actions = [button("Erase everything", erase, { class: "danger" }), download, adder()];
  const { content, reload } = listing({ fixed: { user, owner: "user" }, column: "Why", cell, ifNone: "Nothing of this kind is remembered about you.", actions });
  return { content: [note, content], reload };
}
