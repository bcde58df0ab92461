// The like ideas that could follow a move, and the dialog in which they are read.
import { bdi, button, el } from "lla/dom.js";
import { dialog, key } from "workbench/controls.js";
import { announce, get, refusal, state } from "workbench/shell.js";
import { drawSelection, pending } from "workbench/theme-cursor.js";
import { labelOf, shown } from "workbench/theme-view.js";

// A run of moves may pause this long before the server is asked.
const PAUSE_MS = 500;
// The ids go in an address.
const MOST_IDS = 150;

/** The ids that were moved and the like `ideas` that could follow, and those that must not. */
let [offer, declined] = [null, []];
let folder, timer;

export const offered = () => offer?.ideas?.length ?? 0;

/** Add a move to those that like ideas could follow. */
export function extendOffer({ moved, to }) {
  offer = {
    ids: [...(offer?.ids ?? []), ...moved].slice(-MOST_IDS),
    position: state.position,
    lists: [shown.list, String(to ?? "none")],
  };
  seekOffer();
}

/** An offer ends with an undo, and when the analyst goes on to a list that had no part in it. */
export function keepOffer() {
  if (folder !== state.folder) [folder, offer, declined] = [state.folder, null, []];
  if (offer && (state.position < offer.position || !offer.lists.includes(shown.list))) offer = null;
  if (offer && offer.revision !== state.revision) seekOffer();
}

/** Ask for them once the analyst pauses, so that the next move need not share the processor. */
function seekOffer() {
  const { revision } = state;
  const sought = Object.assign(offer, { ideas: null, revision });
  clearTimeout(timer);
  timer = setTimeout(async () => {
    if (offer !== sought || pending.size) return;
    const values = { ids: sought.ids, declined: declined.slice(-MOST_IDS) };
    // Nobody asked for the offer, so it is no loss if it is refused.
    const ideas = await get("themes/like", values).catch((failure) => void refusal(failure));
    if (revision !== state.revision) return;
    sought.ideas = ideas;
    drawSelection();
  }, PAUSE_MS);
}

/** Let the analyst tick the ideas that should follow, and return the theme of each, or null. */
export async function readOffer() {
  const { ideas } = offer;
  const boxes = ideas.map(() => el("input", { type: "checkbox" }));
  const line = ({ text, theme, to }, at) =>
    el(
      "label.idea",
      null,
      boxes[at],
      el(
        "span",
        null,
        el("span.idea-text", { dir: "auto" }, text.replace(/\s+/g, " ")),
        el("span.facts", null, bdi(labelOf(theme)), "→", el("b", null, bdi(labelOf(to)))),
      ),
    );
  const onkeydown = (event) => {
    const by = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
    if (by) boxes[boxes.indexOf(event.target) + by]?.focus();
    if (event.key === "x") event.target.click();
    if (event.key === "a") setAll(!boxes.every((box) => box.checked));
    if (event.key === "Enter") event.target.form.requestSubmit();
    if (by || event.key === "Enter") event.preventDefault();
  };
  const setAll = (checked) => boxes.forEach((box) => (box.checked = checked));
  boxes[0].autofocus = true;
  const body = [
    el(
      "p.note",
      null,
      ["These are like the ideas that you moved. Tick those that should go too (", key("X"), "). "],
      [button(".link", () => setAll(true), "Tick all ", key("A")), " · "],
      button(".link", () => setAll(false), "Tick none"),
    ),
    el("div.followers", { onkeydown }, ideas.map(line)),
  ];
  const options = { confirm: "Move the ticked ideas" };
  if (!(await dialog("Should these follow?", body, options))) return null;
  const accepted = ideas.filter((_, at) => boxes[at].checked);
  declined.push(...ideas.filter((idea) => !accepted.includes(idea)).map(({ id }) => id));
  if (accepted.length) return Object.fromEntries(accepted.map(({ id, to }) => [id, to]));
  offer = null;
  announce("They all stay where they are.");
  drawSelection();
  return null;
}
