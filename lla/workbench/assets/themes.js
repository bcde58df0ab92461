// The Themes screen: the list of themes, the head and tools around the ideas of one, and the keys.
import { recall } from "lla/address.js";
import { CLASSES } from "lla/data.js";
import { bdi, button, el, setChildren } from "lla/dom.js";
import { capitalise, integer, pluralise, truncate } from "lla/format.js";
import { classMark } from "lla/panel.js";
import { action, countChip, drawList, meter, orderMenu } from "workbench/controls.js";
import { go } from "workbench/shell.js";
import { drawCards, expand } from "workbench/theme-cards.js";
import { allSelected, cardList, clearSelection, cursor } from "workbench/theme-cursor.js";
import { drawSelection, focusCursor, keepCursor, onSelection } from "workbench/theme-cursor.js";
import { selectAll, selectPage, selected, selectionSize } from "workbench/theme-cursor.js";
import { step, toggle } from "workbench/theme-cursor.js";
import * as edits from "workbench/theme-edits.js";
import { keepOffer, offered } from "workbench/theme-offer.js";
import { pickTheme } from "workbench/theme-picker.js";
import { LISTS, REASONS, canRestore, current, isAside, listOf } from "workbench/theme-view.js";
import { load, named, nextTheme, open, order, show, shown } from "workbench/theme-view.js";
import { themeByNumber, turnPage } from "workbench/theme-view.js";

export { change } from "workbench/theme-edits.js";

// Typing may pause this long before the server is asked.
const SEARCH_PAUSE_MS = 150;
const FOUND_THEMES = 5;
const ORDERS = {
  "": "Least sure first",
  sure: "Surest first",
  rank: "Best rank first",
  copies: "Most often sent first",
  file: "As in the file",
};

let parts, searchTimer;
let renaming = false;

export async function draw(root) {
  const { before, focus, isOtherList, isOtherPage } = await load();
  const [top, hadFocus] = [isOtherPage ? 0 : scrollY, cardList.contains(document.activeElement)];
  // Removing a card that has the focus would lay out the page while it is half drawn.
  if (hadFocus) document.activeElement.blur();
  if (isOtherList) {
    clearSelection();
    renaming = false;
  }
  keepOffer();
  keepCursor(isOtherPage ? [] : before.ideas, focus === "last");

  parts ??= frame(root);
  if (document.activeElement !== parts.search) parts.search.value = recall("search");
  drawThemes();
  if (!renaming) drawHead();
  drawCards(isOtherList);
  drawFoot();
  drawSelection();
  scrollTo(0, top);
  if (isOtherList)
    parts.themes.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  const lost = document.activeElement === document.body;
  if (hadFocus || (focus ?? (lost && isOtherPage))) focusCursor(focus === "last");
}

