// What every screen uses: requests and jobs, messages, redrawing, dialogs and file drops.
import { button, el, setChildren } from "lla/dom.js";

const token = new URLSearchParams(location.search).get("token");
const byId = (id) => document.getElementById(id);
const STOPPED =
  "The workbench has stopped, so nothing more can be saved. Your earlier changes are safe. " +
  "Run “lla open” again, and use the address that it prints.";

/** The server's state: `folder`, `open`, `revision`, and the history's `steps` and `position`. */
export const state = { revision: null };
/** Set by `main.js`: how to draw the screen, and the bar. */
export const hooks = { draw: async () => {}, drawBar: () => {} };

/** A request that failed. If no screen catches it, its message is shown. */
export class Failure extends Error {
  constructor(message, { cancelled = false, lost = false } = {}) {
    super(message);
    Object.assign(this, { cancelled, lost });
  }
}

// Requests.

const address = (route, query) => `/api/${route}?${new URLSearchParams(query)}`;

async function send(url, options = {}) {
  let response, text;
  try {
    response = await fetch(url, { ...options, headers: { Authorization: `token ${token}` } });
    text = await response.text();
  } catch {
    if (options.signal?.aborted) throw new Failure("Cancelled.", { cancelled: true });
    throw new Failure(STOPPED, { lost: true });
  }
  if (response.headers.get("Content-Type") === "application/json") return JSON.parse(text);
  throw new Failure(text, { lost: response.status === 403 });
}

function resultOf({ error, cancelled, result }) {
  if (error) throw new Failure(error, { cancelled });
  return result;
}

/** Call a route that changes nothing, such as `get("themes/ideas", { theme: 3 })`. */
export const get = async (route, values = {}) =>
  resultOf(await send(address(route, { arguments: JSON.stringify(values) })));

/** Return the address of a route that answers with a file. */
export const fileAddress = (route, values = {}) =>
  address(route, { arguments: JSON.stringify(values), token });

/** Have the browser save the file that a route answers with. */
export const download = (route, values) =>
  el("a", { href: fileAddress(route, values), download: "" }).click();

let queue = Promise.resolve();
let waiting = 0;

/**
 * Call a route that changes something, and resolve to its result once that is on disk.
 * Calls go out one at a time, and long ones show progress. A new step of the history is announced
 * with Undo unless `quiet`, and the screen is drawn again unless `redraw` is false. `label` names
 * the work.
 */
export function post(route, values = {}, options = {}) {
  const { file, label = "Working", redraw: again = true, quiet = false } = options;
  const seen = epoch;
  const change = async () => {
    // This call was made for a view that has turned out to be stale.
    if (seen !== epoch) throw new Failure("", { cancelled: true });
    const text = JSON.stringify(values);
    const query = { revision: state.revision, ...(file && { arguments: text, name: file.name }) };
    const upload = new AbortController();
    const slow = file && setTimeout(showJob, 300, `Copying ${file.name}`, 0, () => upload.abort());
    const request = { method: "POST", body: file ?? text, signal: upload.signal };
    const first = await send(address(route, query), request).finally(() => clearTimeout(slow));
    const answer = await follow(first, label);
    const changed = adopt(answer.state);
    if (changed && answer.error) {
      epoch++;
      redraw();
    }
    const result = resultOf(answer);
    showProblem(null);
    const step = changed && !quiet && state.steps[state.position - 1];
    if (step) announce(withNotice(step), "Undo", undo);
    return [result, changed];
  };
  showSaved(++waiting);
  const done = queue.then(change).finally(() => {
    byId("job").hidden = true;
    waiting--;
  });
  queue = done.then(
    () => showSaved(),
    (failure) => showSaved(waiting, failure),
  );
  return done.then(async ([result, changed]) => {
    if (changed && again) await redraw();
    return result;
  });
}

/** Send a file to an upload route. */
export async function upload(route, file, values, options) {
  // A browser reports a refusal in mid-upload as a lost connection, so ask first.
  await get("shell/admit", { size: file.size });
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Failure(`“${file.name}” cannot be read. Choose a file, not a folder.`);
    });
  return post(route, values, { ...options, file });
}

/** Wait for a job's answer, and show its progress meanwhile. */
async function follow(answer, label) {
  let method = "GET";
  while (answer.job) {
    const stage = method === "GET" ? answer.stage || label : "Stopping";
    showJob(stage, answer.share, () => (method = "DELETE"));
    answer = await send(`/api/jobs/${answer.job}`, { method });
  }
  return answer;
}

// Counts the changes that came from elsewhere.
let epoch = 0;

function adopt(next) {
  if (!next) return false;
  const changed = next.revision !== state.revision;
  Object.assign(state, next);
  hooks.drawBar();
  return changed;
}

/** Catch up with the server: after a load, and when the analyst comes back from another tab. */
export async function synchronise() {
  if (waiting) return;
  const before = state.revision;
  const { state: next, running } = await send("/api/state");
  if (waiting || before !== state.revision) return;
  adopt(next);
  // A job outlives a reload of the page that started it.
  let answer = {};
  if (running.length) {
    showSaved(++waiting);
    answer = await follow({ job: running[0], share: 0 }, "Working").finally(() => {
      byId("job").hidden = true;
      waiting--;
    });
    adopt(answer.state);
  }
  showSaved();
  if (state.revision !== before) {
    await redraw();
    if (before !== null) announce("Brought up to date with your other tab.");
  }
  resultOf(answer);
}

addEventListener("beforeunload", (event) => waiting > 1 && event.preventDefault());

export async function undo() {
  if (!waiting && !state.position) return announce("There is nothing to undo.");
  const undone = await post("shell/undo", {}, { label: "Undoing", quiet: true });
  announce(withNotice(`Undone: ${undone}`), "Redo", redo);
}

