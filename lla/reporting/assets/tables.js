// A table whose rows lead to their ideas, and which sorts by any column.
import { ideas } from "./data.js";
import { button, el, own, paged, refill } from "./dom.js";
import { capital, formatted, shortened, whole } from "./format.js";
import { themeLink } from "./cards.js";
import { openIdea } from "./explanation.js";
import { openPhrase } from "./reading.js";
import { openTargets, targetLink } from "./targets.js";

const FIRST_ROWS = 10;

function tableCell(value, name, format, targets) {
  const link = (open, text) => button(".text-link", open, text);
  if (value === null) return el(name === "theme" || format?.facet ? "td" : "td.number", null, "–");
  if ((format ?? name) === "theme" && typeof value === "number") return el("td", null, themeLink(value));
  if (format === "opens" && value) return el("td.number", null, link(() => openTargets(targets), whole(value)));
  if (typeof value !== "string") return el("td.number", null, formatted(value, format));
  if (name === "phrase" || name === "word") return el("td", null, link(() => openPhrase(value), own(value)));
  if (format?.facet) return el("td", null, targetLink({ facet: format.facet, name: value }));
  return el("td", null, own(shortened(value, 240)));
}

/**
 * A column's format names one for numbers, or the facet whose values it holds. A count that "opens"
 * leads to the ideas that meet its whole row, with the row's "words" marked.
 */
export function tableBlock({ columns, cells, formats, rows, total }) {
  const lines = (rows ?? cells).map((_, at) => ({ values: cells[at] ?? [], row: rows?.[at] }))
    .filter(({ row }) => row !== null);
  if (!lines.length) return el("p.empty", null, "None.");
  const [body, foot] = [el("tbody"), el("div.table-foot")];

  function tableRow({ values, row }) {
    const words = values[formats.indexOf("words")];
    const targets = values.flatMap((value, at) => {
      if (value !== null && formats[at]?.facet) return { facet: formats[at].facet, name: value, words };
      return value !== null && columns[at] === "theme" ? { theme: value } : [];
    });
    return el("tr", null,
      rows && el("td.wide", null, button(".text-link", () => openIdea(row), own(shortened(ideas.text[row] || ideas.id[row], 140)))),
      values.map((value, at) => tableCell(value, columns[at], formats[at], targets)));
  }

  function fill() {
    const rest = total > lines.length && `The first ${whole(lines.length)} of ${whole(total)} rows. The CSV file has all.`;
    refill(foot, paged(lines, refill(body), tableRow, FIRST_ROWS + 5 * (lines.length <= FIRST_ROWS + 5), 30), rest && el("p.note", null, rest));
  }

  const heads = columns.map((name, at) => {
    const numeric = (formats[at] ?? name) !== "theme" && lines.every(({ values }) => typeof values[at] !== "string");
    const sort = () => {
      const falling = head.ariaSort ? head.ariaSort === "ascending" : numeric;
      for (const each of heads) each.ariaSort = null;
      head.ariaSort = falling ? "descending" : "ascending";
      const compare = (a, b) => (a === null) - (b === null) || (falling ? -1 : 1) * ((a > b) - (a < b));
      lines.sort((a, b) => compare(a.values[at], b.values[at]));
      fill();
    };
    const head = el(numeric ? "th.number" : "th", { scope: "col" }, button("", sort, own(capital(name.replaceAll("_", " ")))));
    return head;
  });
  fill();
  const head = el("thead", null, el("tr", null, rows && el("th", { scope: "col" }, "Idea"), heads));
  return [el("div.scrolls", null, el("table", null, head, body)), foot];
}
