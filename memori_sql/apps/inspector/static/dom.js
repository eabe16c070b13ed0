// Builds elements. Every string becomes a text node, so nothing that is stored can be taken for markup.

import { changed, here, note, openItem } from "./address.js";

const PAGE = 50;

function filled(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((it) => it != null && it !== false && it !== ""));
  return element;
}

export const h = (tag, properties = {}, ...children) => filled(document.createElement(tag), properties, children);
export const svg = (tag, properties = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

export const badge = (text, tone = text) => h("span", { class: "badge", "data-tone": tone }, text);
export const code = (text) => text && h("code", {}, text);
export const muted = (...text) => h("span", { class: "muted" }, text);
export const empty = (text) => h("p", { class: "empty" }, text);
export const row = (...children) => h("div", { class: "row" }, children);
export const card = (title, ...body) => h("section", { class: "card" }, title && h("h2", {}, title), body);
export const items = (found, each) => h("ul", { class: "items" }, found.map((it) => h("li", {}, each(it))));
export const part = (title, found, each) => found.length > 0 && h("div", { class: "part" }, h("h3", {}, title), items(found, each));
export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);
export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 1 });
export const count = (value, noun, nouns = `${noun}s`) => `${number(value)} ${value === 1 ? noun : nouns}`;
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const when = (time) => new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

// A link that opens a memory or a turn in the drawer, above whatever the page shows by then.
export function link(item, ...children) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    openItem(item);
  };
  return h("a", { href: changed({ memory: "", turn: "", form: "", ...item }), onclick }, children);
}

// Runs one at a time, however often it is asked.
function singly(action) {
  let isBusy = false;
  return async (event) => {
    event.preventDefault();
    if (isBusy) return;
    const target = event.currentTarget;
    [isBusy, target.ariaBusy] = [true, true];
    try {
      await action(event);
    } finally {
      [isBusy, target.ariaBusy] = [false, null];
    }
  };
}

export const button = (label, action, properties) => h("button", { type: "button", onclick: singly(action), ...properties }, label);

// A form that shows its error in place, and keeps what was typed.
export function form(submit, ...children) {
  const problem = h("p", { class: "problem", role: "alert", hidden: true });
  const onsubmit = singly(async () => {
    problem.hidden = true;
    try {
      await submit();
    } catch (error) {
      fill(problem, error.message, error.remedy).hidden = false;
    }
  });
  return h("form", { onsubmit }, children.slice(0, -1), problem, children.at(-1));
}

// Keeps what is typed into a form's named fields across a reload. Gives whether there was something to bring back.
export function keepDraft(element, key) {
  const kept = JSON.parse(sessionStorage.getItem(key)) ?? {};
  const value = (control) => (control.type === "checkbox" ? "checked" : "value");
  for (const [name, typed] of Object.entries(kept)) {
    if (element.elements[name]) element.elements[name][value(element.elements[name])] = typed;
  }
  element.addEventListener("input", ({ target }) => {
    const typed = JSON.parse(sessionStorage.getItem(key)) ?? {};
    sessionStorage.setItem(key, JSON.stringify({ ...typed, [target.name]: target[value(target)] }));
  });
  return Object.keys(kept).length > 0;
}

export function notify(text, action) {
  const notice = document.getElementById("notice");
  const hide = () => (notice.matches(":hover, :focus-within") ? (notify.timer = setTimeout(hide, 2000)) : notice.hidePopover());
  fill(notice, h("span", {}, text), action, button("×", () => notice.hidePopover(), { "aria-label": "Hide this notice" }));
  placeNotice(true);
  clearTimeout(notify.timer);
  notify.timer = setTimeout(hide, action ? 20_000 : 8000);
}

// Nothing outside an open drawer can be clicked, so the notice moves in and out with it.
export function placeNotice(isShown = document.getElementById("notice").matches(":popover-open")) {
  const [notice, drawer] = ["notice", "drawer"].map((id) => document.getElementById(id));
  (drawer.open ? drawer : document.body).append(notice);
  if (isShown) notice.showPopover();
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const search = (label) => h("input", { type: "search", name: "q", placeholder: label, "aria-label": label, value: here().q });

// `options` has a label for each value.
export const select = (name, label, options, chosen = here()[name]) => offer(h("select", { name, "aria-label": label }), options, chosen);
export const offer = (control, options, chosen) =>
  fill(control, Object.entries(options).map(([value, text]) => h("option", { value, selected: value === (chosen ?? "") }, text)));

export const same = (values) => Object.fromEntries(values.map((it) => [it, it]));

// Controls whose values go into the address.
export function filters(reload, ...controls) {
  let timer;
  const oninput = ({ target }) => {
    note({ [target.name]: target.value, rows: "" });
    clearTimeout(timer);
    timer = setTimeout(reload, target.type === "search" ? 200 : 0);
  };
  return h("div", { class: "row filters", oninput }, controls);
}

// Loads a page at a time into `body`. `reload` keeps as many as were shown, and drops an answer that comes too late.
export function paged(body, { load, each, ifNone }) {
  const none = h("p", { class: "empty", hidden: true }, ifNone);
  const more = button("Show more", () => loadFrom(found, found.length + PAGE), { class: "more", hidden: true });
  let [found, asked] = [[], 0];

  async function loadFrom(start, wanted) {
    const mine = ++asked;
    let [all, page] = [start, null];
    do all = [...all, ...(page = await load(all.length))];
    while (all.length < wanted && page.length === PAGE);
    if (mine !== asked) return;
    const focused = [...body.children].findIndex((it) => it.contains(document.activeElement));
    fill(body, (found = all).map(each));
    if (start.length) note({ rows: wanted });
    [more.hidden, none.hidden] = [page.length < PAGE, all.length > 0];
    const next = start.length || Math.min(focused, all.length - 1);
    body.children[next]?.querySelector("a")?.focus({ preventScroll: true });
  }

  return { foot: [none, more], reload: () => loadFrom([], Number(here().rows) || PAGE) };
}

export function table({ columns, cells, ...paging }) {
  const body = h("tbody");
  const onclick = ({ target, currentTarget }) =>
    target.closest("a, button, label") || `${getSelection()}` || currentTarget.querySelector("a")?.click();
  const each = (item) => h("tr", { onclick }, cells(item).map((it) => h("td", {}, it)));
  const { foot, reload } = paged(body, { ...paging, each });
  const head = h("thead", {}, h("tr", {}, columns.map((it) => h("th", {}, it))));
  return Object.assign(h("section", { class: "card flush" }, h("table", {}, head, body), foot), { reload });
}
