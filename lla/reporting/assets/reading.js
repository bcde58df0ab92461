// What a theme, word, pair or cell opens: its ideas, with the matching words marked.
import { CLASSES, allRows, data, holdsAll } from "./data.js";
import { button, el, own } from "./dom.js";
import { capital, counted, percent, whole } from "./format.js";
import { classMark, ideaCard, ideaList } from "./cards.js";
import { openPanel } from "./panel.js";
import { choose, download, withoutCopies } from "./selection.js";
import { phraseWords, spelling } from "./words.js";

export function countLine(rows, distinct) {
  const copies = rows.length - distinct.length;
  const folded = copies
    ? `, ${whole(copies)} of them folded in as ${copies > 1 ? "copies" : "a copy"}`
    : "";
  const scope = holdsAll ? "" : ` among the ${whole(allRows.length)} in this page`;
  return `${counted(rows.length, "idea")}${scope}${folded}`;
}

function readingList(query) {
  const rows = choose(query);
  const distinct = withoutCopies(rows);
  const save = rows.length > 0 && button(".quiet-button", () => download(rows), "Download");
  return [
    el("div.list-head", null, el("p.count", null, countLine(rows, distinct)), save),
    !holdsAll &&
      rows.length === 0 &&
      el("p.empty", null, "The ideas that this page lacks are in ideas.csv."),
    ideaList(distinct, 20, () => ({ query })),
  ];
}

export function openIdeas(eyebrow, title, query, ...introduction) {
  openPanel(eyebrow, title, introduction, readingList(query));
}

export const chip = (onclick, ...children) => button(".chip", onclick, ...children);

export function chipRow(title, chips) {
  return chips.length > 0 && [el("h3", null, title), el("p.chips", null, chips)];
}

export function openWord(word) {
  const linked = data.links.filter((link) =>
    link.slice(0, 2).some((end) => data.nodes[end][0] === word),
  );
  const chips = linked.map((link) => chip(() => openLink(link), own(link[2])));
  openIdeas("Word", spelling(word), { runs: [[word]] }, chipRow("Its main pairs", chips));
}

/** A link of the network stands for its pair in either order. */
export function openLink([low, high, phrase]) {
  const run = [data.nodes[low][0], data.nodes[high][0]];
  openIdeas("Word pair", phrase, { runs: [run, [run[1], run[0]]] });
}

/** Return the runs of words to look for. A negated phrase may start with words of its negation. */
export function phraseRuns(phrase) {
  const run = phraseWords(phrase);
  const shorter = [run, run.slice(-2), run.slice(0, 2)];
  return [shorter.find((each) => choose({ runs: [each] }).length) ?? run];
}

export function openPhrase(phrase, query = {}) {
  const runs = phraseRuns(phrase);
  const eyebrow = [
    runs[0].length > 1 ? "Word pair" : "Word",
    ...(query.where ?? []).map(([, value]) => value),
  ];
  openIdeas(eyebrow.join(" · "), phrase, { ...query, runs });
}

export const themeWords = (theme) =>
  theme?.top_words.flatMap((text) => phraseWords(text).slice(-1));

export function openTheme(theme) {
  const query = { theme: theme.theme, marks: themeWords(theme) };
  const parts = data.subthemes
    .map((part, subtheme) => ({ ...part, subtheme }))
    .filter((part) => part.theme === theme.theme)
    .map(({ label, ideas, subtheme }) =>
      chip(
        () => openIdeas("Sub-theme", label, { ...query, subtheme }),
        own(label),
        el("small", null, whole(ideas)),
      ),
    );
  const people = theme.authors
    ? `, from ${theme.authors === 1 ? "1 person" : `${whole(theme.authors)} people`}`
    : "";
  const typical = theme.ideas > 8 ? theme.rows.filter((row) => row !== null) : [];
  openIdeas(
    [classMark(theme.theme_class), `${capital(theme.theme_class)} theme ${theme.theme}`],
    theme.label,
    query,
    el(
      "p",
      null,
      `${counted(theme.ideas, "idea")}, ${percent(theme.share)} of all${people}. `,
      `${capital(theme.theme_class)} means ${CLASSES[theme.theme_class]}.`,
    ),
    parts.length > 1 && chipRow("Sub-themes", parts),
    chipRow(
      "Its phrases",
      theme.top_pairs.map((phrase) => chip(() => openPhrase(phrase), own(phrase))),
    ),
    chipRow(
      "Its words",
      theme.top_words.map((word) => chip(() => openPhrase(word), own(word))),
    ),
    typical.length > 0 && [
      el("h3", null, "Typical ideas"),
      el(
        "ol.ideas.typical",
        null,
        typical.map((row) => ideaCard(row, { query })),
      ),
    ],
    el("h3", null, "All its ideas, by rank"),
  );
}
