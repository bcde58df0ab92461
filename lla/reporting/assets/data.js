// The data that the page carries. An idea is its row, and rows run from the best rank down.

async function readData() {
  const { type, textContent } = document.getElementById("data");
  if (type === "application/json") return JSON.parse(textContent);
  const packed = atob(textContent);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = packed.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

export const data = await readData();
export const { about, themes, columns: ideas } = data;
export const allRows = ideas.id.map((_, row) => row);
export const holdsAll = allRows.length === about.total;
export const themeByNumber = new Map(themes.map((theme) => [theme.theme, theme]));
export const classOf = (row) => themeByNumber.get(ideas.theme[row])?.theme_class ?? "none";

// The paper's classes go by word pairs, so they make no claim about a theme's size.
export const CLASSES = about.paper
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

/** Make a value on first use. */
export function lazy(make) {
  let value;
  return () => (value ??= make());
}

/** Return the function that gives a row's part of a flat column. */
export function ragged(values, counts) {
  const starts = new Uint32Array(counts.length + 1);
  counts.forEach((count, row) => (starts[row + 1] = starts[row] + count));
  return (row) => values.slice(starts[row], starts[row + 1]);
}

function reward(key, name, meaning) {
  const of = (row) => ideas[key][row] / about.ideas;
  return { key, name, meaning, format: "percent", of };
}

function count(key, name, meaning) {
  return { key, name, meaning, of: (row) => ideas[key][row] };
}

/** Each reward is the share of the ideas that lie below. */
export const rewards = {
  authority: reward("authority", "Authority", "saying what others say too"),
  expertise: reward("expertise", "Expertise", "adding specific content"),
  mixed_value: reward("mixed_value", "Mixed value", "both authority and expertise"),
  novelty: reward("novelty", "Novelty", "being unlike the others"),
};

/** The numbers that further results add, such as support. */
export const measures = data.measures.map((measure, at) => ({
  ...measure,
  key: measure.name.toLowerCase(),
  of: (row) => ideas[`measure_${at}`][row],
}));

export const counts = [
  count("value", "Value", "the number of word pairs"),
  ...Object.keys(CLASSES).map((name) => count(name, `Pairs in ${name} themes`)),
  count("copies", "Copies", "how often it was sent"),
];

export const shownColumns = data.shown.map((name, at) => ({ name, cells: ideas[`shown_${at}`] }));

// A column with more values than this is searched, not chosen from.
export const MOST_CHOICES = 300;

function columnFacet({ name, cells }) {
  const members = new Map();
  cells.forEach((cell, row) => {
    if (cell) (members.get(cell) ?? members.set(cell, []).get(cell)).push(row);
  });
  const order = new Intl.Collator("en", { numeric: true }).compare;
  if (name === about.date || members.size > MOST_CHOICES) return [];
  return [[name, new Map([...members].sort(([a], [b]) => order(a, b)))]];
}

/** Ways to filter: a name, and the rows of each of its values. */
export const facets = new Map([
  ...shownColumns.flatMap(columnFacet),
  ...data.facets.map(({ name, values }, at) => [
    name,
    new Map(values.map((value, place) => [value, ideas[`facet_${at}`][place]])),
  ]),
]);
