// The Themes screen: the list of themes, the ideas of one, and every correction of them.
import { recall, remember } from "lla/address.js";
import { CLASSES, setData } from "lla/data.js";
import { bdi, button, clamp, el, setChildren } from "lla/dom.js";
import { capitalise, integer, percent, pluralise, truncate } from "lla/format.js";
import { classMark, markedText } from "lla/panel.js";
import { fold } from "lla/words.js";
import { announce, dialog, field, get, go, post, redraw, state } from "workbench/shell.js";

const EXCERPT = 360;
// Typing, and a run of moves, may pause this long before the server is asked.
const [SEARCH_PAUSE_MS, OFFER_PAUSE_MS] = [150, 500];
const [PICKER_CHOICES, FOUND_THEMES, MOST_PARTS, MOST_IDS] = [200, 5, 6, 150];

const LISTS = {
  all: ["All ideas", "Every idea that is counted."],
  new: ["New ideas", "These came with the latest export. Check where they were put."],
  none: ["No theme", "Nothing ties these ideas to a theme. Move any that belong in one."],
  aside: ["Set aside", "These rows are in no count, and not in the report. Withdrawn and dropped ones can be restored."],
};
const ORDERS = {
  "": "Least sure first",
  sure: "Surest first",
  rank: "Best rank first",
  copies: "Most often sent first",
  file: "As in the file",
};
const REASONS = { excluded: "withdrawn", "no content word": "only small words" };
const RESTORABLE = ["excluded", "theme dropped"];
// The settings of the address that choose the ideas. `view` is a theme's number or one of LISTS.
const FILTERS = ["search", "word", "copies", "wording", "only"];

/** The server's latest answer, and one that came with a change and is not yet drawn. */
let shown, fresh;
let themeByNumber = new Map();
/** The themes' numbers as they are listed. Edits do not sort them again. */
let order = [];
/** That order with the themes that have gone, so that an undo puts one back in its place. */
let places = [];
/** The list that is being read, and the revision whose order it keeps. */
let reading = {};
/** The idea that keys act on, and the one at which a range starts. */
let cursor, anchor;
let allSelected = false;
const [selected, expanded, pending] = [new Set(), new Set(), new Set()];
let [renaming, checking] = [false, false];
/** What to focus after the next draw. */
let wanted = null;
/** The ids that were moved and the like `ideas` that could follow, and those that must not. */
let [offer, declined] = [null, []];
let folder, parts, searchTimer, offerTimer;

const current = () => themeByNumber.get(Number(shown?.list));
const isAside = () => shown.list === "aside";
const canRestore = () => isAside() && shown.parts.some(([why]) => RESTORABLE.includes(why));
const labelOf = (number) => themeByNumber.get(number)?.label ?? "No theme";
const named = (text) => ["“", bdi(text), "”"];
const key = (name) => el("kbd", { "aria-hidden": "true" }, name);

// --- The view, and moving between views.

function asked(changes = {}) {
  const read = (name) => changes[name] ?? recall(name);
  const view = { list: read("view"), order: read("order") };
  for (const name of FILTERS) view[name] = read(name);
  const since = JSON.stringify(view) === reading.view ? reading.since : null;
  return { ...view, page: Math.trunc(Number(read("page"))) || 0, since };
}

const listKey = ({ page, since, ...view }) => JSON.stringify(view);
const listOf = (view, filters = {}) => ({
  ...Object.fromEntries([...FILTERS, "page"].map((name) => [name, ""])),
  view: String(view),
  ...filters,
});

function show(changes, { focus = "idea", step = true } = {}) {
  remember({ section: "themes", page: "", ...changes }, { step });
  wanted = focus;
  return redraw();
}

const open = (view, filters) => show(listOf(view, filters));

function nextTheme(by, test = () => true) {
  const at = order.indexOf(current()?.theme);
  const turned = by > 0 ? order : order.toReversed();
  const from = at < 0 ? 0 : turned.indexOf(order[at]) + 1;
  const others = [...turned.slice(from), ...turned.slice(0, Math.max(from - 1, 0))];
  return others.find((number) => test(themeByNumber.get(number)));
}

const nextUnchecked = () => nextTheme(1, ({ checked }) => !checked);

