// An idea in a list.
import { CLASSES, about, ideas, measures, shownColumns, themeByNumber } from "./data.js";
import { button, el, own, paged } from "./dom.js";
import { counted, formatted, whole } from "./format.js";
import { openIdea } from "./explanation.js";
import { openTheme } from "./reading.js";
import { markedSpans } from "./selection.js";
import { isFeature, spelling, wordsOf } from "./words.js";

const EXCERPT = 260;

/** Each class has a shape as well as a colour. */
export function classMark(name) {
  const label = name in CLASSES ? `${name}: ${CLASSES[name]}` : "no theme";
  return el(`span.shape.${name}`, { role: "img", "aria-label": name, title: label });
}

export function themeLink(number) {
  const theme = themeByNumber.get(number);
  if (!theme) return el("span.quiet", null, number === null ? "no theme" : `theme ${number}`);
  const open = () => openTheme(theme);
  return button(".theme-link", open, classMark(theme.theme_class), own(theme.label));
}

/** Return a text with the query's words marked. A long one is cut to the first of them. */
export function markedText(text, query = {}, most = Infinity) {
  const spans = markedSpans(text, query);
  const late = text.length > most && spans.length && spans[0][1] > most - 40;
  const wordEnd = (at) => at + Math.max(text.slice(at, at + 20).indexOf(" "), 0);
  const from = late ? Math.min(wordEnd(Math.max(spans[0][0] - 70, 0)), spans[0][0]) : 0;
  const to = text.length - from > most + 20 ? wordEnd(from + most) : text.length;
  const parts = [from > 0 && "…"];
  let at = from;
  for (const [start, end] of spans.filter(([start]) => start < to)) {
    parts.push(text.slice(at, start), el("mark", null, text.slice(start, end)));
    at = end;
  }
  return [parts, text.slice(at, to), to < text.length && "…"];
}

/** Return the facts beside an idea's text. `extra` are scores to show beside support. */
export function ideaFacts(row, query, ...extra) {
  const sought = new Set(query?.runs?.flat());
  const support = measures.filter(({ key }) => key === "support");
  const scores = [...new Set([...support, ...extra])].filter((score) => score?.of?.(row) != null);
  const cells = shownColumns.filter(({ cells }) => cells[row]);
  const copies = ideas.copies[row];
  return el(
    "p.facts",
    null,
    scores.map(({ key, name, meaning, of, format }) =>
      el(
        `span.score.${key === "support" ? "support" : "plain"}`,
        { title: meaning },
        name,
        " ",
        el("b", null, formatted(of(row), format)),
      ),
    ),
    themeLink(ideas.theme[row]),
    copies > 1 &&
      el("span.tag", { title: "Copies" }, `sent ${whole(copies)} times`),
    cells.map(({ name, cells }) =>
      el(
        "span.cell",
        { title: name },
        name !== about.date &&
          /^([\d\W]+|yes|no|true|false)$/i.test(cells[row]) && [own(name), " "],
        own(cells[row]),
      ),
    ),
    wordsOf(row)
      .filter(isFeature)
      .map((word) =>
        el("span.tag", null, el(sought.has(word) ? "mark" : "span", null, own(spelling(word)))),
      ),
  );
}

export function ideaCard(row, { query, extra, reason, most = EXCERPT } = {}) {
  const text = ideas.text[row].trim()
    ? markedText(ideas.text[row], query, most)
    : `Record ${ideas.id[row]}`;
  const open = el(
    "button.idea-text",
    { type: "button", dir: "auto", onclick: () => openIdea(row, query) },
    text,
  );
  const title = `Rank ${whole(ideas.rank[row])} of ${counted(ideas.rivals?.[row] ?? about.total, "idea")}`;
  return el(
    "li.idea",
    { "data-id": ideas.id[row] },
    el(
      ideas.rank[row] > 9999 ? "span.rank.long" : "span.rank",
      { title },
      el("small", null, "rank "),
      whole(ideas.rank[row]),
    ),
    el("div", null, open, reason && el("p.reason", null, reason), ideaFacts(row, query, extra)),
  );
}

export function ideaList(rows, first, optionsOf = () => ({})) {
  const list = el("ol.ideas");
  return [list, paged(rows, list, (row, at) => ideaCard(row, optionsOf(at)), first, 30)];
}
