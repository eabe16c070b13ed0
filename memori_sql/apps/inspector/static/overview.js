// Figures and charts of the last 30 days, or for an empty store the first steps.

import { openItem, toPage } from "./address.js";
import { api } from "./api.js";
import { bars, daily, line } from "./charts.js";
import { button, card, code, count, fill, h, items, muted, number, when } from "./dom.js";

const percent = (share) => (share == null ? "–" : `${Math.round(100 * share)}%`);
const milliseconds = (time) => (time == null ? "–" : `${number(time)} ms`);
const dollars = (cost) => (cost > 0 && cost < 0.01 ? "< $0.01" : cost.toLocaleString("en", { style: "currency", currency: "USD" }));
const whole = (value) => (Number.isInteger(value) ? value.toLocaleString("en", { notation: "compact" }) : "");

function firstSteps() {
  const steps = [
    [button("Import a file", () => openItem({ form: "import" }), { class: "primary" }), muted("A glossary, a data dictionary or a dbt manifest that your team already has.")],
    [button("Add a memory", () => openItem({ form: "add" })), muted("A rule or a definition that every answer should follow.")],
    [code("memori_sql.enable()"), muted("Add this to your chatbot, with the same database. What its users teach then shows here.")],
  ];
  return card("Nothing is remembered here yet", items(steps, (it) => it));
}

function trouble({ waiting, parked, error }) {
  return [
    error && h("p", { class: "problem" }, `Learning fails, and ${count(waiting, "turn waits", "turns wait")}: ${error}`),
    parked > 0 && h("p", { class: "problem" }, `Learning gave up on ${count(parked, "turn")}. `, code("memori-sql retry"), " tries again."),
  ];
}

function worth({ last_test: it }) {
  const result = it && [
    h("p", { class: "question" }, `${number(it.with_memory)} of ${number(it.questions)} right with memory, and ${number(it.without_memory)} without`),
    muted(`The team's verified questions, answered by ${it.model} on ${when(it.at)}.`),
  ];
  const lists = ["never sent", "never followed", "often corrected"].map((use) => h("a", { href: toPage("memories", { use }) }, `Memories that are ${use}`));
  return card("What memory gains", result ?? muted("Not measured yet. ", code("memori-sql test"), " asks the team's verified questions with memory and without."), h("div", { class: "row wide" }, lists));
}

function figures(it) {
  const hasNoPrice = it.unpriced_tokens > 0;
  const priced = (cost) => (hasNoPrice && !cost ? "–" : dollars(cost));
  const tiles = [
    ["Memories", number(it.memories), `${number(it.in_review)} in review`],
    ["Answers corrected", percent(it.answers ? it.corrected / it.answers : null), `${number(it.corrected)} of ${number(it.answers)}`],
    ["Cost of blocks", priced(it.block_cost), `${number(it.tokens_injected + it.tokens_resent)} tokens`],
    ["Cost of learning", priced(it.learning_cost), `${number(it.extraction_tokens)} tokens`],
    ["Hit rate", percent(it.hit_rate), `of ${count(it.turns, "turn")}, by ${count(it.users, "user")}`],
    ["Recall", milliseconds(it.recall_p50_ms), `p99 ${milliseconds(it.recall_p99_ms)}`],
    ["Violations", number(it.violations), `of ${number(it.checked)} queries`],
    ["Extraction success", percent(it.extraction_success), `${count(it.duplicates_avoided, "duplicate")} avoided`],
  ];
  const tile = ([name, figure, note]) => h("section", { class: "card tile" }, muted(name), h("strong", {}, figure), muted(note));
  const days = (value, format) => Object.entries(it.days).map(([day, its]) => ({ at: new Date(day), value: value(its), tip: `${day}: ${format(value(its), its)}` }));
  const spread = (title, counts) => it.memories > 0 && card(null, bars(title, Object.entries(counts).map(([at, value]) => ({ at, value, tip: number(value) }))));
  const share = { format: percent, domain: [0, 1] };
  return [
    h("div", { class: "tiles" }, tiles.map(tile)),
    muted("The last 30 days. Costs are at litellm's list prices, before any caching.", hasNoPrice && ` They leave out ${number(it.unpriced_tokens)} tokens of models with no known price.`),
    worth(it),
    h(
      "div",
      { class: "columns" },
      card(null, line("Answers corrected", days((day) => (day.answers ? day.corrected / day.answers : null), (_, day) => `${day.corrected} of ${day.answers}`), share)),
      card(null, daily("New memories", days((day) => day.added, number), { format: whole })),
      card(null, daily("Tokens in blocks", days((day) => day.tokens_injected + day.tokens_resent, number), { format: whole })),
      card(null, line("Recall time, p50", days((day) => day.recall_p50_ms, milliseconds), { format: milliseconds })),
      spread("Kinds", it.kinds),
      spread("Importance", it.importance),
    ),
  ];
}

export function overview() {
  const content = h("div", { class: "stack wide" });
  const show = (it) => fill(content, trouble(it.learning), !it.memories && firstSteps(), it.memories + it.turns > 0 && figures(it));
  return { content, reload: async () => show(await api("stats")) };
}
