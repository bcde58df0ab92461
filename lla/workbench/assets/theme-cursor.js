// The cursor and the selection of the Themes screen: which ideas a key acts on.
import { recall } from "lla/address.js";
import { el } from "lla/dom.js";
import { ideaOf, shown, turnPage } from "workbench/theme-view.js";

export const cardList = el("ol.ideas", { "aria-label": "Ideas" });
/** The idea that keys act on, unless some are selected. */
export let cursor;
export let allSelected = false;
/** The selected cards, each with the number of ideas that it stands for. */
export const selected = new Map();
/** The cards whose change is not yet saved. */
export const pending = new Set();
/** The idea at which a range starts. */
let anchor;
let drawTools = () => {};

export const onSelection = (draw) => (drawTools = draw);
const cardOf = (id) => [...cardList.children].find((card) => card.dataset.id === id);
export const sizeOf = (id) => (recall("copies") ? 1 : ideaOf(id).listed);
export const selectionSize = () =>
  allSelected ? shown.count : [...selected.values()].reduce((sum, size) => sum + size, 0);

/** Show the cursor and the selection, and the tools that act on them. */
export function drawSelection() {
  for (const card of cardList.children) {
    const { id } = card.dataset;
    const [isCursor, isSelected] = [id === cursor, allSelected || selected.has(id)];
    card.classList.toggle("cursor", isCursor);
    card.classList.toggle("selected", isSelected);
    card.classList.toggle("pending", pending.has(id));
    card.firstChild.checked = isSelected;
    const stop = isCursor ? "0" : "-1";
    if (card.getAttribute("tabindex") === stop) continue;
    for (const each of [card, ...card.querySelectorAll("button, input")]) each.tabIndex = stop;
  }
  drawTools();
}

/** Leave the cursor on its idea or, if that has left the list, on the next that is still there. */
export function keepCursor(before, toLast) {
  const here = shown.ideas.map(({ id }) => id);
  const ids = before.map(({ id }) => id);
  const at = ids.indexOf(cursor);
  const stayed = ids.slice(0, Math.max(at, 0)).filter((id) => here.includes(id)).length;
  cursor = ids.slice(at).find((id) => at >= 0 && here.includes(id)) ?? here[stayed] ?? here.at(-1);
  if (toLast) cursor = here.at(-1);
}

export function focusCursor(scroll) {
  const card = cardOf(cursor);
  (card ?? cardList.closest(".screen")).focus({ preventScroll: true });
  if (scroll) card?.scrollIntoView({ block: "nearest" });
}

export function setCursor(id, focus = true) {
  cursor = id;
  drawSelection();
  if (focus) focusCursor(true);
}

export function step(by, extend = false) {
  const ids = shown.ideas.map(({ id }) => id);
  const next = ids[ids.indexOf(cursor) + by];
  if (next === undefined) return turnPage(by, by < 0 ? "last" : "idea");
  if (extend) [cursor, next].forEach(select);
  setCursor(next);
}

const select = (id) => selected.set(id, sizeOf(id));

export function clearSelection() {
  selected.clear();
  [allSelected, anchor] = [false, null];
}

export function toggle(id) {
  if (allSelected) shown.ideas.forEach((idea) => select(idea.id));
  if (!selected.delete(id)) select(id);
  [allSelected, anchor] = [false, id];
  drawSelection();
}

export function selectRange(id) {
  const ids = shown.ideas.map((idea) => idea.id);
  const ends = [ids.includes(anchor) ? anchor : id, id].map((end) => ids.indexOf(end));
  ids.slice(Math.min(...ends), Math.max(...ends) + 1).forEach(select);
  anchor = id;
  drawSelection();
}

export function selectPage() {
  if (selectionSize()) clearSelection();
  else shown.ideas.forEach(({ id }) => select(id));
  drawSelection();
}

export function selectAll() {
  allSelected = true;
  drawSelection();
}

/** Return the ideas that an action is for: the selection, or else the one at the cursor. */
export function target() {
  if (allSelected && !pending.size) return { all: true };
  const ids = allSelected ? [] : selected.size ? [...selected.keys()] : [cursor];
  return { ids: ids.filter((id) => id && !pending.has(id)) };
}