function turnPage(by, focus = "idea") {
  const page = shown.page + by;
  if (page >= 0 && page * shown.page_size < shown.cards)
    show({ page: String(page || "") }, { focus });
}

export async function draw(root) {
  const view = asked();
  const ready = fresh?.revision === state.revision && fresh.view === JSON.stringify(view);
  const answer = ready ? fresh.answer : await get("themes/view", { view });
  const [before, listed] = [shown, listKey({ ...view, list: answer.list })];
  const [arrived, isOtherList] = [!before || root.offsetHeight === 0, listed !== reading.view];
  const moved = isOtherList || answer.page !== before.page;
  const hadFocus = parts?.ideas.contains(document.activeElement);
  [shown, fresh, reading] = [answer, null, { view: listed, since: answer.since }];
  if (["", "themes"].includes(recall("section")) && listKey(view) === listKey(asked()))
    remember({ section: "themes", view: answer.list }, { step: false });
  if (isOtherList) {
    clearSelection();
    expanded.clear();
    renaming = false;
  }
  // An offer ends with an undo, and when the analyst goes on to a list that had no part in it.
  if (offer && (state.position < offer.position || !offer.lists.includes(shown.list))) offer = null;
  adoptThemes();
  keepCursor(moved ? [] : before.ideas);
  if (wanted === "last") cursor = shown.ideas.at(-1)?.id;

  parts ??= frame(root);
  if (document.activeElement !== parts.search) parts.search.value = recall("search");
  drawThemes();
  if (!renaming) drawHead();
  // Removing the focused card lays out a page that is half empty, which loses the scroll position.
  const top = scrollY;
  drawList(parts.ideas, shown.ideas, cardInputs, card);
  drawFoot();
  drawSelection();
  scrollTo(0, moved ? 0 : top);
  if (isOtherList)
    parts.themes.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  const lost = document.activeElement === document.body;
  if (wanted ?? (hadFocus || (lost && (arrived || moved)))) focusCursor(wanted === "last");
  wanted = null;
}

/** Take in the themes, and give the report's modules the words that they are to mark. */
function adoptThemes() {
  if (folder !== state.folder) [folder, places, offer, declined] = [state.folder, [], null, []];
  const place = places.indexOf(Number(shown.list)) + 1 || places.length;
  const known = new Set(places);
  const bySize = shown.themes.toSorted((a, b) => b.ideas - a.ideas || a.theme - b.theme);
  const added = bySize.map(({ theme }) => theme).filter((number) => !known.has(number));
  themeByNumber = new Map(shown.themes.map((theme) => [theme.theme, theme]));
  // A new theme, such as a part of a split one, is listed under the open one.
  places = places.toSpliced(place, 0, ...added);
  order = places.filter((number) => themeByNumber.has(number));
  const { spellings, paper, english } = shown;
  const columns = {
    id: [],
    vocabulary: spellings.map((forms) => forms[0] ?? ""),
    spellings: spellings.flat(),
    spelling_words: spellings.flatMap((forms, word) => forms.map(() => word)),
  };
  const none = { themes: [], sections: [], shown: [], measures: [], facets: [] };
  setData({ ...none, about: { total: 0, paper, english }, columns });
}

/** Leave the cursor on its idea or, if that has left the list, on the next that is still there. */
function keepCursor(before) {
  const here = shown.ideas.map(({ id }) => id);
  const ids = before.map(({ id }) => id);
  const at = ids.indexOf(cursor);
  const stayed = ids.slice(0, Math.max(at, 0)).filter((id) => here.includes(id)).length;
  cursor = ids.slice(at).find((id) => at >= 0 && here.includes(id)) ?? here[stayed] ?? here.at(-1);
}

// --- Drawing.

const drawnFrom = new WeakMap();

/**
 * Fill a list, and leave in place each item whose `inputs` are as before. An edit changes few, and
 * laying out all again takes the browser as long as the edit takes the server.
 */
function drawList(list, items, inputs, make) {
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
    ideas: el("ol.ideas", { "aria-label": "Ideas" }),
    foot: el("footer"),
  };
  const side = el("aside", null, search, made.progress, made.themes, made.lists);
  setChildren(root, side, el("div.card", null, made.head, made.tools, made.ideas, made.foot));
  return made;
}

