// The controls that several screens have: buttons with keys, lists, dialogs and file drops.
import { bdi, button, el } from "lla/dom.js";
import { fold } from "lla/words.js";
import { Failure } from "workbench/shell.js";

/** The key that does what its button does. */
export const key = (name) => el("kbd", { "aria-hidden": "true" }, name);

/** A button with an `id`, by which it keeps the focus over a redraw, and the `name` of its key. */
export function action(classes, id, act, name, ...label) {
  const control = button(classes, () => act(), label, name && [" ", key(name)]);
  return Object.assign(control, { id });
}

export function countChip(id, count, name, act, pressed) {
  const chip = action(".chip", id, act, null, bdi(name), el("small", null, count));
  return Object.assign(chip, { ariaPressed: pressed });
}

export const meter = (share) => el("div.meter", null, el("span", { style: `width: ${100 * share}%` }));

export const option = (value, name = value, chosen = undefined) =>
  el("option", { value, selected: value === chosen }, name);

/** The menu of a list's `orders`, which map a value to its name. */
export function orderMenu(id, orders, chosen, choose) {
  const options = Object.entries(orders).map(([value, name]) => option(value, name, chosen));
  const onchange = ({ target }) => choose(target.value);
  return el("select", { id, "aria-label": "Order", onchange }, options);
}

/** A box to tick for each name, if there are any. `attributes` gives those of a name's box. */
export function ticks(legend, names, attributes) {
  const box = (name) => el("input", { type: "checkbox", value: name, ...attributes(name) });
  const boxes = el("div", null, names.map((name) => el("label", null, box(name), bdi(name))));
  return names.length > 0 && el("fieldset.ticks", null, el("legend", null, legend), boxes);
}

/** Return the items that hold every typed word: the very `name` first, and by `about` last. */
export function matching(items, text) {
  const typed = fold(text).trim();
  const holds = (each) => typed.split(/\s+/).every((word) => each.includes(word));
  const rank = ({ name, about = "" }) => {
    const own = fold(name);
    const fits = [own === typed, own.startsWith(typed), holds(own), holds(`${own} ${fold(about)}`)];
    return fits.indexOf(true);
  };
  const ranked = items.map((item) => [rank(item), item]).filter(([at]) => at >= 0);
  return ranked.sort((a, b) => a[0] - b[0]).map(([, item]) => item);
}

const drawnFrom = new WeakMap();

/**
 * Fill a list, and leave in place each item whose `inputs` are as before. An edit changes few, and
 * laying out all again takes the browser as long as the edit takes the server.
 */
export function drawList(list, items, inputs, make) {
  const keys = items.map((item) => JSON.stringify(inputs(item)));
  const kept = new Map();
  for (const child of [...list.children])
    if (keys.includes(drawnFrom.get(child))) kept.set(drawnFrom.get(child), child);
    else child.remove();
  items.forEach((item, at) => {
    const child = kept.get(keys[at]) ?? make(item);
    drawnFrom.set(child, keys[at]);
    if (list.children[at] !== child) list.insertBefore(child, list.children[at] ?? null);
  });
}

/**
 * Show a modal dialog. With `confirm`, the name of its main button, it resolves to the FormData of
 * its named fields. It resolves to null if it is closed.
 */
export const dialog = (title, body, { confirm } = {}) =>
  new Promise((resolve) => {
    // The answer is not left to the close event, which comes a frame late. So a key cannot
    // overtake it, and the server is at work while the browser brings the page back.
    const form = el(
      "form",
      { method: "dialog", onsubmit: () => resolve(new FormData(form)) },
      el("h2", { dir: "auto" }, title),
      body,
      el("p.problem"),
      el(
        "div.actions",
        null,
        confirm && el("button.primary", null, confirm),
        button(".secondary", () => box.close(), confirm ? "Cancel" : "Close"),
      ),
    );
    const onclose = () => {
      box.remove();
      resolve(null);
    };
    const box = el("dialog.ask", { "aria-label": title, onclose }, form);
    document.body.append(box);
    box.showModal();
    // Focus on Close would scroll a long dialog to its end.
    if (!confirm && document.activeElement.matches(".actions > *")) {
      Object.assign(form.firstChild, { tabIndex: -1 }).focus();
    }
  });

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
