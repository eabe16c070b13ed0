// The frame: it shows the page and the drawer that the address names.

import { activity } from "./activity.js";
import { DRAWERS, go, here, openItem, toPage } from "./address.js";
import { api, keepToken, setToken, token } from "./api.js";
import { chat } from "./chat.js";
import { button, capitalised, card, empty, field, fill, form, h, notify, placeNotice, row } from "./dom.js";
import { addition, upload } from "./forms.js";
import { graph } from "./graph.js";
import { inbox } from "./inbox.js";
import { memories, mine } from "./memories.js";
import { memory } from "./memory.js";
import { overview } from "./overview.js";
import { turn, turns } from "./turns.js";

// Each gives its `content`, and a `reload` that fills it.
const PAGES = { overview, inbox, memories, turns, graph, chat, activity, mine };
const element = (id) => document.getElementById(id);
const [page, namespace, user, drawer] = ["page", "namespace", "user", "drawer"].map(element);
const titled = (name) => (name === "mine" ? "My memories" : capitalised(name));
const partOfAddress = (isOfDrawer) =>
  JSON.stringify(Object.entries(here()).filter(([name]) => DRAWERS.includes(name) === isOfDrawer).sort());
const asked = { page: 0, drawer: 0 };
const shown = {};
let opener;

function pagesOf({ role, is_shared }) {
  if (role === "member") return ["mine", "memories", "turns", "graph"];
  return Object.keys(PAGES).filter((it) => it !== (is_shared ? "chat" : "mine"));
}

function signIn(error) {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const submit = async () => (setToken(input.value.trim()), location.reload());
  const problem = token() && h("p", { class: "problem" }, error.message);
  return card("Sign in", problem, form(submit, field("Token", input), row(h("button", { class: "primary" }, "Sign in"))));
}

function showFrame(directory, name) {
  const hadFocus = element("pages").contains(document.activeElement);
  const link = (it) => h("a", { href: toPage(it), "aria-current": it === name && "page" }, titled(it));
  fill(element("pages"), pagesOf(directory).map(link));
  document.title = `${(element("title").textContent = titled(name))} · memori_sql`;
  if (hadFocus) element("title").focus();
  fill(namespace, directory.namespaces.map((it) => h("option", { value: it, selected: it === directory.namespace }, it)));
  fill(element("users"), directory.users.map((it) => h("option", { value: it })));
  namespace.parentNode.hidden = directory.is_shared;
  user.parentNode.hidden = directory.role === "member" || name === "mine";
  const signOut = token() && button("Sign out", () => (setToken(""), sessionStorage.clear(), location.replace(location.pathname)), { class: "plain" });
  const whom = h("b", {}, directory.name);
  fill(element("lead"), directory.is_shared ? [whom, `, ${directory.role} of ${directory.namespace} `, signOut] : ["Changes are logged as ", whom]);
}

async function showPage() {
  const mine = ++asked.page;
  user.value = here().user ?? "";
  shown.reload = null;
  fill(page, empty("Loading…"));
  try {
    const directory = await api("directory");
    if (mine !== asked.page) return;
    const name = pagesOf(directory).find((it) => it === here().page) ?? pagesOf(directory)[0];
    showFrame(directory, name);
    const { content, reload } = PAGES[name](directory);
    fill(page, content);
    await (shown.reload = reload)?.();
  } catch (error) {
    if (mine === asked.page) fill(page, error.status === 401 ? signIn(error) : empty([error.message, " ", button("Try again", showPage)]));
  }
}

async function showDrawer() {
  const mine = ++asked.drawer;
  const at = here();
  const make = at.memory ? () => memory(at.memory) : at.turn ? () => turn(at.turn) : { add: addition, import: upload }[at.form];
  if (!make) return drawer.close();
  const { title, content } = await Promise.resolve(make()).catch((error) => ({ title: "Not shown", content: empty(error.message) }));
  if (mine !== asked.drawer) return;
  const close = button("Close", () => drawer.close());
  fill(element("panel"), h("header", {}, h("h2", { id: "drawer-title" }, title), close), content);
  if (!drawer.open) {
    opener = [...page.querySelectorAll("a, button")].indexOf(document.activeElement);
    drawer.showModal();
    placeNotice();
  }
  (drawer.querySelector("[autofocus]") ?? close).focus();
}

function follow() {
  if (location.hash.startsWith("#token=")) shown.page = null;
  keepToken();
  const [ofPage, ofDrawer] = [false, true].map(partOfAddress);
  const showing = [ofPage !== shown.page && showPage(), ofDrawer !== shown.drawer && showDrawer()];
  Object.assign(shown, { page: ofPage, drawer: ofDrawer });
  return Promise.all(showing);
}

drawer.addEventListener("close", () => {
  if (drawer.open) return; // again, before this event came
  placeNotice();
  if (DRAWERS.some((it) => here()[it])) openItem({});
  // The list may have been loaded again since, and the browser then has nothing to give the focus back to.
  if (!page.contains(document.activeElement)) page.querySelectorAll("a, button")[opener]?.focus({ preventScroll: true });
});
// A selection that is dragged out of the drawer also ends in a click beside it.
let pressed;
drawer.addEventListener("pointerdown", ({ target }) => (pressed = target));
drawer.addEventListener("click", ({ target }) => pressed === drawer && target === drawer && drawer.close());

// The second click of a double click would hit whichever button has taken the first one's place.
function dropSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("button:not([data-repeats])")) return;
  event.preventDefault();
  event.stopPropagation();
}

function undoByKey(event) {
  if (event.key !== "z" || !(event.ctrlKey || event.metaKey) || event.repeat || event.target.matches("input, textarea")) return;
  document.querySelector("#notice:popover-open button:not([aria-label])")?.click();
}

addEventListener("keydown", undoByKey);
namespace.onchange = () => go({ namespace: namespace.value, user: "", rows: "" });
user.onchange = () => go({ user: user.value, rows: "" });
addEventListener("click", dropSecondClick, true);
addEventListener("hashchange", follow);
addEventListener("noted", () => (shown.page = partOfAddress(false)));
addEventListener("memorychange", () => Promise.all([shown.reload?.(), !here().form && showDrawer()]));
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  notify(event.reason.message);
});
addEventListener("pagehide", () => sessionStorage.setItem("place", JSON.stringify([location.hash, scrollY])));
await follow();
const [hash, top] = JSON.parse(sessionStorage.getItem("place")) ?? [];
if (hash === location.hash) scrollTo({ top });
