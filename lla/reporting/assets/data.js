// The data that every view shows. An idea is its row, and rows run from the best rank down.

// A column with more values than this is searched, not chosen from.
export const MOST_CHOICES = 300;
// Stands for the theme, and the class, of an idea that has none.
export const NO_THEME = "none";

// Live bindings: `setData` assigns them, and importers read them only inside functions.
export let data, about, themes, ideas, allRows, holdsAll, themeByNumber, CLASSES;
/** The columns of the user's file that the page shows. */
export let shownColumns;
/** Scores of an idea. Measures are those that further results add, such as support. */
export let rewards, measures, counts;
/** Ways to filter: a name, and the rows of each of its values. */
export let facets;
/** The ideas with no theme, in the shape of a theme. */
export let unthemed;
/** The blocks of all sections, so that an address can name one by its place. */
export let blocks;

/** Set the data, as `page_data.py` writes it, for all views that are made from now on. */
export function setData(loaded) {
  data = loaded;
  ({ about, themes, columns: ideas } = data);
  allRows = ideas.id.map((_, row) => row);
  holdsAll = allRows.length === about.total;
  themeByNumber = new Map(themes.map((theme) => [theme.theme, theme]));
  const rest = (key, all) =>
    Math.max(
      themes.reduce((left, theme) => left - theme[key], all),
      0,
    );
  unthemed = {
    theme: NO_THEME,
    theme_class: NO_THEME,
    label: "No theme",
    ideas: rest("ideas", about.total),
    share: rest("share", 1),
  };
  blocks = data.sections.flatMap((section) => section.blocks);
  CLASSES = classMeanings(about.paper);
  shownColumns = data.shown.map((name, at) => ({ name, cells: ideas[`shown_${at}`] }));
  rewards = {
    authority: reward("authority", "Authority", "saying what others say too"),
    expertise: reward("expertise", "Expertise", "adding specific content"),
    mixed_value: reward("mixed_value", "Mixed value", "both authority and expertise"),
    novelty: reward("novelty", "Novelty", "being unlike the others"),
  };
  measures = data.measures.map((measure, at) => ({
    ...measure,
    key: measure.name.toLowerCase(),
    of: (row) => ideas[`measure_${at}`][row],
  }));
  counts = [
    count("value", "Value", "the number of word pairs"),
    ...Object.keys(CLASSES).map((name) => count(name, `Pairs in ${name} themes`)),
    count("copies", "Copies", "how often it was sent"),
  ];
  facets = new Map([
    ...shownColumns.flatMap(columnFacet),
    ...data.facets.map(({ name, values }, at) => [
      name,
      new Map(values.map((value, place) => [value, ideas[`facet_${at}`][place]])),
    ]),
  ]);
}

export const classOf = (row) => themeByNumber.get(ideas.theme[row])?.theme_class ?? NO_THEME;

// The paper's classes go by word pairs, so they make no claim about a theme's size.
const classMeanings = (paper) =>
  paper
    ? {
        popular: "the largest, and those with the most word pairs",
        emerging: "neither popular nor anomalous",
        anomalous: "the least connected to the rest",
      }
    : {
        popular: "much talked about",
        emerging: "less talked about",
        anomalous: "little wording in common with the rest",
      };

/** A reward is shown as the share of the ideas that lie below. */
function reward(key, name, meaning) {
  const of = (row) => ideas[key][row] / about.ideas;
  return { key, name, meaning, format: "percentile", of };
}

function count(key, name, meaning) {
  return { key, name, meaning, of: (row) => ideas[key][row] };
}

function columnFacet({ name, cells }) {
  const members = new Map();
  cells.forEach((cell, row) => {
    if (cell) (members.get(cell) ?? members.set(cell, []).get(cell)).push(row);
  });
  const order = new Intl.Collator("en", { numeric: true }).compare;
  if (name === about.date || members.size > MOST_CHOICES) return [];
  return [[name, new Map([...members].sort(([a], [b]) => order(a, b)))]];
}

const cache = new WeakMap();

/** Return `compute()`, memoised for as long as the data stays the same. */
export function cached(compute) {
  if (!cache.has(data)) cache.set(data, new Map());
  const values = cache.get(data);
  if (!values.has(compute)) values.set(compute, compute());
  return values.get(compute);
}
