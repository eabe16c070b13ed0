// Calls the server with the token, for the namespace and user in the address.

import { here } from "./address.js";
import { button, notify } from "./dom.js";

// It is kept in the browser, so that a link works in another tab. Behind a sign-in proxy there is none.
export const token = () => localStorage.getItem("token");
export const setToken = (value) => (value ? localStorage.setItem("token", value) : localStorage.removeItem("token"));

export function keepToken() {
  if (!location.hash.startsWith("#token=")) return;
  setToken(location.hash.slice("#token=".length));
  history.replaceState(null, "", location.pathname);
}

export async function api(path, { method = "GET", body, file, asFile, ...query } = {}) {
  const { namespace = "", page, user = page === "chat" ? "default" : "" } = here(); // a chat is always one user's
  const type = file ? "application/octet-stream" : "application/json";
  const headers = { "Content-Type": type, ...(token() && { Authorization: `Bearer ${encodeURI(token())}` }) };
  const address = `api/${path}?${new URLSearchParams(Object.entries({ namespace, user, ...query }).filter(([, it]) => it))}`;
  const response = await fetch(address, { method, headers, body: file ?? JSON.stringify(body) }).catch(() => {
    throw new Error("The inspector cannot be reached. Is it still running, and are you still signed in?");
  });
  if (asFile && response.ok) return response.blob();
  const answer = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  if (!response.ok) throw Object.assign(new Error(sentence(answer.error)), { status: response.status });
  return answer;
}

// The library words its errors for a script, which locks with an argument.
function sentence(error) {
  const text = error.replace(/pass locked=True( \(or --locked\))?/, "tick the box that allows it, or lock this one too").replace("if you mean that, forget it first", "look at that before you accept it");
  return text[0].toUpperCase() + text.slice(1) + (/[.”]$/.test(text) ? "" : ".");
}

export const announceChange = () => dispatchEvent(new Event("memorychange"));
export const undo = (body, done = "Undone.") => decide(done, "undo", { body });

// Makes a change, says what came of it, and offers to take it back.
export async function decide(done, path, request) {
  const made = await api(path, { method: "POST", ...request });
  const clash = made.clash ? ` But no row can pass both “${made.clash.join("” and “")}”: change or forget one.` : "";
  const { count, first } = made.enforced;
  const enforced = count ? ` Every query on its table is now filtered by “${first}”${count > 1 ? `, and likewise for ${count - 1} more` : ""}.` : "";
  if (!made.opened.count && !made.closed.count) notify("That is already remembered, so nothing has changed.");
  else notify((typeof done === "string" ? done : done(made)) + enforced + clash, button("Undo", () => undo({ at: made.at })));
  announceChange();
  return made;
}
