// What every screen uses: requests and jobs, messages, and redrawing.
import { button, el, setChildren } from "lla/dom.js";

const token = new URLSearchParams(location.search).get("token");
const byId = (id) => document.getElementById(id);
const STOPPED =
  "The workbench has stopped, so nothing more can be saved. Your earlier changes are safe. " +
  "Run “lla open” again, and use the address that it prints.";

/** The server's state: `folder`, `open`, `revision`, and the history's `steps` and `position`. */
export const state = { revision: null };
/** Set by `main.js`: how to draw the screen and the bar, and how to undo, which is a change too. */
export const hooks = { draw: async () => {}, drawBar: () => {}, change: post };

/** A request that failed. If no screen catches it, its message is shown. */
export class Failure extends Error {
  constructor(message, { cancelled = false, lost = false, refused = !cancelled && !lost } = {}) {
    super(message);
    Object.assign(this, { cancelled, lost, refused });
  }
}

/** Return the message of a refusal, which the analyst can put right, and throw anything else. */
export function refusal(failure) {
  if (!failure?.refused) throw failure;
  return failure.message;
}

// Requests.

const address = (route, query) => `/api/${route}?${new URLSearchParams(query)}`;

async function send(url, options = {}) {
  let response, body;
  try {
    response = await fetch(url, { ...options, headers: { Authorization: `token ${token}` } });
    body = await (response.headers.has("Content-Disposition") ? response.blob() : response.text());
  } catch {
    if (options.signal?.aborted) throw new Failure("Cancelled.", { cancelled: true });
    throw new Failure(STOPPED, { lost: true });
  }
  const { headers, status } = response;
  if (body instanceof Blob) {
    const [, name] = headers.get("Content-Disposition").match(/filename(?:="|\*=utf-8'')([^"]*)/);
    return { result: new File([body], decodeURIComponent(name), { type: body.type }) };
  }
  if (headers.get("Content-Type") === "application/json") return { ...JSON.parse(body), status };
  throw new Failure(body, { lost: status === 403, refused: false });
}

function resultOf({ error, cancelled, result, status }) {
  if (error) throw new Failure(error, { cancelled, refused: status === 400 && !cancelled });
  return result;
}

let known = null;

/** Note what a route would now answer, as a change has told, so that the next `get` need not ask. */
export function foresee(route, values, result) {
  known = { asked: JSON.stringify([route, values, state.revision]), result };
}

/** Call a route that changes nothing, such as `get("codes/text", { id: "7" })`. */
export async function get(route, values = {}) {
  if (known?.asked !== JSON.stringify([route, values, state.revision]))
    return resultOf(await send(address(route, { arguments: JSON.stringify(values) })));
  const { result } = known;
  known = null;
  return result;
}

/** Return the address of a route that answers with a file. */
export const fileAddress = (route, values = {}) =>
  address(route, { arguments: JSON.stringify(values), token });

/** Have the browser save the file that a route answers with. */
export async function download(route, values) {
  // A plain link would keep a refusal from the page, and leave the token in the list of downloads.
  const file = await get(route, values);
  const href = URL.createObjectURL(file);
  el("a", { href, download: file.name }).click();
  setTimeout(URL.revokeObjectURL, 60_000, href);
}

let queue = Promise.resolve();
let waiting = 0;
let latest;

/**
 * Call a route that changes something, and resolve to its result once that is on disk.
 * Calls go out one at a time, and long ones show progress. A new step of the history is announced
 * with Undo unless `quiet`, and the screen is drawn again unless `redraw` is false. `label` names
 * the work. The same call as the one under way is a double click, unless it is `repeatable`.
 */
export function post(route, values = {}, options = {}) {
  const { file, label = "Working", redraw: again = true, quiet = false } = options;
  const [seen, text] = [epoch, JSON.stringify(values)];
  if (waiting && latest === route + text && !file && !options.repeatable)
    return Promise.reject(new Failure("", { cancelled: true }));
  latest = route + text;
  const change = async () => {
    // This call was made for a view that has turned out to be stale.
    if (seen !== epoch) throw new Failure("", { cancelled: true });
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
  const options = { label: "Undoing", quiet: true, repeatable: true };
  const { step } = await hooks.change("shell/undo", {}, options);
  announce(withNotice(`Undone: ${step}`), "Redo", redo);
}

export async function redo() {
  if (!waiting && state.position === state.steps.length) return announce("There is nothing to redo.");
  await hooks.change("shell/redo", {}, { label: "Redoing", repeatable: true });
}

/** Undo or redo until so many steps stand. */
export async function travel(position) {
  await hooks.change("shell/travel", { position }, { label: "Going to that step", quiet: true });
  const step = state.steps[position - 1];
  announce(withNotice(step ? `The last step is now: ${step}` : "Every step is undone"));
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

const showFault = (error) => showProblem(`This page failed: ${error}. Reload it.`);

addEventListener("error", ({ error }) => error && showFault(error));
addEventListener("unhandledrejection", (event) => {
  const { reason } = event;
  if (!(reason instanceof Failure)) return showFault(reason);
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

/** Go to a screen, with settings that it reads by `recall`: `go("themes", { view: "3" })`. */
export function go(screen, settings = {}) {
  const query = String(new URLSearchParams(settings));
  location.hash = `#${screen}${query && `?${query}`}`;
}
