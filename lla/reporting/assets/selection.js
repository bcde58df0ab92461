// Queries over the ideas: filtering, search, highlighting and CSV export.
import {
  about,
  allRows,
  cached,
  classOf,
  counts,
  data,
  facets,
  ideas,
  measures,
  rewards,
  shownColumns,
  themeByNumber,
} from "lla/data.js";
import { el } from "lla/dom.js";
import { containsRun, fold, isFeature, locate, spelling, typedWord, wordsOf } from "lla/words.js";

const searchIndex = () =>
  allRows.map((row) => {
    const cells = shownColumns.map(({ cells }) => cells[row] ?? "");
    const features = about.attributes ? wordsOf(row).filter(isFeature).map(spelling) : [];
    return fold([ideas.text[row], ...cells, ...features].join("\n"));
  });

let lastSearch = {};

/** Split a search into words and "quoted phrases". A word also finds its other spellings. */
function searchTerms(search) {
  if (search !== lastSearch.search || data !== lastSearch.data)
    lastSearch = { search, data, terms: readTerms(search) };
  return lastSearch.terms;
}

function readTerms(search) {
  return [...(search ?? "").matchAll(/["“]([^"”]+)["”]?|[^\s"“”]+/g)].map(([term, phrase]) => ({
    text: fold(phrase ?? term),
    word: phrase ? undefined : typedWord(term),
  }));
}

/**
 * Return the rows that a query chooses. Every part that it has must hold: theme, subtheme, class,
 * where (pairs of a facet and a value), runs (of words, any of them), rows, test, search.
 */
export function selectRows(query) {
  let rows = query.rows ?? allRows;
  const keep = (test) => (rows = rows.filter(test));
  if (query.theme != null) keep((row) => ideas.theme[row] === query.theme);
  if (query.subtheme != null) keep((row) => ideas.subtheme[row] === query.subtheme);
  if (query.class) keep((row) => classOf(row) === query.class);
  if (query.test) keep(query.test);
  for (const [name, value] of query.where ?? []) {
    const members = new Set(facets.get(name)?.get(value));
    keep((row) => members.has(row));
  }
  if (query.runs) keep((row) => query.runs.some((run) => run.length && containsRun(row, run)));
  for (const { text, word } of searchTerms(query.search)) {
    const inText = (row) =>
      cached(searchIndex)[row].includes(text) || ideas.id[row] === query.search.trim();
    keep((row) => inText(row) || (word !== undefined && wordsOf(row).includes(word)));
  }
  return rows;
}

/** Keep the first idea of each group of copies. */
export function withoutCopies(rows) {
  const seen = new Set();
  return rows.filter((row) => !seen.has(ideas.group[row]) && seen.add(ideas.group[row]));
}

/** Return the stretches of a text that hold the query's words, in order and apart. */
export function markedSpans(text, query) {
  const terms = searchTerms(query.search);
  const words = new Set(
    [query.runs ?? [], query.marks ?? [], terms.map(({ word }) => word)].flat(2),
  );
  const located = words.size ? locate(text) : [];
  const spans = located.filter(({ word }) => words.has(word)).map(({ start, end }) => [start, end]);
  if (terms.length) {
    // Folding letter by letter keeps the places in step with the text.
    const same = (letter) => (fold(letter).length === letter.length ? fold(letter) : letter);
    const plain = text.replace(/[^\0-@[-\x7f]/gu, same);
    for (const { text: term } of terms.filter((term) => term.text)) {
      for (let at = plain.indexOf(term); at >= 0; at = plain.indexOf(term, at + term.length)) {
        spans.push([at, at + term.length]);
      }
    }
  }
  const joined = [];
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last && !text.slice(last[1], start).trim()) last[1] = Math.max(last[1], end);
    else joined.push([start, end]);
  }
  return joined;
}

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const formula = /^'*[=+\-@\t\r]/.test(value) && !/^[-+]\d+([.,]\d+)*%?$/.test(value);
  return `"${formula ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

/** Save ideas as a CSV file that is safe to open in a spreadsheet. */
export function download(rows) {
  const theme = (row) => themeByNumber.get(ideas.theme[row]);
  const fields = [
    ...["id", "text", "rank", "theme"].map((key) => [key, (row) => ideas[key][row]]),
    ["theme_label", (row) => theme(row)?.label],
    ["theme_class", (row) => theme(row)?.theme_class],
    ...Object.values(rewards).map(({ key, of }) => [
      `${key}_percentile`,
      (row) => Math.round(1000 * of(row)) / 10,
    ]),
    ...[...counts, ...measures].map(({ key, of }) => [key, of]),
    ...shownColumns.map(({ name, cells }) => [name, (row) => cells[row]]),
  ];
  const lines = [
    fields.map(([name]) => name),
    ...rows.map((row) => fields.map(([, of]) => of(row))),
  ];
  const content = `\ufeff${lines.map((line) => line.map(csvCell).join(",")).join("\r\n")}\r\n`;
  const href = URL.createObjectURL(new Blob([content], { type: "text/csv" }));
  el("a", { href, download: "selection.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
