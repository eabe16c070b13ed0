// One memory: where it applies, what can be done with it, and its timeline.

import { openItem } from "./address.js";
import { announceChange, api, decide, undo } from "./api.js";
import { badge, button, capitalised, field, form, h, keepDraft, link, muted, notify, part, row, same, select, when } from "./dom.js";
import { KINDS, QUERIES, owned, owner, reach, state, used, wording } from "./memories.js";

const WAYS = { api: "through the application", llm: "in chat", rules: "in chat", experience: "from a query" };

export const quote = (said) =>
  said && h("blockquote", {}, h("p", {}, said.question), muted(`${said.user_id} · `, link({ turn: said.turn }, "open the turn")));

export const consequences = (it) => [
  part("Accepting replaces", it.replaces, (old) => [owned(old), old.id > it.id && badge("newer than this one", "overridden")]),
  part("No row can pass both this and", it.contradicts, owned),
  it.status === "review" && part("Accepting has no effect while this is locked", it.overridden_by.filter((other) => other.locked), owned),
];

function facts(it) {
  const whom = it.user_id ? reach(it) : `Everybody in ${it.namespace}${it.locked ? ". No user can override it" : ""}`;
  const end = it.valid_to ?? it.expires_at;
  const hasHeld = it.status !== "review" && it.valid_to !== it.valid_from;
  const listed = {
    "Applies to": it.session_id ? `${whom} (${it.session_id})` : whom,
    Enforced: it.locked && !it.valid_to && (it.is_enforced ? "Yes: every query on its table must have this filter" : "No: only a rule whose SQL is a filter is enforced"),
    Tables: it.tables.join(", ") || "Not tied to a table",
    Time: hasHeld ? `From ${when(it.valid_from)}, ${end ? `until ${when(end)}` : "with no end date"}` : "Never in force so far",
    Ends: !hasHeld && it.expires_at && when(it.expires_at),
    Withheld: it.status === "withheld" && "Its SQL uses a column that is gone, so no call is given it",
    Recall: `${it.tier}, ${it.importance} importance`,
    Use: capitalised(used(it).join(", ")),
    Source: it.metadata.imported_from,
  };
  return h("dl", {}, Object.entries(listed).map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]));
}

function eraser(it) {
  async function erase() {
    if (!confirm("Erase this memory, its history and the turns that taught it? This cannot be undone.")) return;
    await api("erase", { method: "POST", body: { id: it.id } });
    openItem({});
    notify("Erased.");
    announceChange();
  }
  return button("Erase", erase, { class: "danger" });
}

// They act on the stored memory, so none is taken while the form shows something else.
function actions(it, isEdited) {
  const ids = [it.id];
  const asStored = (label, action) => button(label, () => (isEdited() ? Promise.reject(new Error("Save your edit first, or discard it.")) : action()));
  const forget = (label, done) => button(label, () => decide(done, "forget", { body: { ids } }), { class: "danger" });
  if (it.status === "review") return forget("Reject", "Rejected.");
  const replacing = ({ closed }) => closed.first.find((old) => !old.user_id);
  const shared = (made) => `Shared with the team.${replacing(made) ? ` It replaces “${replacing(made).text}”.` : ""}`;
  const lock = () => decide(it.locked ? "Unlocked." : "Locked.", "lock", { body: { ids, locked: !it.locked } });
  const rival = it.overridden_by.find((other) => other.locked);
  const share = (locked) => async () => {
    if (locked && rival && !confirm(`Replace the locked memory “${rival.text}” for everybody?`)) return;
    openItem({ memory: (await decide(shared, "share", { body: { ids, locked } })).opened.first[0].id });
  };
  const sharing = [asStored("Share with the team", share(false)), asStored("Share and lock", share(true))];
  return [it.is_for_a_lead && (it.user_id ? sharing : asStored(it.locked ? "Unlock" : "Lock", lock)), forget("Forget", "Forgotten."), eraser(it)];
}

const dayOf = (time) => new Date(time).toLocaleDateString("sv"); // which writes it as a date field does