function frame(root) {
  const search = el("input", {
    id: "idea-search",
    type: "search",
    dir: "auto",
    maxlength: 300,
    placeholder: "Search all ideas  ( / )",
    "aria-label": "Search all ideas",
    autocomplete: "off",
    oninput() {
      clearTimeout(searchTimer);
      searchTimer = setTimeout(find, SEARCH_PAUSE_MS, false);
    },
    onkeydown(event) {
      if (event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
      event.preventDefault();
      clearTimeout(searchTimer);
      find("idea");
    },
  });
  const find = (focus) =>
    show(listOf("all", { search: search.value }), { focus, step: !recall("search") });
  const made = {
    search,
    progress: el("div.checking"),
    themes: el("ul.theme-list", { "aria-label": "Themes" }),
    lists: el("ul.other-lists", { "aria-label": "Other lists" }),
    head: el("header"),
    tools: el("div.idea-tools"),
    foot: el("footer"),
  };
  const side = el("aside", null, search, made.progress, made.themes, made.lists);
  setChildren(root, side, el("div.card", null, made.head, made.tools, cardList, made.foot));
  onSelection(drawTools);
  return made;
}

function drawThemes() {
  const isOpen = (view) => String(view) === shown.list;
  // Only one of hundreds of themes is a stop for Tab. The keys n, p and g reach the others.
  const isStop = (view) => isOpen(view) || view in LISTS || (!current() && view === order[0]);
  const entry = (view, title, ...content) => {
    const marks = { tabindex: isStop(view) ? 0 : -1, "aria-current": isOpen(view) && "true" };
    const attributes = { title, ...marks, "data-view": view, "data-focus": `view-${view}` };
    return el("li", null, el("button", { ...attributes, onclick: () => open(view) }, content));
  };
  const themeEntry = ({ theme, label, theme_class, ideas, sure, checked }) =>
    entry(
      theme,
      `${label}: ${integer(sure)} sure, ${integer(ideas - sure)} doubtful`,
      classMark(theme_class),
      el("bdi.name", null, label),
      checked && el("span.tick", { role: "img", "aria-label": "checked" }, "✓"),
      el("span.number", null, integer(ideas)),
      el("span.sureness", null, el("span", { style: `width: ${(100 * sure) / (ideas || 1)}%` })),
    );
  const listEntry = ([view, [name]]) =>
    (view !== "new" || shown.sizes.new > 0) &&
    entry(
      view,
      null,
      el("span.name", null, name),
      el("span.number", null, integer(shown.sizes[view])),
    );
  const [done, all] = [shown.themes.filter(({ checked }) => checked).length, order.length];
  setChildren(
    parts.progress,
    el("span", null, `${integer(done)} of ${pluralise(all, "theme")} checked`),
    all > 0 && done === all && button(".link", () => go("copies"), "On to Copies →"),
    meter(done / (all || 1)),
  );
  const themes = order.map((number) => themeByNumber.get(number));
  const inputs = ({ found, ...theme }) => [theme, isOpen(theme.theme), isStop(theme.theme)];
  drawList(parts.themes, themes, inputs, themeEntry);
  setChildren(parts.lists, Object.entries(LISTS).map(listEntry));
}

function checkButton(id) {
  const { checked } = current();
  return checked
    ? action(".secondary.checked", id, edits.check, "C", "✓ Checked")
    : action(".primary", id, edits.check, "C", "Mark as checked");
}

function drawHead() {
  const [theme, search, word] = [current(), recall("search").trim(), recall("word")];
  const [name, about] = LISTS[shown.list] ?? [];
  const said = shown.description;
  const title = theme
    ? el("button", { id: "theme-name", title: "Rename (R)", onclick: rename }, bdi(theme.label))
    : name;
  const filter = [
    search && ["Search: ", named(search)],
    word && ["With the word ", named(word)],
    recall("copies") && ["Idea ", bdi(recall("copies")), " and its copies"],
  ].filter(Boolean);
  const isPlain = !filter.length;
  setChildren(
    parts.head,
    el(
      "div.title",
      null,
      el("h1", null, shown.list === "all" && !isPlain ? filter : title),
      theme && checkButton("check"),
      !theme &&
        search &&
        shown.count > 0 &&
        !isAside() &&
        action(".primary", "theme-from-search", edits.themeFromSearch, "T", "Make a theme of these"),
    ),
    about && isPlain && el("p.quiet", null, about),
    said &&
      el(
        "p.said",
        null,
        said.split(" | ").map((part) => el("span", null, named(part), " ")),
      ),
    theme?.added > 0 &&
      el("p.lapsed", null, `${pluralise(theme.added, "idea")} came in after you checked it.`),
    theme &&
      el(
        "div.actions",
        null,
        el("span.note", null, classMark(theme.theme_class), capitalise(CLASSES[theme.theme_class])),
        action(".quiet-button", "rename", rename, "R", "Rename"),
        action(".quiet-button", "merge", edits.merge, "⇧M", "Merge…"),
        action(".quiet-button", "split", edits.split, "⇧S", "Split…"),
        action(".quiet-button", "drop", edits.drop, "⇧D", "Drop as spam…"),
      ),
    !isPlain && shown.list === "all" && foundIn(),
    el(
      "div.narrow",
      null,
      el(
        "p.chips",
        null,
        !isPlain &&
          shown.list !== "all" &&
          action(".chip.filter", "unfilter", () => open(shown.list), null, filter, " ✕"),
        partChips(),
      ),
      !isAside() &&
        orderMenu("order", ORDERS, recall("order"), (order) => show({ order }, { focus: false })),
    ),
  );
}

function rename() {
  const { theme, label } = current();
  const close = () => {
    renaming = false;
    drawHead();
    if (document.activeElement === document.body) focusCursor(false);
  };
  let ended = false;
  const end = async (save) => {
    if (ended) return;
    ended = true;
    // A name that is refused stays in the field, to be put right.
    if (save && input.value.trim() && input.value.trim() !== label)
      await edits.change("themes/rename", { theme, label: input.value }).finally(() => (ended = false));
    ended = true;
    close();
  };
  const input = el("input", {
    value: label,
    dir: "auto",
    "aria-label": "The theme’s name",
    onblur: () => document.hasFocus() && input.isConnected && end(true),
    onkeydown(event) {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      end(event.key === "Enter");
    },
  });
  renaming = true;
  setChildren(parts.head.querySelector("h1"), input);
  input.focus();
  input.select();
}

function partChips() {
  const all = shown.parts.length ? shown.parts.reduce((sum, [, n]) => sum + n, 0) : shown.count;
  return [["", all], ...shown.parts].map(([only, count]) => {
    const [name, pressed] = [capitalise(REASONS[only] ?? (only || "all")), recall("only") === only];
    const choose = () => show({ only }, { focus: false });
    return countChip(`only-${only}`, integer(count), name, choose, pressed);
  });
}

/** Say which themes hold the ideas that a search found. */
function foundIn() {
  const themes = shown.themes.filter(({ found }) => found).sort((a, b) => b.found - a.found);
  const places = [
    ...themes.slice(0, FOUND_THEMES).map(({ theme, label, found }) => [theme, label, found]),
    ...["none", "aside"].map((view) => [view, LISTS[view][0], shown.found[view]]),
  ];
  const chips = places
    .filter(([, , count]) => count)
    .map(([view, name, count]) => {
      const choose = () => show({ view: `${view}`, only: "" });
      return countChip(`in-${view}`, integer(count), truncate(name, 32), choose);
    });
  const rest = themes.length - FOUND_THEMES;
  return el(
    "p.chips",
    null,
    chips.length > 0 && el("span.note", null, "Found in"),
    chips,
    rest > 0 && el("span.note", null, `and ${pluralise(rest, "more theme")}`),
  );
}

function drawFoot() {
  const { page, page_size, cards, count, ideas } = shown;
  const first = page * page_size;
  const folded = count > cards ? `. ${integer(count - cards)} copies are folded in` : "";
  const turn = (by, name, label, possible) => {
    const control = action(".quiet-button", `page-${by}`, () => turnPage(by), name, label);
    return Object.assign(control, { disabled: !possible });
  };
  const empty = recall("search")
    ? "No idea has these words. Whole words count, so “bus” does not find “business”."
    : "There are no ideas here.";
  if (!cards) return setChildren(parts.foot, el("p.empty", null, empty));
  setChildren(
    parts.foot,
    el(
      "span.note",
      null,
      `${integer(first + 1)}–${integer(first + ideas.length)} of ${integer(cards)}${folded}`,
    ),
    cards > page_size && [
      turn(-1, "←", "Earlier", page > 0),
      turn(1, "→", "Further", first + ideas.length < cards),
    ],
    current() && checkButton("check-below"),
  );
}

/** Show the tools that act on the cursor or the selection. */
function drawTools() {
  const size = selectionSize();
  const focused = parts.tools.contains(document.activeElement) && document.activeElement.id;
  const everything = el("input", { type: "checkbox", id: "select-page", onclick: selectPage });
  Object.assign(everything, { checked: size > 0, indeterminate: size > 0 && size < shown.count });
  const tool = (id, act, name, label) => action(".quiet-button", id, act, name, label);
  const like = offered();
  parts.tools.hidden = (isAside() && !canRestore()) || (!shown.cards && !like);
  setChildren(
    parts.tools,
    el("label", null, everything, size ? `${integer(size)} selected` : "Select"),
    size > 0 &&
      size < shown.count &&
      action(".link", "select-all", selectAll, null, `All ${integer(shown.count)}`),
    canRestore() && tool("restore", edits.restore, "B", "Restore"),
    !isAside() && [
      tool("confirm", edits.confirm, "Y", "Belongs here"),
      tool("move", edits.pickAndMove, "M", "Move to…"),
      tool("withdraw", edits.withdraw, "W", "Withdraw"),
      recall("copies")
        ? tool("apart", edits.partCopies, null, "Not a copy")
        : !allSelected && selected.size > 1 && tool("same", edits.joinCopies, "=", "Copies"),
    ],
    like > 0 &&
      size === 0 &&
      action(".offer", "offer", edits.follow, "F", `${pluralise(like, "like idea")} could follow`),
  );
  if (focused) (document.getElementById(focused) ?? everything).focus({ preventScroll: true });
}

// --- Keys.

const hasIdea = () => Boolean(cursor);
const canEdit = () => hasIdea() && !isAside();
const inTheme = () => Boolean(current());
const turnTheme = (by) => nextTheme(by) !== undefined && open(nextTheme(by));

async function goToTheme() {
  const place = await pickTheme("Go to", { lists: true });
  if (place) await open(place.to);
}

function leave() {
  clearSelection();
  drawSelection();
  focusCursor(false);
}

export const keys = [
  { key: ["j", "ArrowDown"], does: "Next idea", act: () => step(1), when: hasIdea },
  { key: ["k", "ArrowUp"], does: "Idea before", act: () => step(-1), when: hasIdea },
  {
    key: "ArrowRight",
    shown: ["Left", "Right"],
    does: "Turn the page",
    act: () => turnPage(1),
    when: hasIdea,
  },
  { key: "ArrowLeft", act: () => turnPage(-1), when: hasIdea },
  { key: ["Enter", "o"], does: "Read all of it", act: () => expand(cursor), when: hasIdea },
  { key: "y", does: "It belongs here", act: edits.confirm, when: canEdit },
  {
    key: ["1", "2", "3"],
    does: "Move it to a next best theme",
    act: edits.moveToAlternative,
    when: canEdit,
  },
  { key: "m", does: "Move it to any theme, or a new one", act: edits.pickAndMove, when: canEdit },
  { key: "0", does: "Move it to no theme", act: () => edits.move({ to: null }), when: canEdit },
  { key: "w", does: "Withdraw it", act: edits.withdraw, when: canEdit },
  {
    key: "b",
    does: "Bring it back from “Set aside”",
    act: () => edits.restore(),
    when: () => hasIdea() && canRestore(),
  },
  {
    key: "f",
    does: "Read the like ideas that could follow",
    act: edits.follow,
    when: () => offered() > 0,
  },
  { key: ["x", " "], does: "Select it", act: () => toggle(cursor), when: hasIdea },
  {
    key: ["Shift+j", "Shift+ArrowDown"],
    shown: ["Shift+Down", "Shift+Up"],
    does: "Select a range",
    act: () => step(1, true),
    when: hasIdea,
  },
  { key: ["Shift+k", "Shift+ArrowUp"], act: () => step(-1, true), when: hasIdea },
  { key: "a", does: "Select this page", act: selectPage, when: hasIdea },
  { key: "Shift+a", does: "Select the whole list", act: selectAll, when: hasIdea },
  { key: "Escape", act: leave },
  {
    key: "=",
    does: "The selected ideas are copies",
    act: edits.joinCopies,
    when: () => canEdit() && !allSelected && selected.size > 1,
  },
  { key: "r", does: "Rename the theme", act: rename, when: inTheme },
  { key: "Shift+m", does: "Merge it into another", act: edits.merge, when: inTheme },
  { key: "Shift+s", does: "Split it", act: edits.split, when: inTheme },
  { key: "Shift+d", does: "Drop it as spam", act: edits.drop, when: inTheme },
  { key: "c", does: "Mark it as checked, and go on", act: edits.check, when: inTheme },
  { key: "n", shown: ["n", "p"], does: "Next theme, theme before", act: () => turnTheme(1) },
  { key: "p", act: () => turnTheme(-1) },
  { key: "g", does: "Go to a theme", act: goToTheme },
  { key: "/", does: "Search all ideas", act: () => (parts.search.focus(), parts.search.select()) },
  {
    key: "t",
    does: "Make a theme of the search",
    act: edits.themeFromSearch,
    when: () => canEdit() && recall("search") !== "",
  },
];
