// The workbench's entry module: the bar, the keys, and which screen is shown.
// A screen exports `draw(root)` and `keys`, a list of `{ key, does, act }`. If it exports `change`,
// undo and redo are sent through that in place of `post`.
import { followAddress, onRestore, recall } from "lla/address.js";
import { button, el, setChildren } from "lla/dom.js";
import * as codes from "workbench/codes.js";
import { dialog } from "workbench/controls.js";
import * as copies from "workbench/copies.js";
import * as jury from "workbench/jury.js";
import * as share from "workbench/share.js";
import { announce, go, hooks, post, redo, redraw, state } from "workbench/shell.js";
import { synchronise, travel, undo } from "workbench/shell.js";
import * as start from "workbench/start.js";
import * as themes from "workbench/themes.js";

// A screen that takes longer to draw is dimmed, so that the state before cannot pass for the new.
const SLOW_MS = 600;

const screens = Object.entries({ start, themes, copies, codes, jury, share }).map(([id, view]) => {
  const name = id[0].toUpperCase() + id.slice(1);
  const root = el("div.screen", { id: `screen-${id}`, tabindex: -1, hidden: true });
  return { id, name, view, root, tab: el("a", { href: `#${id}` }, name) };
});
const current = () =>
  (state.open && screens.find(({ id }) => id === (recall("section") || "themes"))) || screens[0];

hooks.draw = async () => {
  const screen = current();
  const arrived = screen.root.hidden;
  for (const each of screens) {
    each.root.hidden = each !== screen;
    each.tab.ariaCurrent = each === screen ? "page" : null;
  }
  if (arrived) scrollTo(0, 0);
  document.title = `${screen.name} · lla`;
  delete document.body.dataset.ready;
  const slow = setTimeout(() => screen.root.classList.add("stale"), SLOW_MS);
  await screen.view.draw(screen.root);
  clearTimeout(slow);
  screen.root.classList.remove("stale");
  document.body.dataset.ready = screen.id;
};
hooks.change = (...request) => (current().view.change ?? post)(...request);

// The bar.

const tool = (id, act, ...label) => Object.assign(button(".tool", act, ...label), { id });
const tools = {
  undo: tool("undo", undo, "Undo"),
  redo: tool("redo", redo, "Redo"),
  history: tool("history", showHistory, "History"),
  keys: tool("keys", showKeys, "Keys ", el("kbd", null, "?")),
};

hooks.drawBar = () => {
  const { steps, position, open } = state;
  for (const [name, step] of [
    ["Undo", steps[position - 1]],
    ["Redo", steps[position]],
  ]) {
    const control = tools[name.toLowerCase()];
    control.title = control.ariaLabel = step ? `${name}: ${step}` : `Nothing to ${control.id}`;
    control.ariaDisabled = !step;
  }
  for (const name of ["undo", "redo", "history"]) tools[name].hidden = !open;
  for (const { tab } of screens.slice(1)) tab.inert = !open;
};

function showHistory() {
  const entry = (text, at) => {
    const act = (event) => {
      event.target.closest("dialog").close();
      travel(at);
    };
    const control = button(at > state.position ? ".undone" : "", act, el("bdi", null, text));
    control.autofocus = at === state.position;
    return el("li", { "aria-current": at === state.position && "step" }, control);
  };
  const steps = ["The analysis as it was made", ...state.steps].map(entry).reverse();
  dialog("History", [
    el("p.note", null, `Choose a step to go back or forward to it. Saved in ${state.folder}`),
    el("ol.history", null, steps),
  ]);
}

// Keys.

const shellKeys = [
  { key: ["Ctrl+z", "u"], does: "Undo", act: undo },
  { key: ["Ctrl+Shift+z", "Ctrl+y"], does: "Redo", act: redo },
  { key: "Shift+h", does: "Show the history", act: () => state.open && showHistory() },
  ...screens.map(({ id }, at) => ({
    key: `Alt+${at + 1}`,
    shown: `Alt+1 to ${screens.length}`,
    does: !at && "Go to a screen",
    act: () => go(id),
  })),
  { key: "[", does: "Go to the screen before", act: () => step(-1) },
  { key: "]", does: "Go to the next screen", act: () => step(1) },
  { key: "?", does: "Show these keys", act: showKeys },
];

const step = (by) => go(screens.at((screens.indexOf(current()) + by) % screens.length).id);

function showKeys() {
  const line = ({ key, shown, does }) =>
    el("div", null, el("dt", null, [shown ?? key].flat().map(keyCap)), el("dd", null, does));
  const list = (title, keys) =>
    keys.length > 0 && [
      el("h3", null, title),
      el("dl", null, keys.filter(({ does }) => does).map(line)),
    ];
  const { name, view } = current();
  dialog("Keys", el("div.keys", null, list(name, view.keys), list("Everywhere", shellKeys)));
}

const keyCap = (key) => el("kbd", null, key === " " ? "Space" : key.replace("Arrow", ""));

/** Name a key press, as "m", "Shift+m", "Ctrl+z", "Alt+1", "ArrowDown" or "?". */
function keyName(event) {
  // Some layouts type signs with AltGr or Option. With Alt, a digit is known by its place.
  const digit = event.altKey && !event.ctrlKey && event.code.match(/^Digit(\d)$/)?.[1];
  const sign = /^[^\p{L}\s]$/u.test(event.key);
  if (sign && event.altKey && (!digit || "[]".includes(event.key))) return event.key;
  const key = digit || (event.key.length === 1 ? event.key.toLowerCase() : event.key);
  const held = [
    (event.ctrlKey || event.metaKey) && "Ctrl",
    event.altKey && "Alt",
    event.shiftKey && !sign && "Shift",
  ];
  return [...held.filter(Boolean), key].join("+");
}

addEventListener("keydown", (event) => {
  if (event.defaultPrevented || !event.key || document.querySelector("dialog[open]")) return;
  const [name, { target }] = [keyName(event), event];
  if (name === "Escape") document.querySelector("#job:not([hidden]) button")?.click();
  const typing = target.matches(
    "textarea, select, input:not([type=checkbox], [type=radio], [type=file])",
  );
  if (typing && !/^(Escape|Ctrl\+Enter)$/.test(name)) return;
  if (name === "Enter" && target.matches("button, a, summary, [type=file]")) return;
  if (name === " " && target.matches("button, summary, input")) return;
  const { view, root } = current();
  const binding = [...(root.hasChildNodes() ? view.keys : []), ...shellKeys].find(
    ({ key, when }) => [key].flat().includes(name) && (when?.() ?? true),
  );
  if (!binding) return;
  event.preventDefault();
  binding.act(event);
});

// A file that misses its place would replace the page. If there is but one place, it goes there.
const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
addEventListener("dragover", (event) => holdsFiles(event) && event.preventDefault());
addEventListener("drop", (event) => {
  if (event.defaultPrevented || !holdsFiles(event)) return;
  event.preventDefault();
  const [place, ...others] = current().root.querySelectorAll(".drop");
  const { dataTransfer } = event;
  if (place && !others.length) place.dispatchEvent(new DragEvent("drop", { dataTransfer }));
  else announce(place ? "Drop the file on one of the dashed boxes." : "Drop files on Start.");
});

setChildren(document.querySelector("main"), ...screens.map(({ root }) => root));
setChildren(document.querySelector("nav"), ...screens.map(({ tab }) => tab));
setChildren(document.getElementById("tools"), Object.values(tools));
followAddress();
onRestore("screen", redraw);
addEventListener("focus", synchronise);
synchronise();