export async function redo() {
  if (!waiting && state.position === state.steps.length) return announce("There is nothing to redo.");
  await post("shell/redo", {}, { label: "Redoing" });
}

// Messages.

const withNotice = (step) => (state.notice ? `${step}. ${state.notice}` : step);

const STATUS_SECONDS = 8;
let statusTimer;

/** Say what has happened, with one action to offer, if any. */
export function announce(text, action, act) {
  const status = byId("status");
  setChildren(status, el("span", { dir: "auto" }, text), action && button(".link", act, action));
  status.hidden = false;
  clearTimeout(statusTimer);
  statusTimer = setTimeout(() => (status.hidden = true), 1000 * STATUS_SECONDS);
}

/** Show what went wrong, until it is closed or a change succeeds. */
export function showProblem(text) {
  const box = byId("problem");
  box.hidden = !text;
  if (!text) return;
  byId("status").hidden = true;
  const close = button(".link", () => showProblem(null), "Close");
  setChildren(box, el("span", null, text), close);
  // A dialog lies above the page, and makes it inert.
  document.querySelector("dialog.ask[open] .problem")?.replaceChildren(text);
}

addEventListener("unhandledrejection", (event) => {
  const { reason } = event;
  if (!(reason instanceof Failure)) return showProblem(`This page failed: ${reason}. Reload it.`);
  event.preventDefault();
  if (reason.lost) showSaved(0, reason);
  if (!reason.cancelled) showProblem(reason.message);
  else if (reason.message) announce(reason.message);
});

function showSaved(busy = waiting, failure = null) {
  const saved = byId("saved");
  let [kind, text] = busy ? ["busy", "Working…"] : ["saved", state.open ? "Saved" : ""];
  if (failure?.lost) [kind, text] = ["failed", "Not connected"];
  else if (failure && !failure.cancelled && state.open) [kind, text] = ["failed", "Not saved"];
  else if (failure && !failure.message) return;
  saved.dataset.kind = kind;
  saved.textContent = text;
  saved.title = kind === "saved" ? `Every change is saved in ${state.folder}` : "";
}

function showJob(stage, share, cancel) {
  const box = byId("job");
  if (box.hidden) {
    const stop = button(".link", null, "Cancel ", el("kbd", null, "Esc"));
    setChildren(box, el("span", { role: "status" }), el("progress", { "aria-label": stage }), stop);
  }
  const [text, bar, stop] = box.children;
  box.hidden = false;
  text.textContent = `${stage}…`;
  if (share) bar.value = share;
  stop.onclick = cancel;
}

// Drawing.

let drawing = Promise.resolve();
let queued = null;

/**
 * Draw the screen again. Draws never overlap. If the focused element goes, the focus moves to the
 * one with the same `id` or `data-focus`, or else to the screen.
 */
export function redraw() {
  queued ??= drawing.then(async () => {
    queued = null;
    const { id, dataset } = document.activeElement;
    await hooks.draw();
    if (document.activeElement !== document.body) return;
    const twin = dataset.focus && `[data-focus="${CSS.escape(dataset.focus)}"]`;
    const next = (id && byId(id)) || (twin && document.querySelector(twin));
    next?.focus?.({ preventScroll: true });
    if (document.activeElement !== document.body) return;
    document.querySelector("main > :not([hidden])")?.focus({ preventScroll: true });
  });
  drawing = queued.catch(() => {});
  return queued;
}

/** Go to a screen, with settings that it reads by `recall`: `go("themes", { theme: "3" })`. */
export function go(screen, settings = {}) {
  const query = String(new URLSearchParams(settings));
  location.hash = `#${screen}${query && `?${query}`}`;
}

// Components.

/**
 * Show a modal dialog. With `confirm`, the name of its main button, it resolves to the FormData of
 * its named fields. It resolves to null if it is closed.
 */
export function dialog(title, body, { confirm } = {}) {
  const form = el(
    "form",
    { method: "dialog" },
    el("h2", { dir: "auto" }, title),
    body,
    el("p.problem"),
    el(
      "div.actions",
      null,
      confirm && el("button.primary", { value: "yes" }, confirm),
      button(".secondary", () => box.close(), confirm ? "Cancel" : "Close"),
    ),
  );
  const box = el("dialog.ask", { "aria-label": title }, form);
  document.body.append(box);
  box.showModal();
  // Focus on Close would scroll a long dialog to its end.
  if (!confirm && document.activeElement.matches(".actions > *")) {
    Object.assign(form.firstChild, { tabIndex: -1 }).focus();
  }
  return new Promise((resolve) => {
    box.addEventListener("close", () => {
      box.remove();
      resolve(box.returnValue ? new FormData(form) : null);
    });
  });
}

/** A place to drop files, or to choose them by mouse or keyboard. `receive` gets each in turn. */
export function fileDrop(label, hint, receive, { multiple = false } = {}) {
  const take = async (files) => {
    if (files.length > 1 && !multiple) throw new Failure("Drop one file at a time.");
    for (const file of files) await receive(file);
  };
  const input = el("input", { type: "file", multiple, "data-focus": label });
  input.onchange = () => take([...input.files]).finally(() => (input.value = ""));
  const events = {
    ondragover: () => zone.classList.add("over"),
    ondragleave: () => zone.classList.remove("over"),
    ondrop(event) {
      event.preventDefault();
      zone.classList.remove("over");
      take([...event.dataTransfer.files]);
    },
  };
  const zone = el("label.drop", events, input, el("b", null, label), el("span.note", null, hint));
  return zone;
}

/** A control under its label. */
export const field = (label, control, hint) =>
  el("label.field", null, el("span", null, label), control, hint && el("small.note", null, hint));
