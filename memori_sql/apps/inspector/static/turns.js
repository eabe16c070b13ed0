// The list of turns, and one turn with its block, its attempts and what was learned from it.

import { here } from "./address.js";
import { api } from "./api.js";
import { badge, code, filters, h, items, link, muted, part, row, search, select, table, when } from "./dom.js";
import { linked } from "./memories.js";

const VERDICTS = { violated: "violated", obeyed: "obeyed", waived: "waived", unknown: "could not tell", unchecked: "nothing checked" };
const OUTCOMES = { ok: "ran", empty: "found nothing", failed: "failed", corrected: "corrected", "not run": "not run", unreported: "not reported", "no SQL": "no SQL" };
const LEFT_OUT = { budget: "no room", overruled: "set aside", withheld: "does not fit the schema", ended: "no longer holds" };

export const verdictBadge = (name) => badge(VERDICTS[name] ?? name, name);
const outcomeBadge = (name) => badge(OUTCOMES[name], name);
const bearing = (outcomes) => [...new Set(outcomes)].filter((it) => it !== "not applicable");
const verdictBadges = (outcomes) => (bearing(outcomes).length ? bearing(outcomes) : ["unchecked"]).map(verdictBadge);
const outcomeBadges = (it) => (it.outcomes.length ? it.outcomes : [it.sql ? "unreported" : "no SQL"]).map(outcomeBadge);

export const verdict = (it) => [row(verdictBadge(it.outcome), muted(it.reason, it.clause && `, in ${it.clause}`)), linked(it.memory)];

export const lesson = ({ memory, replaced }) => [
  memory && linked(memory),
  replaced.map((it) => h("del", {}, linked(it))),
];

function influence(it) {
  const taught = `${it.reason} · taught${it.memory.taught_by && ` by ${it.memory.taught_by}`} ${when(it.memory.valid_from)}`;
  const heading = row(it.injected ? badge("sent") : badge(`left out: ${LEFT_OUT[it.omission]}`, "overridden"), muted(taught));
  return [heading, linked(it.memory), it.differs_from && muted(`Differs from: ${it.differs_from.text}`)];
}

export const notRun = (it) => h("p", { class: "problem" }, `The query was not run: ${it.refusal}`);

function attempt(it, at) {
  const outcomes = it.verdicts.map(({ outcome }) => outcome);
  const rating = it.score !== null && (it.score > 0 ? badge("rated right", "obeyed") : badge("rated wrong", "failed"));
  const left = it.ran_verdicts.filter(({ outcome }) => outcome === "violated");
  return h(
    "section",
    { class: "attempt stack" },
    row(h("h3", {}, `Attempt ${at + 1}`), verdictBadges(outcomes), outcomeBadge(it.outcome ?? "unreported"), rating),
    h("pre", {}, it.sql),
    !bearing(outcomes).length && !it.refusal && muted("Nothing was checked: no remembered rule or definition with SQL bears on this query."),
    it.verdicts.length > 0 && items(it.verdicts, verdict),
    it.refusal && notRun(it),
    it.ran && it.ran !== it.sql && [muted("It was repaired, and ran as:"), h("pre", {}, it.ran), part("Still violated", left, verdict)],
    it.error && h("p", { class: "problem" }, it.error),
    it.correction && [muted("It was corrected to:"), h("pre", {}, it.correction)],
  );
}

function ran(attempts) {
  const last = attempts.at(-1);
  if (last.refusal || last.outcome === "failed") return muted(`None: the last attempt ${last.refusal ? "was not run" : "failed"}.`);
  return last.ran ? h("pre", {}, last.ran) : muted("The application did not report which query ran.");
}

export function learning({ status, learning_error: error }) {
  if (status === "parked") return `Learning failed: ${error}. \`memori-sql retry\` tries again.`;
  return status === "pending" && (error ? `Learning waits, because: ${error}` : "Learning…");
}

export async function turn(id) {
  const it = await api(`turns/${encodeURIComponent(id)}`);
  const change = (found) => [row(badge(found.memory?.kind ?? "ended"), found.memory && badge(found.memory.status)), lesson(found)];
  const block = (text) => h("pre", { class: "block" }, text);
  const wasErased = it.memories.some((one) => one.injected) && !it.earlier_blocks.length;
  const none = !it.was_recalled ? "It is not known what the model was given." : wasErased ? "Its block is no longer stored." : "No new block was added.";
  const content = [
    muted(`${it.user_id} · ${when(it.created_at)}`),
    h("p", { class: "question" }, it.question),
    it.earlier_blocks.length > 0 && [h("h3", {}, "Sent again from earlier turns"), it.earlier_blocks.map(block)],
    h("h3", {}, "The block, as it was sent"),
    it.block ? block(it.block) : muted(none),
    it.attempts.map(attempt),
    it.attempts.length ? [h("h3", {}, "The SQL that ran"), ran(it.attempts)] : [h("h3", {}, "Answer"), it.answer ? h("pre", {}, it.answer) : muted("The model gave none.")],
    part("Learned from it", it.learned, change) || [h("h3", {}, "Learned from it"), muted(learning(it) || "Nothing.")],
    part("Memories considered", it.memories, influence),
  ];
  return { title: `Turn ${it.id}`, content };
}

export function turns() {
  const list = table({
    columns: ["Question", "User", "Check", "Outcome", "Time"],
    load(offset) {
      const { q = "", verdict = "", outcome = "" } = here();
      return api("turns", { q, verdict, outcome, offset });
    },
    cells: (it) => [
      h("div", { class: "wording" }, link({ turn: it.id }, it.question || "(no question)"), code(it.ran ?? it.sql)),
      it.user_id,
      row((it.sql || it.outcomes.length > 0) && verdictBadges(it.verdicts)),
      row(outcomeBadges(it), it.status === "parked" && badge("learning failed", "failed")),
      muted(when(it.created_at)),
    ],
    ifNone: "No turn matches.",
  });
  const controls = filters(
    list.reload,
    search("Search questions and SQL"),
    select("verdict", "Verdict", { "": "Any verdict", ...VERDICTS }),
    select("outcome", "Outcome", { "": "Any outcome", ...OUTCOMES }),
  );
  return { content: [controls, list], reload: list.reload };
}
