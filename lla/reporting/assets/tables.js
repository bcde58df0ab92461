// A table whose rows lead to their ideas, and which sorts by any column.
import { ideas } from "./data.js";
import { button, el, own, paged, refill } from "./dom.js";
import { capital, formatted, shortened, whole } from "./format.js";
import { openIdea } from "./explanation.js";
import { namedTarget, openTargets, targetLink } from "./targets.js";

const FIRST_ROWS = 10;

/** Return what a cell stands for, if it is a theme, a phrase or a value of a facet. */
function cellTarget(value, name, format) {
  if (value === null) return null;
  if (format?.facet) return { facet: format.facet, name: value };
  if (format === "named") return namedTarget(value);
  if (typeof value === "number") return (format ?? name) === "theme" ? { theme: value } : null;
  return typeof value === "string" && (name === "phrase" || name === "word")
    ? { phrase: value }
    : null;
}

function tableCell(value, format, target, targets) {
  if (target) return el("td.words", null, targetLink(target));
  if (typeof value === "string")
    return el(value.length > 20 ? "td.words" : "td", null, own(shortened(value, 240)));
  const opens = format === "opens" && value;
  return el(
    "td.number",
    null,
    opens
      ? button(".text-link", () => openTargets(targets), whole(value))
      : formatted(value, format),
  );
}

/**
 * A column's format names one for numbers, or the facet whose values it holds. A count that "opens"
 * leads to the ideas that meet its whole row, with the row's "words" marked.
 */
export function tableBlock({ columns, cells, formats, rows, total }) {
  const lines = (rows ?? cells)
    .map((_, at) => ({ values: cells[at] ?? [], row: rows?.[at] }))
    .filter(({ row }) => row !== null);
  if (!lines.length) return el("p.empty", null, "None.");
  const [body, foot] = [el("tbody"), el("div.table-foot")];
  const numeric = columns.map(
    (name, at) =>
      (formats[at] ?? name) !== "theme" &&
      lines.every(({ values }) => typeof values[at] !== "string"),
  );

  function tableRow({ values, row }) {
    const words = values[formats.indexOf("words")];
    const meanings = values.map((value, at) => cellTarget(value, columns[at], formats[at]));
    const targets = meanings.filter(Boolean).map((target) => ({ ...target, words }));
    const cell = (value, at) =>
      value === null && !numeric[at]
        ? el("td", null, "–")
        : tableCell(value, formats[at], meanings[at], targets);
    return el(
      "tr",
      null,
      rows &&
        el(
          "td.wide",
          null,
          button(
            ".text-link",
            () => openIdea(row),
            own(shortened(ideas.text[row] || ideas.id[row], 140)),
          ),
        ),
      values.map(cell),
    );
  }

  function fill() {
    const rest =
      total > lines.length &&
      `The first ${whole(lines.length)} of ${whole(total)} rows. The CSV file has all.`;
    refill(
      foot,
      paged(lines, refill(body), tableRow, FIRST_ROWS, 30),
      rest && el("p.note", null, rest),
    );
  }

  const heads = columns.map((name, at) => {
    const sort = () => {
      const falling = head.ariaSort ? head.ariaSort === "ascending" : numeric[at];
      for (const each of heads) each.ariaSort = null;
      head.ariaSort = falling ? "descending" : "ascending";
      const compare = (a, b) =>
        (a === null) - (b === null) || (falling ? -1 : 1) * ((a > b) - (a < b));
      lines.sort((a, b) => compare(a.values[at], b.values[at]));
      fill();
    };
    const head = el(
      numeric[at] ? "th.number" : "th",
      { scope: "col" },
      button("", sort, own(capital(name.replaceAll("_", " ")))),
    );
    return head;
  });
  fill();
  const head = el("thead", null, el("tr", null, rows && el("th", { scope: "col" }, "Idea"), heads));
  return [el("div.scrolls", null, el("table", null, head, body)), foot];
}