function drawThemes() {
  const entry = (view, title, ...content) => {
    const isOpen = String(view) === shown.list;
    // Only one of hundreds of themes is a stop for Tab. The keys n, p and g reach the others.
    const tabindex = isOpen || view in LISTS || (!current() && view === order[0]) ? 0 : -1;
    const attributes = { title, tabindex, "aria-current": isOpen && "true", "data-view": view };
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
    el("div.meter", null, el("span", { style: `width: ${(100 * done) / (all || 1)}%` })),
  );
  const themes = order.map((number) => themeByNumber.get(number));
  drawList(parts.themes, themes, (theme) => [theme, shown.list, order[0]], themeEntry);
  setChildren(parts.lists, Object.entries(LISTS).map(listEntry));
}

function action(classes, id, act, name, ...label) {
  const control = button(classes, () => act(), label, name && [" ", key(name)]);
  return Object.assign(control, { id });
}

function checkButton(id) {
  const { checked } = current();
  return checked
    ? action(".secondary.checked", id, check, "C", "✓ Checked")
    : action(".primary", id, check, "C", "Mark as checked");
}

function drawHead() {
  const [theme, search, word] = [current(), recall("search").trim(), recall("word")];
  const [name, about] = LISTS[shown.list] ?? [];
  const said = shown.theme[0]?.description;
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
        action(".primary", "theme-from-search", themeFromSearch, "T", "Make a theme of these"),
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
        action(".quiet-button", "merge", merge, "⇧M", "Merge…"),
        action(".quiet-button", "split", split, "⇧S", "Split…"),
        action(".quiet-button", "drop", drop, "⇧D", "Drop as spam…"),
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
      !isAside() && orderMenu(),
    ),
  );
}

function countChip(id, count, name, act, pressed) {
  const chip = action(".chip", id, act, null, bdi(name), el("small", null, integer(count)));
  return Object.assign(chip, { ariaPressed: pressed });
}

