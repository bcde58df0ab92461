// Queries over the ideas: filtering, search, highlighting and CSV export.
import {
  NO_THEME,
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
import {
  UNSPACED,
  containsRun,
  fold,
  formsOf,
  isFeature,
  isSameWord,
  locate,
  spelling,
  typedWords,
  wordsOf,
} from "lla/words.js";

const foldedTexts = () => ideas.text.map(fold);
const foldedCells = () =>
  allRows.map((row) => {
    const features = about.attributes ? wordsOf(row).filter(isFeature).map(spelling) : [];
    return fold([...shownColumns.map(({ cells }) => cells[row] ?? ""), ...features].join(" | "));
  });

const LETTER = String.raw`[\p{L}\p{M}\p{N}]`;
const SPACED_LETTER = `(?!${UNSPACED.source})${LETTER}`;
const ONE_WORD = new RegExp(`^${LETTER}+$`, "u");
const WORD_OR_SIGN = new RegExp(String.raw`${LETTER}+(?:'${LETTER}+)*|[\s\p{Pd}]+|.`, "gu");
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** Return the pattern for whole words in folded text. Any space or dash may stand between them. */
function wholeWords(text, forms = (word) => [word]) {
  const parts = text.match(WORD_OR_SIGN).map((part) => {
    if (/^[\s\p{Pd}]/u.test(part)) return String.raw`[\s\p{Pd}]+`;
    if (UNSPACED.test(part) || !ONE_WORD.test(part.replaceAll("'", ""))) return escaped(fold(part));
    const choices = [...new Set(forms(part).map(fold))].map(escaped).join("|");
    return `(?<!${SPACED_LETTER})(?:${choices})(?!${SPACED_LETTER})`;
  });
  return new RegExp(parts.join(""), "gu");
}

let lastSearch = {};

/** Split a search into words and "quoted phrases". */
function searchTerms(search) {
  if (search !== lastSearch.search || data !== lastSearch.data)
    lastSearch = { search, data, terms: readTerms(search) };
  return lastSearch.terms;
}

/**
 * A word of the analysis finds the ideas that the analysis counts for it, less those that have
 * only another word of its stem. Anything else is sought in the text, with each of its words in any of its forms.
 */
function readTerms(search) {
  const typed = (search ?? "")
    .replace(/[‘’ʼ`´]/g, "'")
    .matchAll(/["“„«]([^"“”»]+)["“”»]?|[^\s"“”]+/g);
  return [...typed]
    .map(([term, phrase]) => (phrase ?? term.replace(/(?<=\p{L})[.,;:!?]+$/u, "")).trim())
    .filter(fold)
    .map((text) => {
      const words = typedWords(text);
      const isCounted = words.flatMap(formsOf).some((form) => fold(form) === fold(text));
      const inText = !isCounted || !ONE_WORD.test(text) || UNSPACED.test(text);
      const forms = (word) => typedWords(word).flatMap(formsOf);
      const own = (word) => forms(word).filter((form) => isSameWord(word, form));
      const pattern = wholeWords(text, (word) => [word, ...own(word)]);
      // A form that no idea has, such as "planted", stands for all those of its word.
      const isNarrowed = own(text).length > 0 && own(text).length < forms(text).length;
      return { words, inText, isNarrowed, pattern };
    });
}

/**
 * Return the rows that a query chooses. Every part that it has must hold: theme, themes (any),
 * subtheme, class, where (pairs of a facet and a value), either (any of such pairs), runs (of words, any of them),
 * form (one spelling), corner (of authority against expertise), rows, search. A search
 * also looks in the shown columns, unless the query is textOnly.
 */
export function selectRows(query) {
  let rows = query.rows ?? allRows;
  const keep = (test) => (rows = rows.filter(test));
  if (query.theme != null) keep((row) => (ideas.theme[row] ?? NO_THEME) === query.theme);
  if (query.themes) keep((row) => query.themes.includes(ideas.theme[row]));
  if (query.subtheme != null) keep((row) => ideas.subtheme[row] === query.subtheme);
  if (query.class) keep((row) => classOf(row) === query.class);
  for (const [key, high] of Object.entries(query.corner ?? {})) {
    keep((row) => rewards[key].of(row) >= 0.5 === high);
  }
  for (const values of [...(query.where ?? []).map((one) => [one]), query.either].filter(Boolean)) {
    const members = new Set(values.flatMap(([name, value]) => facets.get(name)?.get(value) ?? []));
    keep((row) => members.has(row));
  }
  if (query.runs) keep((row) => query.runs.some((run) => run.length && containsRun(row, run)));
  const holds = (column, pattern, row) => cached(column)[row].search(pattern) >= 0;
  if (query.form) {
    const pattern = wholeWords(query.form);
    keep((row) => holds(foldedTexts, pattern, row));
  }
  for (const { words, inText, isNarrowed, pattern } of searchTerms(query.search)) {
    keep(
      (row) =>
        (wordsOf(row).some((word) => words.includes(word)) &&
          (!isNarrowed || holds(foldedTexts, pattern, row))) ||
        (inText && holds(foldedTexts, pattern, row)) ||
        (!query.textOnly && holds(foldedCells, pattern, row)) ||
        ideas.id[row] === query.search.trim(),
    );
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
    [
      query.runs ?? [],
      query.marks ?? [],
      terms.map((term) => (term.isNarrowed ? [] : term.words)),
    ].flat(2),
  );
  const located = words.size ? locate(text) : [];
  const spans = located.filter(({ word }) => words.has(word)).map(({ start, end }) => [start, end]);
  if (terms.length) {
    // Folding letter by letter keeps the places in step with the text.
    const same = (letter) => (fold(letter).length === letter.length ? fold(letter) : letter);
    const plain = text.replace(/[^\0-@[-_a-\x7f]/gu, same);
    for (const { pattern } of terms) {
      for (const { 0: hit, index } of plain.matchAll(pattern))
        spans.push([index, index + hit.length]);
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
