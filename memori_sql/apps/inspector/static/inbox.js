// What waits for the lead: items for review, and suggestions for the team.

import { here } from "./address.js";
import { announceChange, api, decide } from "./api.js";
import { badge, button, code, count, fill, h, link, muted, notify, paged, part, row, when } from "./dom.js";
import { linked, owned, reach, wording } from "./memories.js";
import { consequences, quote } from "./memory.js";

const TITLES = {
  agreement: "Users agree",
  conflict: "Users disagree",
  override: "Users override the team",
  blame: "Often corrected",
  log: "Seen in the query log",
};
const AT_A_TIME = 20;

// A decision that is refused because something has changed leaves the list showing that change.
const deciding = (label, action, properties) =>
  button(label, () => action().catch((error) => (announceChange(), Promise.reject(error))), properties);

function waiting(it) {
  const body = { text: it.text, sql: it.sql ?? "", replaces: it.replaces.map((old) => old.id) };
  return h(
    "article",
    { class: "card" },
    row(badge("To review", "review"), badge(it.kind), muted(`${reach(it)} · ${when(it.valid_from)}${it.expires_at ? ` · until ${when(it.expires_at)}` : ""}`)),
    h("div", { class: "proposal" }, linked(it)),
    muted("The model's reading could not be confirmed from these words, so it is not used until you accept it."),
    quote(it.said) ?? muted("The turn is no longer stored."),
    consequences(it),
    row(
      deciding("Accept", () => decide("Accepted.", `memories/${it.id}`, { method: "PUT", body }), { class: "primary" }),
      deciding("Reject", () => decide("Rejected.", "forget", { body: { ids: [it.id] } })),
    ),
  );
}

function suggested(it) {
  const locked = h("input", { type: "checkbox" });
  const lock = it.replaces.find((old) => old.locked);
  const body = (memory) => ({ id: it.id, memory, shown: it.shown, locked: locked.checked });
  const accept = (label, memory) =>
    deciding(label, () => decide("Accepted.", "suggestions/accept", { body: body(memory) }).then(() => element.remove()), { class: "primary" });

  async function dismiss(undo) {
    await api("suggestions/dismiss", { method: "POST", body: { id: it.id, shown: it.shown, undo } });
    element.remove();
    notify(undo ? "Undone." : "Dismissed.", !undo && button("Undo", () => dismiss(true)));
    announceChange();
  }

  const isAChoice = it.kind === "conflict" && Boolean(it.text);
  const evidence = (memory) => [owned(memory), quote(memory.said), isAChoice && row(accept("Make this the team's", memory.id))];
  const isEvidence = (old) => it.memories.some(({ id }) => id === old.id);
  const replacing = [
    part("Accepting replaces", it.replaces.filter((old) => !isEvidence(old)), owned),
    it.replaces.some(isEvidence) && muted(it.text ? "Accepting makes it the team's, in place of the copies listed as evidence." : "Accepting forgets the memory listed as evidence."),
  ];
  const correction = (it) => [
    link({ turn: it.turn }, it.question),
    muted(it.user_id),
    h("del", {}, code(it.sql)),
    code(it.corrected_sql),
  ];
  const element = h(
    "article",
    { class: "card" },
    row(badge(TITLES[it.kind] ?? it.kind, "term"), muted(it.summary)),
    !isAChoice && h("div", { class: "proposal" }, wording(it.text ? it : { text: `Forget “${it.replaces[0].text}”` })),
    part(isAChoice ? "Choose one" : "Evidence", it.memories, evidence),
    it.count > it.memories.length && muted(`${count(it.count, "memory", "memories")} in all.`),
    part("Corrections", it.corrections, correction),
    isAChoice ? muted("The copies that say the same are closed. A user who means something else keeps their own.") : replacing,
    row(
      !isAChoice && accept("Accept"),
      deciding("Dismiss", () => dismiss(false)),
      (lock || it.text) && h("label", { class: "row" }, locked, lock ? `${it.text ? "Lock it in place of" : "End"} the locked “${lock.text}”` : "Lock it for the team"),
    ),
  );
  return element;
}

export function inbox() {
  const [toReview, suggestions] = [h("div", { class: "stack" }), h("div", { class: "stack" })];
  const list = paged(toReview, { load: (offset) => api("review", { offset }), each: waiting, ifNone: "Nothing waits for review." });
  let [most, asked, underWay, shown] = [AT_A_TIME, 0, Promise.resolve(), ""];
  fill(suggestions, h("p", { class: "empty" }, "Comparing the users' memories…"));

  // Finding them takes a moment in a large team, so one request waits for another and only the last is made.
  async function suggest() {
    const mine = ++asked;
    await underWay.catch(() => {});
    if (mine !== asked) return;
    const [found, dismissed] = await (underWay = Promise.all([api("suggestions", { limit: most + 1 }), api("dismissed")]));
    if (mine !== asked || shown === JSON.stringify([found, dismissed, suggestions.querySelectorAll("article").length])) return;
    const bringBack = async () => {
      for (const id of dismissed) await api("suggestions/dismiss", { method: "POST", body: { id, undo: true } });
      await suggest();
    };
    const more = found.length > most && button("Show more", () => ((most += AT_A_TIME), suggest()), { class: "more" });
    const back = dismissed.length > 0 && row(button(`Bring back ${count(dismissed.length, "dismissed suggestion")}`, bringBack, { class: "plain" }));
    const none = `There is no suggestion for the team${here().user ? " that involves this user" : ""}.`;
    fill(suggestions, found.slice(0, most).map(suggested), more, !found.length && h("p", { class: "empty" }, none), back);
    shown = JSON.stringify([found, dismissed, Math.min(most, found.length)]);
  }

  const content = h("div", { class: "stack inbox" }, h("h2", {}, "For review"), toReview, list.foot, h("h2", {}, "Suggestions for the team"), suggestions);
  return { content, reload: () => Promise.all([list.reload(), suggest()]) };
}
