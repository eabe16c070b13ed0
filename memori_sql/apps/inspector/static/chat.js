// A chat with the assistant, and beside it the user's memory as it changes. The server holds the conversation.

import { here, toPage } from "./address.js";
import { api, undo } from "./api.js";
import { badge, button, card, empty, fill, form, h, items, keepDraft, link, muted, part, row } from "./dom.js";
import { linked, state } from "./memories.js";
import { results } from "./results.js";
import { learning, lesson, notRun, verdict } from "./turns.js";

const GROUPS = { Rules: ["rule", "preference"], Definitions: ["term", "metric"], "Examples and fixes": ["example", "fix"] };
const groupOf = (it) => Object.keys(GROUPS).find((name) => GROUPS[name].includes(it.kind)) ?? "Facts";
const noted = (label, tone, body, action) => h("div", { class: "noted" }, badge(label, tone), h("div", {}, body), action);

// Fills an element only when what it shows has changed, so that a poll takes no focus, scroll or selection away.
function update(element, data, make) {
  if (element.shows === (element.shows = JSON.stringify(data))) return;
  const focused = [...element.querySelectorAll("a, button")].indexOf(document.activeElement);
  fill(element, make()).querySelectorAll("a, button")[focused]?.focus();
}

function learned(change) {
  const { memory, replaced } = change;
  if (["example", "fix"].includes((memory ?? replaced[0]).kind)) return null;
  if (memory?.valid_to) return noted(`Learned, since ${memory.status}`, "none", linked(memory));
  if (change.is_back) return noted("Stopped, since brought back", "none", linked(replaced[0]));
  const takeBack = () => undo({ opened: memory ? [memory.id] : [], closed: replaced.map((it) => it.id) });
  const [label, tone] = !memory ? ["Stopped using", "overridden"] : memory.status === "review" ? ["Waits for review", "review"] : ["Learned", "term"];
  return noted(label, tone, lesson(change), button("Undo", takeBack, { class: "plain" }));
}

// The attempt is the stored one, which the page of turns shows too. Its rows are not stored.
function answered({ attempt: it, result, error, sql, text }, askWithout, runAgain) {
  if (!it) return [error ? h("p", { class: "problem" }, error) : !sql && h("p", { class: "prose" }, text), result && results(result), sql && h("pre", {}, sql)];
  const hasFailed = it.refusal || error || it.outcome === "failed";
  const verdicts = it.ran ? it.ran_verdicts : it.verdicts;
  const applied = hasFailed ? [] : verdicts.filter(({ outcome }) => outcome === "obeyed");
  const doubts = verdicts.filter(({ outcome }) => ["violated", "waived", !hasFailed && "unknown"].includes(outcome));
  const without = (memory) =>
    memory.locked ? badge("locked") : button("Undo", () => askWithout(memory), { class: "plain", title: "Ask this question again without it" });
  const rows = h("div", { class: "stack" });
  const again = row(muted("Rows are not stored."), button("Run it again", async () => fill(rows, results(await runAgain())), { class: "plain" }));
  return [
    it.refusal ? notRun(it) : hasFailed ? h("p", { class: "problem" }, `The query failed: ${error ?? it.error}`) : fill(rows, result ? results(result) : again),
    h("pre", {}, it.ran ?? it.sql),
    !hasFailed && it.ran !== it.sql && muted("The model had missed a remembered filter, so its query was repaired."),
    applied.map(({ memory }) => noted("Applied", "active", linked(memory), without(memory))),
    doubts.length > 0 && items(doubts, verdict),
    !hasFailed && !applied.length && !doubts.length && muted("No remembered rule or definition was checked."),
  ];
}

