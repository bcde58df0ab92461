// An idea's card on the Themes screen: its text, why it is in its theme, and where else it fits.
import { recall } from "lla/address.js";
import { bdi, button, el } from "lla/dom.js";
import { integer, percent } from "lla/format.js";
import { classMark, markedText } from "lla/panel.js";
import { drawList, key } from "workbench/controls.js";
import { cardList, cursor, pending, selectRange, setCursor, toggle } from "workbench/theme-cursor.js";
import { move, restore } from "workbench/theme-edits.js";
import { REASONS, RESTORABLE, current, labelOf, open } from "workbench/theme-view.js";
import { shown, themeByNumber } from "workbench/theme-view.js";

const EXCERPT = 360;

/** The ideas whose whole text is shown. */
const expanded = new Set();

export function drawCards(isOtherList = false) {
  if (isOtherList) {
    expanded.clear();
    cardList.replaceChildren();
  }
  drawList(cardList, shown.ideas, cardInputs, card);
}

export function expand(id) {
  if (!expanded.delete(id)) expanded.add(id);
  drawCards();
  setCursor(id);
}

/** Return all that a card of one list shows. */
function cardInputs(idea) {
  const themes = [idea.theme, ...idea.alternatives].map((number) => themeByNumber.get(number));
  const names = themes.map((theme) => [theme?.label, theme?.theme_class]);
  return [idea, names, expanded.has(idea.id), shown.spellings];
}

function card(idea) {
  const { id, text, theme, copies } = idea;
  const query = { search: recall("search"), marks: recall("word") ? [0] : [] };
  const body = text.trim().replace(/\s*\n\s*/g, "\n") || (idea.features ?? []).join(", ");
  const isLong = body.length > EXCERPT + 20;
  // A dialog gives the focus back to the card that it has just sent away.
  const onfocusin = () => cursor !== id && !pending.has(id) && setCursor(id, false);
  return el(
    "li.idea",
    { "data-id": id, onfocusin },
    el("input", {
      type: "checkbox",
      "aria-label": `Select idea ${id}`,
      onclick: (event) => (event.shiftKey ? selectRange(id) : toggle(id)),
    }),
    el(
      "div",
      null,
      el(
        "p.idea-text",
        { dir: "auto" },
        body
          ? markedText(body, query, expanded.has(id) ? Infinity : EXCERPT)
          : el("i", null, "Blank"),
      ),
      el(
        "p.facts",
        null,
        isLong && button(".link", () => expand(id), expanded.has(id) ? "Show less" : "Read all"),
        idea.new && el("span.tag.new", null, "new"),
        standing(idea),
        !current() &&
          theme !== null &&
          button(
            ".theme-link",
            () => open(theme),
            classMark(themeByNumber.get(theme).theme_class),
            bdi(labelOf(theme)),
          ),
        copies > 1 &&
          !recall("copies") &&
          button(".tag", () => open("all", { copies: id }), `sent ${integer(copies)} times`),
        theme !== null && !idea.placed && evidence(idea),
        el("span.id", null, "id ", bdi(id)),
      ),
      !idea.set_aside && choices(idea),
      RESTORABLE.includes(idea.set_aside) &&
        el("p.chips.choices", null, button(".chip", () => restore({ ids: [id] }), key("B"), "Restore")),
    ),
  );
}

function standing({ set_aside, placed, theme, theme_confidence, weakly_placed }) {
  if (set_aside) return el("span.tag", null, REASONS[set_aside] ?? set_aside);
  if (placed) return el("span.tag.placed", null, "✓ placed by you");
  if (theme === null)
    return !current() && shown.list !== "none" && el("span.tag", null, "no theme");
  const title = `Confidence in its theme: ${percent(theme_confidence)}`;
  return el(
    `span.tag${weakly_placed ? ".doubtful" : ""}`,
    { title },
    weakly_placed ? "doubtful" : "sure",
  );
}

function evidence({ evidence: words, theme }) {
  const count = (size, view, word, title) =>
    el("button.text-link", { title, onclick: () => open(view, { word }) }, integer(size));
  const reasons = words.map(({ word, inside, ideas }, at) =>
    el(
      "span.reason-word",
      null,
      el("b", null, bdi(word)),
      " ",
      count(inside, theme, word, `${integer(inside)} ideas with this word are in the theme`),
      " of ",
      count(ideas, "all", word, `${integer(ideas)} ideas have this word`),
      at === 0 && " are in the theme",
    ),
  );
  return words.length ? [el("span", null, "Why:"), reasons] : "No one word ties it here";
}

function choices({ id, alternatives }) {
  const choice = (to, at) =>
    el(
      "button.chip",
      { title: `Move it to ${labelOf(to)}`, onclick: () => move({ to }, { ids: [id] }) },
      key(at + 1),
      bdi(labelOf(to)),
    );
  return (
    alternatives.length > 0 &&
    el("p.chips.choices", null, el("span.note", null, "Or move to"), alternatives.map(choice))
  );
}
