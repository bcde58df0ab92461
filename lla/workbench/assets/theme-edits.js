// The corrections that the Themes screen makes, of ideas and of whole themes.
import { recall } from "lla/address.js";
import { el } from "lla/dom.js";
import { capitalise, pluralise } from "lla/format.js";
import { dialog, field } from "workbench/controls.js";
import { foresee, post, redraw } from "workbench/shell.js";
import { clearSelection, cursor, drawSelection, focusCursor } from "workbench/theme-cursor.js";
import { pending, selected, selectionSize, setCursor } from "workbench/theme-cursor.js";
import { sizeOf, step, target } from "workbench/theme-cursor.js";
import { extendOffer, readOffer } from "workbench/theme-offer.js";
import { pickTheme } from "workbench/theme-picker.js";
import { asked, current, ideaOf, isSettled, listKey, listOf } from "workbench/theme-view.js";
import { nextTheme, nextUnchecked, open, show, shown } from "workbench/theme-view.js";

const MOST_PARTS = 6;

/** Send a change, and draw the view that comes back with it. `next` is another list to go to. */
export async function change(route, values, { next, ...options } = {}) {
  const [view, from] = [asked(next), listKey(asked())];
  const answer = await post(route, { ...values, view }, { ...options, redraw: false });
  foresee("themes/view", { view }, answer);
  const stayed = recall("section") === "themes" && from === listKey(asked());
  await (next && stayed ? show(next) : redraw());
  return answer;
}

// --- Ideas.

/** Change some ideas. The cursor goes on at once, so that a quick second key is for the next. */
async function act(route, values = {}, chosen = target(), options = {}) {
  // While another list is on its way, a key would act on ideas that the analyst has not seen.
  if ((!chosen.all && !chosen.ids.length) || !isSettled()) return;
  const ids = chosen.ids ?? shown.ideas.map(({ id }) => id);
  const later = shown.ideas.slice(shown.ideas.indexOf(ideaOf(cursor))).map(({ id }) => id);
  const [start, isCursor] = [cursor, !chosen.all && ids.includes(cursor)];
  ids.forEach((id) => pending.add(id));
  const next = later.find((id) => !pending.has(id));
  if (isCursor && next) setCursor(next);
  else drawSelection();
  try {
    const answer = await change(`themes/${route}`, { ...values, ...chosen }, options);
    if (chosen.all) clearSelection();
    ids.forEach((id) => selected.delete(id));
    if (isCursor && !next && cursor === start && ids.length === 1) step(1);
    return answer;
  } catch (failure) {
    if (isCursor && cursor === next) setCursor(start);
    throw failure;
  } finally {
    ids.forEach((id) => pending.delete(id));
    drawSelection();
  }
}

export const confirm = () => act("confirm");
export const restore = (chosen = target()) => act("restore", {}, chosen, { label: "Restoring" });
export const partCopies = () => act("apart");
export const joinCopies = () => act("same", {}, target(), { label: "Joining" });

export async function withdraw() {
  const [chosen, size] = [target(), selectionSize()];
  const note = el("p", null, "They will be in no count, and not in the report.");
  const title = `Withdraw ${pluralise(size, "idea")}?`;
  if (size > 1 && !(await dialog(title, note, { confirm: "Withdraw" }))) return;
  await act("withdraw", {}, chosen, { label: "Withdrawing" });
}

export async function move(place, chosen = target()) {
  const answer = await act("move", place, chosen, { label: "Moving" });
  if (answer) extendOffer(answer);
  return answer;
}

export function moveToAlternative({ key: digit }) {
  const to = ideaOf(cursor)?.alternatives[digit - 1];
  if (to !== undefined) move({ to });
}

export async function pickAndMove() {
  const chosen = target();
  if (!chosen.all && !chosen.ids.length) return;
  const size = selectionSize() || sizeOf(cursor);
  const { alternatives: first, text } = ideaOf(chosen.ids?.[0]) ?? {};
  const options = { first, open: true, text: chosen.ids?.length === 1 && text };
  const place = await pickTheme(`Move ${pluralise(size, "idea")} to`, options);
  if (place) await move(place, chosen);
}

export async function themeFromSearch() {
  const value = capitalise(recall("search").replace(/["“”]/g, "").trim());
  const name = el("input", { dir: "auto", required: true, value, autocomplete: "off" });
  const chosen = selectionSize() ? target() : { all: true };
  const size = pluralise(selectionSize() || shown.count, "idea");
  const asking = dialog(`Make a theme of ${size}`, field("Its name", name), { confirm: "Make it" });
  name.select();
  const made = (await asking) && (await move({ label: name.value }, chosen));
  if (made) await open(made.to);
}

export async function follow() {
  const moves = await readOffer();
  if (moves) await change("themes/follow", { moves }, { label: "Moving" });
  focusCursor(false);
}

// --- Themes.

export async function merge() {
  const { theme, label } = current();
  // The themes that the ideas in view would go to are the likeliest to be the same one.
  const votes = Map.groupBy(
    shown.ideas.flatMap((idea) => idea.alternatives.slice(0, 1)),
    Number,
  );
  const first = [...votes].sort((a, b) => b[1].length - a[1].length).map(([number]) => number);
  const place = await pickTheme(`Merge “${label}” into`, { first: first.slice(0, 3) });
  if (place) await change("themes/merge", { theme, into: place.to }, { next: listOf(place.to) });
}

export async function split() {
  const { theme, label } = current();
  const count = el("input", { type: "number", value: 2, min: 2, max: MOST_PARTS, required: true });
  const note = "The ideas are sorted by their words. The new parts are listed under this theme.";
  const body = field("Number of parts", count, note);
  if (await dialog(`Split “${label}”`, body, { confirm: "Split" }))
    await change("themes/split", { theme, parts: Number(count.value) }, { label: "Splitting" });
}

export async function drop() {
  const { theme, label, ideas } = current();
  const note = `Its ${pluralise(ideas, "idea")} will be set aside: in no count, and not in the report. You can restore any of them under “Set aside”.`;
  if (!(await dialog(`Drop “${label}”?`, el("p", null, note), { confirm: "Drop it" }))) return;
  const next = listOf(nextUnchecked() ?? nextTheme(1) ?? "all");
  await change("themes/drop", { theme }, { next, label: "Dropping" });
}

let checking = false;

export async function check() {
  if (checking) return;
  const { theme, checked } = current();
  const next = checked ? undefined : nextUnchecked();
  const options = next === undefined ? {} : { next: listOf(next) };
  checking = true;
  await change("themes/check", { theme, checked: !checked }, options).finally(() => (checking = false));
}