export function chat(directory) {
  if (!directory.can_chat) return { content: card(null, empty("To chat, start the inspector with --source and the URL of a database to ask about.")) };
  const who = { namespace: directory.namespace, user: here().user || "default" };
  const draft = `message of ${JSON.stringify(who)}`;
  const log = h("div", { class: "log", role: "log" });
  const panel = h("div", { class: "panel" });
  const offline = h("p", { class: "problem", hidden: true });
  const input = h("textarea", { name: "message", rows: 1, required: true, placeholder: "Ask, or teach a rule", "aria-label": "Message" });
  const sendButton = h("button", { class: "primary" }, "Send");
  const cancel = button("Cancel", () => post("chat/cancel").then(() => input.focus()), { hidden: true });
  const [elements, answers] = [new Map(), new Map()];
  let [asked, timer] = [0, null];

  async function post(path, body, method = "POST") {
    await api(path, { ...who, method, body });
    await refresh();
  }

  async function askAgain({ id, question, without }, ...more) {
    await post("chat", { question, again: id, without: [...without, ...more] });
    log.scrollTop = log.scrollHeight;
  }

  function reply(it) {
    if (it.state === "thinking") return muted("Thinking…");
    if (it.state === "answered") return answered(answers.get(it.id), (memory) => askAgain(it, memory.id), () => api(`chat/${it.id}/rows`, { ...who, method: "POST" }));
    const retry = button("Try again", () => askAgain(it));
    if (it.state === "cancelled") return row(muted("Cancelled."), retry);
    const detail = it.detail && h("details", {}, h("summary", {}, "Details"), h("pre", {}, it.detail));
    return [h("p", { class: "problem" }, `${it.problem} Your message is kept.`), detail, row(retry)];
  }

  function footer(it) {
    const answer = answers.get(it.id);
    const thumb = (is_good, label, sign) =>
      button(sign, () => post(`chat/${it.id}`, { is_good }, "PUT"), { class: "thumb", "aria-label": label, title: label, "aria-pressed": `${it.is_good === is_good}` });
    const thumbs = it.state === "answered" && answer.attempt?.ran && !answer.error && answer.attempt.outcome !== "failed" && [thumb(true, "Right answer", ""), thumb(false, "Wrong answer", "")];
    const why = it.turn && it.state === "answered" && link({ turn: it.turn }, "Why?");
    return [it.learned.map(learned), row(thumbs, why, (it.state === "answered" || it.learning_error) && learning(it) && muted(learning(it)))];
  }

  function show(messages, memories) {
    const isAtTheEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 60;
    for (const it of messages) {
      const said = () => h("div", { class: "said" }, it.question, it.without.length > 0 && h("small", {}, "With a memory set aside"));
      if (!elements.has(it.id)) elements.set(it.id, [said(), h("div", { class: "reply" }), h("div", { class: "reply after" })]);
      const [, body, after] = elements.get(it.id);
      update(body, it.state, () => reply(it));
      update(after, it, () => footer(it));
    }
    const wanted = messages.flatMap((it) => elements.get(it.id));
    for (const it of [...log.children]) if (!wanted.includes(it)) it.remove();
    log.append(...wanted.filter((it) => !it.parentNode));
    if (isAtTheEnd) log.scrollTop = log.scrollHeight;
    cancel.hidden = !(sendButton.hidden = messages.at(-1)?.state === "thinking");
    const entry = (it) => [linked(it), row(muted(it.user_id ? "Own" : "Team", it.expires_at && " · for a time"), it.overridden_by.length || it.status !== "active" ? state(it) : it.locked && badge("locked"))];
    const groups = () => Object.entries(Object.groupBy(memories, groupOf)).map(([title, found]) => part(title, found, entry));
    update(panel, memories, () => (memories.length ? groups() : muted("Nothing yet. Try “From now on, …”.")));
  }

  async function refresh() {
    const mine = ++asked;
    clearTimeout(timer);
    if (!log.isConnected) return;
    try {
      const [messages, found] = await Promise.all([api("chat", who), api("memories", { ...who, rules_first: true })]);
      const unread = messages.filter((it) => it.state === "answered" && !answers.has(it.id));
      await Promise.all(unread.map(async ({ id }) => answers.set(id, await api(`chat/${id}`, who))));
      if (mine !== asked) return;
      // Those of an agent, or of another session, do not apply here.
      show(messages, found.filter((it) => !it.agent_id && (!it.session_id || it.session_id === messages[0]?.session_id)));
      offline.hidden = true;
    } catch (error) {
      fill(offline, `${error.message} Trying again…`).hidden = false;
    }
    if (mine === asked) timer = setTimeout(refresh, sendButton.hidden ? 300 : 1500);
  }

  async function submit() {
    const question = input.value;
    await api("chat", { ...who, method: "POST", body: { question } });
    if (input.value === question) input.value = "";
    sessionStorage.removeItem(draft);
    refresh().then(() => (log.scrollTop = log.scrollHeight));
  }

  const composer = form(submit, row(input, sendButton, cancel));
  keepDraft(composer, draft);
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    composer.requestSubmit();
  };
  const heading = h("header", {}, h("h2", {}, `As ${who.user}`), button("New conversation", () => post("chat", undefined, "DELETE"), { class: "plain" }));
  return { content: h("div", { class: "chat" }, card(null, heading, log, offline, composer), card(null, h("header", {}, h("h2", {}, "Memory"), h("a", { href: toPage("memories", who) }, "See all")), panel)), reload: refresh };
}