function editor(it) {
  const draft = `draft of ${it.versions[0].id}`;
  const text = h("textarea", { name: "text", rows: 3, required: true }, it.text);
  const sql = h("textarea", { name: "sql", rows: 2, class: "sql", placeholder: "None", spellcheck: "false" }, it.sql);
  const key = h("input", { name: "key", value: it.key, required: true });
  const kind = select("kind", "Kind", same(QUERIES.includes(it.kind) ? [it.kind] : KINDS.filter((other) => !QUERIES.includes(other))), it.kind);
  const first = h("input", { type: "date", name: "starts_at", value: it.status === "scheduled" && dayOf(it.valid_from) });
  const last = h("input", { type: "date", name: "expires_at", value: it.expires_at && dayOf(new Date(it.expires_at) - 1) });
  const isWaiting = it.status === "review";
  const edited = () => [text, sql, key, kind, first, last].filter((control) => control.value !== (control === kind ? it.kind : control.defaultValue));

  async function save() {
    if (!isWaiting && !edited().length) throw new Error("Nothing has been changed.");
    const clock = { starts_at: "00:00", expires_at: "23:59:59.999" };
    const entry = ({ name, value }) => [name, name in clock ? (value ? new Date(`${value}T${clock[name]}`) : null) : value];
    const body = { ...Object.fromEntries([text, sql, ...edited()].map(entry)), replaces: it.replaces.map((old) => old.id) };
    const isReworded = edited().includes(text);
    const isHalfChanged = it.sql && sql.value && isReworded !== edited().includes(sql);
    const kept = isHalfChanged ? ` Check that its ${isReworded ? "SQL" : "text"} is still right.` : "";
    const saved = ({ closed }) => (isWaiting ? "Accepted." : closed.count ? "Saved as a new version." : "Scheduled. The present version holds until then.");
    const done = (made) => (sessionStorage.removeItem(draft), saved(made) + kept);
    const made = await decide(done, `memories/${it.id}`, { method: "PUT", body }).catch((error) => {
      throw Object.assign(error, { remedy: error.status === 409 && button("Show the latest, and keep my edit", announceChange) });
    });
    if (it.status === "scheduled" || first.value) openItem({ memory: made.opened.first[0].id });
  }

  const discard = button("Discard it", () => (sessionStorage.removeItem(draft), announceChange()), { class: "plain" });
  const unsaved = row(muted("The form holds an edit that you have not saved."), discard);
  const element = form(
    save,
    it.key && field("Name", key),
    field("Text", text),
    field("SQL", sql),
    h("div", { class: "pair three" }, field("Kind", kind), field("First day, if it is later", first), field("Last day, if it ends", last)),
    [row(h("button", { class: "primary" }, isWaiting ? "Save and accept" : "Save"), actions(it, () => edited().length > 0)), unsaved],
  );
  keepDraft(element, draft);
  const mark = () => (unsaved.hidden = !edited().length);
  element.addEventListener("input", mark);
  mark();
  return element;
}

function moment(it) {
  const event = ({ action, at, by_user, source }) =>
    muted(`${capitalised(action)} by ${by_user || source}${WAYS[source] ? ` ${WAYS[source]}` : ""} · ${when(at)}`);
  const events = it.events.filter(({ action }) => action !== "restated");
  const heading = row(badge(it.status), it.locked && badge("locked"), muted(owner(it)));
  const told = events.length ? events.map(event) : muted(`${it.taught_by && `By ${it.taught_by} · `}${when(it.valid_from)}`);
  return h("li", { "data-status": it.status }, heading, wording(it), told);
}

export async function memory(id) {
  const it = await api(`memories/${encodeURIComponent(id)}`);
  const hasLapsed = it.expires_at && new Date(it.expires_at) <= new Date();
  const canReturn = ["forgotten", "withdrawn", "expired"].includes(it.status) && !hasLapsed;
  const canChange = it.is_for_a_lead || it.user_id;
  const restore = async () => openItem({ memory: (await undo({ closed: [it.id] }, "Restored.")).opened.first[0].id });
  const content = [
    row(badge(it.kind), state(it)),
    canChange && !it.valid_to && !hasLapsed ? editor(it) : [wording(it), canChange && row(canReturn && button("Restore", restore, { class: "primary" }), eraser(it))],
    consequences(it),
    it.status !== "review" && part("Overridden by", it.overridden_by, (other) => [owned(other), other.locked && badge("locked"), other.expires_at && muted(`until ${when(other.expires_at)}`)]),
    facts(it),
    it.said && [h("h3", {}, "The user's words"), quote(it.said)],
    h("h3", {}, "Timeline"),
    h("ol", { class: "timeline" }, it.versions.toReversed().map(moment)),
  ];
  return { title: it.key ?? `Memory ${it.id}`, content };
}
