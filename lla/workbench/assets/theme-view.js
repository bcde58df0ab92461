// What the Themes screen shows: the themes in their order, and one page of one list of ideas.
import { recall, remember } from "lla/address.js";
import { setData } from "lla/data.js";
import { bdi } from "lla/dom.js";
import { get, redraw, state } from "workbench/shell.js";

export const LISTS = {
  all: ["All ideas", "Every idea that is counted."],
  new: ["New ideas", "These came with the latest export. Check where they were put."],
  none: ["No theme", "Nothing ties these ideas to a theme. Move any that belong in one."],
  aside: ["Set aside", "These rows are in no count, and not in the report. Withdrawn and dropped ones can be restored."],
};
export const REASONS = { excluded: "withdrawn", "no content word": "only small words" };
export const RESTORABLE = ["excluded", "theme dropped"];
// The settings of the address that choose the ideas. `view` is a theme's number or one of LISTS.
const FILTERS = ["search", "word", "copies", "wording", "only"];

/** The server's latest answer. */
export let shown;
export let themeByNumber = new Map();
/** The themes' numbers as they are listed. Edits do not sort them again. */
export let order = [];
/** That order with the themes that have gone, so that an undo puts one back in its place. */
let places = [];
/** The list that is being read, and the revision whose order it keeps. */
let reading = {};
/** What to focus after the next draw: an "idea", the "last" one, or nothing if it is false. */
let wanted = null;
let folder;

export const current = () => themeByNumber.get(Number(shown?.list));
export const isAside = () => shown.list === "aside";
export const canRestore = () => isAside() && shown.parts.some(([why]) => RESTORABLE.includes(why));
export const labelOf = (number) => themeByNumber.get(number)?.label ?? "No theme";
export const named = (text) => ["“", bdi(text), "”"];
export const ideaOf = (id) => shown.ideas.find((idea) => idea.id === id);

/** Return the view that the address names, or would after some `changes`. */
export function asked(changes = {}) {
  const read = (name) => changes[name] ?? recall(name);
  const view = { list: read("view"), order: read("order") };
  for (const name of FILTERS) view[name] = read(name);
  const since = JSON.stringify(view) === reading.view ? reading.since : null;
  return { ...view, page: Math.trunc(Number(read("page"))) || 0, since };
}

export const listKey = ({ page, since, ...view }) => JSON.stringify(view);
export const listOf = (view, filters = {}) => ({
  ...Object.fromEntries([...FILTERS, "page"].map((name) => [name, ""])),
  view: String(view),
  ...filters,
});

/** Say whether the list that is shown is the one that was last asked for. */
export const isSettled = () => listKey(asked()) === reading.view;

export function show(changes, { focus = "idea", step = true } = {}) {
  remember({ section: "themes", page: "", ...changes }, { step });
  wanted = focus;
  return redraw();
}

export const open = (view, filters) => show(listOf(view, filters));

export function nextTheme(by, test = () => true) {
  // The address is ahead of the screen, so two quick keys go two themes on.
  const at = order.indexOf(parseInt(recall("view")));
  const turned = by > 0 ? order : order.toReversed();
  const from = at < 0 ? 0 : turned.indexOf(order[at]) + 1;
  const others = [...turned.slice(from), ...turned.slice(0, Math.max(from - 1, 0))];
  return others.find((number) => test(themeByNumber.get(number)));
}

export const nextUnchecked = () => nextTheme(1, ({ checked }) => !checked);

export function turnPage(by, focus = "idea") {
  const page = shown.page + by;
  if (page >= 0 && page * shown.page_size < shown.cards)
    show({ page: String(page || "") }, { focus });
}

/** Take in the view that the address names, and return how it differs from the one `before`. */
export async function load() {
  const [view, focus] = [asked(), wanted];
  wanted = null;
  const answer = await get("themes/view", { view });
  const [before, listed] = [shown, listKey({ ...view, list: answer.list })];
  const isOtherList = listed !== reading.view;
  [shown, reading] = [answer, { view: listed, since: answer.since }];
  if (["", "themes"].includes(recall("section")) && listKey(view) === listKey(asked()))
    remember({ section: "themes", view: answer.list }, { step: false });
  adoptThemes();
  return { before, focus, isOtherList, isOtherPage: isOtherList || answer.page !== before.page };
}

/** Take in the themes, and give the report's modules the words that they are to mark. */
function adoptThemes() {
  if (folder !== state.folder) [folder, places] = [state.folder, []];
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