function partChips() {
  const all = shown.parts.length ? shown.parts.reduce((sum, [, n]) => sum + n, 0) : shown.count;
  return [["", all], ...shown.parts].map(([only, count]) => {
    const [name, pressed] = [capitalise(REASONS[only] ?? (only || "all")), recall("only") === only];
    return countChip(`only-${only}`, count, name, () => show({ only }, { focus: false }), pressed);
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
    .map(([view, name, count]) =>
      countChip(`in-${view}`, count, truncate(name, 32), () => show({ view: `${view}`, only: "" })),
    );
  const rest = themes.length - FOUND_THEMES;
  return el(
    "p.chips",
    null,
    chips.length > 0 && el("span.note", null, "Found in"),
    chips,
    rest > 0 && el("span.note", null, `and ${pluralise(rest, "more theme")}`),
  );
}

function orderMenu() {
  const options = Object.entries(ORDERS).map(([value, name]) =>
    el("option", { value, selected: value === recall("order") }, name),
  );
  const onchange = ({ target }) => show({ order: target.value }, { focus: false });
  return el("select", { id: "order", "aria-label": "Order", onchange }, options);
}

/** Return all that a card shows. */
function cardInputs(idea) {
  const themes = [idea.theme, ...idea.alternatives].map((number) => themeByNumber.get(number));
  const names = themes.map((theme) => [theme?.label, theme?.theme_class]);
  return [idea, names, expanded.has(idea.id), reading.view, shown.spellings];
}

function card(idea) {
  const { id, text, theme, copies } = idea;
  const query = { search: recall("search"), marks: recall("word") ? [0] : [] };
  const body = text.trim().replace(/\s*\n\s*/g, "\n") || (idea.features ?? []).join(", ");
  const isLong = body.length > EXCERPT + 20;
  const link = (classes, act, ...label) => button(classes, act, label);
  return el(
    "li.idea",
    { "data-id": id, tabindex: -1, onfocusin: () => cursor !== id && setCursor(id, false) },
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
        isLong && link(".link", () => expand(id), expanded.has(id) ? "Show less" : "Read all"),
        idea.new && el("span.tag.new", null, "new"),
        standing(idea),
        !current() &&
          theme !== null &&
          link(
            ".theme-link",
            () => open(theme),
            classMark(themeByNumber.get(theme).theme_class),
            bdi(labelOf(theme)),
          ),
        copies > 1 &&
          !recall("copies") &&
          link(".tag", () => open("all", { copies: id }), `sent ${integer(copies)} times`),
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

function drawFoot() {
  const { page, page_size, cards, count, ideas } = shown;
  const first = page * page_size;
  const folded = count > cards ? `. ${integer(count - cards)} copies are folded in` : "";
  const turn = (by, name, label, possible) =>
    Object.assign(
      action(".quiet-button", `page-${by}`, () => turnPage(by), name, label),
      {
        disabled: !possible,
      },
    );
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

/** Show the cursor and the selection, and the tools that act on them. */
function drawSelection() {
  for (const item of parts.ideas.children) {
    const { id } = item.dataset;
    const [isCursor, isSelected] = [id === cursor, allSelected || selected.has(id)];
    item.classList.toggle("cursor", isCursor);
    item.classList.toggle("selected", isSelected);
    item.classList.toggle("pending", pending.has(id));
    item.firstChild.checked = isSelected;
    for (const each of [item, ...item.querySelectorAll("button, input")])
      each.tabIndex = isCursor ? 0 : -1;
  }
  const size = selectionSize();
  const focused = parts.tools.contains(document.activeElement) && document.activeElement.id;
  const everything = el("input", { type: "checkbox", id: "select-page", onclick: selectPage });
  Object.assign(everything, { checked: size > 0, indeterminate: size > 0 && size < shown.count });
  const tool = (id, act, name, label) => action(".quiet-button", id, act, name, label);
  const like = offer?.ideas?.length;
  parts.tools.hidden = (isAside() && !canRestore()) || (!shown.cards && !like);
  setChildren(
    parts.tools,
    el("label", null, everything, size ? `${integer(size)} selected` : "Select"),
    size > 0 &&
      size < shown.count &&
      action(".link", "select-all", selectAll, null, `All ${integer(shown.count)}`),
    canRestore() && tool("restore", restore, "B", "Restore"),
    !isAside() && [
      tool("confirm", confirm, "Y", "Belongs here"),
      tool("move", pickAndMove, "M", "Move to…"),
      tool("withdraw", withdraw, "W", "Withdraw"),
      recall("copies")
        ? tool("apart", () => act("apart"), null, "Not a copy")
        : !allSelected && selected.size > 1 && tool("same", joinCopies, "=", "Copies"),
    ],
    like > 0 &&
      size === 0 &&
      action(".offer", "offer", readOffer, "F", `${pluralise(like, "like idea")} could follow`),
  );
  if (focused) (document.getElementById(focused) ?? everything).focus({ preventScroll: true });
}

// --- The cursor and the selection.

const itemOf = (id) => [...parts.ideas.children].find((item) => item.dataset.id === id);
const ideaOf = (id) => shown.ideas.find((idea) => idea.id === id);
const sizes = new Map();
const selectionSize = () =>
  allSelected ? shown.count : [...selected].reduce((sum, id) => sum + sizes.get(id), 0);

function focusCursor(scroll) {
  const item = itemOf(cursor);
  (item ?? parts.head.closest(".screen")).focus({ preventScroll: true });
  if (scroll) item?.scrollIntoView({ block: "nearest" });
}

function setCursor(id, focus = true) {
  cursor = id;
  drawSelection();
  if (focus) focusCursor(true);
}

function step(by, extend = false) {
  const ids = shown.ideas.map(({ id }) => id);
  const next = ids[ids.indexOf(cursor) + by];
  if (next === undefined) return turnPage(by, by < 0 ? "last" : "idea");
  if (extend) [cursor, next].forEach(select);
  setCursor(next);
}

function select(id) {
  selected.add(id);
  sizes.set(id, recall("copies") ? 1 : ideaOf(id).listed);
}

function clearSelection() {
  selected.clear();
  sizes.clear();
  [allSelected, anchor] = [false, null];
}

function toggle(id) {
  if (allSelected) shown.ideas.forEach((idea) => select(idea.id));
  if (!selected.delete(id)) select(id);
  [allSelected, anchor] = [false, id];
  drawSelection();
}

function selectRange(id) {
  const ids = shown.ideas.map((idea) => idea.id);
  const ends = [ids.includes(anchor) ? anchor : id, id].map((end) => ids.indexOf(end));
  ids.slice(Math.min(...ends), Math.max(...ends) + 1).forEach(select);
  anchor = id;
  drawSelection();
}

function selectPage() {
  if (selectionSize()) clearSelection();
  else shown.ideas.forEach(({ id }) => select(id));
  drawSelection();
}

function selectAll() {
  allSelected = true;
  drawSelection();
}

function expand(id) {
  if (!expanded.delete(id)) expanded.add(id);
  itemOf(id).replaceWith(card(ideaOf(id)));
  setCursor(id);
}

/** Return the ideas that an action is for: the selection, or else the one at the cursor. */
function target() {
  if (allSelected) return { all: true };
  return { ids: selected.size ? [...selected] : [cursor].filter((id) => id && !pending.has(id)) };
}

// --- Changes.

/** Send a change, and draw the view that comes back with it. `next` is another list to go to. */
async function change(route, values, { next, label } = {}) {
  const view = asked(next);
  const from = listKey(asked());
  const answer = await post(`themes/${route}`, { ...values, view }, { label, redraw: false });
  fresh = { answer, revision: state.revision, view: JSON.stringify(view) };
  if (offer) seekOffer();
  const stayed = recall("section") === "themes" && from === listKey(asked());
  await (next && stayed ? show(next) : redraw());
  return answer;
}

/** Change some ideas. The cursor goes on at once, so that a quick second key is for the next. */
async function act(route, values = {}, chosen = target(), options = {}) {
  // While another list is on its way, a key would act on ideas that the analyst has not seen.
  if ((!chosen.all && !chosen.ids.length) || listKey(asked()) !== reading.view) return;
  const ids = chosen.ids ?? shown.ideas.map(({ id }) => id);
  const later = shown.ideas.slice(shown.ideas.indexOf(ideaOf(cursor))).map(({ id }) => id);
  const [start, isCursor] = [cursor, !chosen.all && ids.includes(cursor)];
  ids.forEach((id) => pending.add(id));
  const next = later.find((id) => !pending.has(id));
  if (isCursor && next) setCursor(next);
  else drawSelection();
  try {
    const answer = await change(route, { ...values, ...chosen }, options);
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

const confirm = () => act("confirm");
const restore = (chosen = target()) => act("restore", {}, chosen, { label: "Restoring" });
const joinCopies = () => act("same", {}, target(), { label: "Joining" });

async function withdraw() {
  const [chosen, size] = [target(), selectionSize()];
  const note = el("p", null, "They will be in no count, and not in the report.");
  const title = `Withdraw ${pluralise(size, "idea")}?`;
  if (size > 1 && !(await dialog(title, note, { confirm: "Withdraw" }))) return;
  await act("withdraw", {}, chosen, { label: "Withdrawing" });
}

async function move(place, chosen = target()) {
  const answer = await act("move", place, chosen, { label: "Moving" });
  if (!answer) return null;
  const earlier = offer?.ids ?? [];
  offer = {
    ids: [...earlier, ...answer.moved].slice(-MOST_IDS),
    position: state.position,
    lists: [shown.list, String(answer.to ?? "none")],
  };
  seekOffer();
  return answer;
}

function moveToAlternative({ key: digit }) {
  const to = ideaOf(cursor)?.alternatives[digit - 1];
  if (to !== undefined) move({ to });
}

async function pickAndMove() {
  const chosen = target();
  if (!chosen.all && !chosen.ids.length) return;
  const size = selectionSize() || (recall("copies") ? 1 : ideaOf(cursor).listed);
  const first = ideaOf(chosen.ids?.[0])?.alternatives;
  const place = await pickTheme(`Move ${pluralise(size, "idea")} to`, { first, open: true });
  if (place) await move(place, chosen);
}

async function themeFromSearch() {
  const value = capitalise(recall("search").replace(/["“”]/g, "").trim());
  const name = el("input", {
    name: "label",
    dir: "auto",
    required: true,
    value,
    autocomplete: "off",
  });
  const chosen = selectionSize() ? target() : { all: true };
  const size = pluralise(selectionSize() || shown.count, "idea");
  const asking = dialog(`Make a theme of ${size}`, field("Its name", name), { confirm: "Make it" });
  name.select();
  const made = (await asking) && (await move({ label: name.value }, chosen));
  if (made) await open(made.to);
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
      await change("rename", { theme, label: input.value }).finally(() => (ended = false));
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

async function merge() {
  const { theme, label } = current();
  // The themes that the ideas in view would go to are the likeliest to be the same one.
  const votes = Map.groupBy(
    shown.ideas.flatMap((idea) => idea.alternatives.slice(0, 1)),
    Number,
  );
  const first = [...votes].sort((a, b) => b[1].length - a[1].length).map(([number]) => number);
  const place = await pickTheme(`Merge “${label}” into`, { first: first.slice(0, 3) });
  if (place) await change("merge", { theme, into: place.to }, { next: listOf(place.to) });
}

async function split() {
  const { theme, label } = current();
  const count = el("input", { type: "number", value: 2, min: 2, max: MOST_PARTS, required: true });
  const note = "The ideas are sorted by their words. The new parts are listed under this theme.";
  const body = field("Number of parts", count, note);
  if (await dialog(`Split “${label}”`, body, { confirm: "Split" }))
    await change("split", { theme, parts: Number(count.value) }, { label: "Splitting" });
}

async function drop() {
  const { theme, label, ideas } = current();
  const note = `Its ${pluralise(ideas, "idea")} will be set aside: in no count, and not in the report. You can restore any of them under “Set aside”.`;
  if (!(await dialog(`Drop “${label}”?`, el("p", null, note), { confirm: "Drop it" }))) return;
  const next = listOf(nextUnchecked() ?? nextTheme(1) ?? "all");
  await change("drop", { theme }, { next, label: "Dropping" });
}

async function check() {
  if (checking) return;
  const { theme, checked } = current();
  const next = checked ? undefined : nextUnchecked();
  const options = next === undefined ? {} : { next: listOf(next) };
  checking = true;
  await change("check", { theme, checked: !checked }, options).finally(() => (checking = false));
}

async function goToTheme() {
  const place = await pickTheme("Go to", { lists: true });
  if (place) await open(place.to);
}

// --- The like ideas that could follow a move.

/** Ask for them once the analyst pauses, so that the next move need not share the processor. */
function seekOffer() {
  const sought = Object.assign(offer, { ideas: null });
  clearTimeout(offerTimer);
  offerTimer = setTimeout(async () => {
    const { revision } = state;
    if (offer !== sought || pending.size) return;
    const values = { ids: sought.ids, declined: declined.slice(-MOST_IDS) };
    // Nobody asked for the offer, so it is no loss if it fails.
    const ideas = await get("themes/like", values).catch(() => null);
    if (revision !== state.revision) return;
    sought.ideas = ideas;
    drawSelection();
  }, OFFER_PAUSE_MS);
}

async function readOffer() {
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
    if (event.key === "Enter") event.target.form.querySelector(".primary").click();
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
  if (!(await dialog("Should these follow?", body, { confirm: "Move the ticked ideas" }))) return;
  const accepted = ideas.filter((_, at) => boxes[at].checked);
  declined.push(...ideas.filter((idea) => !accepted.includes(idea)).map(({ id }) => id));
  if (accepted.length) {
    const moves = Object.fromEntries(accepted.map(({ id, to }) => [id, to]));
    await change("follow", { moves }, { label: "Moving" });
  } else {
    offer = null;
    announce("They all stay where they are.");
    drawSelection();
  }
  focusCursor(false);
}

// --- The theme picker.

/**
 * Ask for a theme by typing, and resolve to `{ to }`, or null. The `first` themes lead. If the
 * choice is `open`, it may be no theme, or a new one: `{ label }`.
 */
async function pickTheme(title, { first = [], open: isOpen = false, lists = false }) {
  const themes = [...new Set([...first, ...order])]
    .filter((number) => themeByNumber.has(number) && (lists || number !== current()?.theme))
    .map((to) => ({ to, name: labelOf(to), theme: themeByNumber.get(to) }));
  const others = lists ? Object.entries(LISTS).map(([to, [name]]) => ({ to, name })) : [];
  const all = [...themes, ...others, ...(isOpen ? [{ to: null, name: "No theme" }] : [])];
  const list = el("ul.picker", { id: "picker", role: "listbox", "aria-label": "Themes" });
  let [choices, at] = [[], 0];
  const point = (next) => {
    at = clamp(next, 0, choices.length - 1);
    [...list.children].forEach((option, place) => (option.ariaSelected = place === at));
    input.setAttribute("aria-activedescendant", `choice-${at}`);
    list.children[at]?.scrollIntoView({ block: "nearest" });
  };
  const option = ({ name, theme, label }, place) =>
    el(
      "li",
      {
        id: `choice-${place}`,
        role: "option",
        onclick: () => (point(place), input.form.querySelector(".primary").click()),
      },
      theme && classMark(theme.theme_class),
      el("span.name", null, label ? [el("b", null, "New theme "), named(label)] : bdi(name)),
      theme && el("span.number.quiet", null, integer(theme.ideas)),
    );
  const narrow = () => {
    const label = input.value.trim();
    const typed = fold(label);
    const fit = ({ name }) => (fold(name) === typed) + fold(name).startsWith(typed);
    choices = all
      .filter(({ name }) => typed.split(/\s+/).every((word) => fold(name).includes(word)))
      .sort((a, b) => fit(b) - fit(a))
      .slice(0, PICKER_CHOICES);
    const isTaken = [...shown.themes.map((theme) => theme.label), "No theme"].some(
      (name) => fold(name) === typed,
    );
    if (isOpen && label && !isTaken) choices.push({ label });
    input.setCustomValidity(choices.length ? "" : "No other theme has this name.");
    setChildren(list, choices.map(option));
    point(0);
  };
  const input = el("input", {
    role: "combobox",
    dir: "auto",
    autocomplete: "off",
    placeholder: isOpen ? "Type a theme’s name, or a new one" : "Type a theme’s name",
    "aria-label": "Theme",
    "aria-controls": "picker",
    "aria-expanded": "true",
    oninput: narrow,
    onkeydown(event) {
      const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!by || event.isComposing) return;
      event.preventDefault();
      point((at + by + choices.length) % choices.length);
    },
  });
  narrow();
  if (!(await dialog(title, [input, list], { confirm: "Choose" }))) return null;
  const { to, label } = choices[at];
  return label ? { label } : { to };
}

// --- Keys.

const hasIdea = () => Boolean(shown && cursor);
const canEdit = () => hasIdea() && !isAside();
const inTheme = () => Boolean(current());
const turnTheme = (by) => nextTheme(by) !== undefined && open(nextTheme(by));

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
  { key: "y", does: "It belongs here", act: confirm, when: canEdit },
  {
    key: ["1", "2", "3"],
    does: "Move it to a next best theme",
    act: moveToAlternative,
    when: canEdit,
  },
  { key: "m", does: "Move it to any theme, or a new one", act: pickAndMove, when: canEdit },
  { key: "0", does: "Move it to no theme", act: () => move({ to: null }), when: canEdit },
  { key: "w", does: "Withdraw it", act: withdraw, when: canEdit },
  {
    key: "b",
    does: "Bring it back from “Set aside”",
    act: () => restore(),
    when: () => hasIdea() && canRestore(),
  },
  {
    key: "f",
    does: "Read the like ideas that could follow",
    act: readOffer,
    when: () => offer?.ideas?.length > 0,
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
  { key: "Escape", act: leave, when: () => Boolean(shown) },
  {
    key: "=",
    does: "The selected ideas are copies",
    act: joinCopies,
    when: () => canEdit() && !allSelected && selected.size > 1,
  },
  { key: "r", does: "Rename the theme", act: rename, when: inTheme },
  { key: "Shift+m", does: "Merge it into another", act: merge, when: inTheme },
  { key: "Shift+s", does: "Split it", act: split, when: inTheme },
  { key: "Shift+d", does: "Drop it as spam", act: drop, when: inTheme },
  { key: "c", does: "Mark it as checked, and go on", act: check, when: inTheme },
  { key: "n", shown: ["n", "p"], does: "Next theme, theme before", act: () => turnTheme(1) },
  { key: "p", act: () => turnTheme(-1) },
  { key: "g", does: "Go to a theme", act: goToTheme, when: () => Boolean(shown) },
  {
    key: "/",
    does: "Search all ideas",
    act: () => (parts.search.focus(), parts.search.select()),
    when: () => Boolean(shown),
  },
  {
    key: "t",
    does: "Make a theme of the search",
    act: themeFromSearch,
    when: () => canEdit() && recall("search") !== "",
  },
];
