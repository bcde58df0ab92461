// The tables of further results: sortable tables and heat maps.
import { onRestore, recall, remember } from "lla/address.js";
import { blocks, ideas } from "lla/data.js";
import { bdi, button, el, paginate, setChildren, tooltip } from "lla/dom.js";
import { capitalise, formatted, integer, oneLine, percent, truncate } from "lla/format.js";
import {
  describeCell,
  namedTarget,
  openCell,
  openIdea,
  openTargets,
  targetLink,
  targetName,
} from "lla/panel.js";

// --- A table whose rows lead to their ideas, and which sorts by any column.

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
    return el(value.length > 20 ? "td.words" : "td", null, bdi(truncate(value, 240)));
  const opens = format === "opens" && value;
  return el(
    "td.number",
    null,
    opens
      ? button(".text-link.opens", () => openTargets(targets), integer(value))
      : formatted(value, format),
  );
}

/**
 * A column's format names one for numbers, or the facet whose values it holds. A count that "opens"
 * leads to the ideas that meet its whole row, with the row's "words" marked.
 */
export function tableBlock(block) {
  const { columns, cells, formats, rows, total } = block;
  const setting = `table-${blocks.indexOf(block)}`;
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
            bdi(oneLine(ideas.text[row] || ideas.id[row])),
          ),
        ),
      values.map(cell),
    );
  }

  /** The setting is the number of the column to sort by, from 1, and negative for a falling order. */
  function fill() {
    const order = Number(recall(setting));
    const [by, sign] = [Math.abs(order) - 1, Math.sign(order)];
    const compare = (a, b) => (a === null) - (b === null) || sign * ((a > b) - (a < b));
    const sorted = [...lines].sort((a, b) => compare(a.values[by], b.values[by]));
    heads.forEach((head, at) => {
      head.ariaSort = at !== by ? null : sign < 0 ? "descending" : "ascending";
    });
    const rest =
      total > lines.length &&
      `The first ${integer(lines.length)} of ${integer(total)} rows. The CSV file has all.`;
    setChildren(
      foot,
      paginate(sorted, setChildren(body), tableRow, FIRST_ROWS, 30),
      rest && el("p.note", null, rest),
    );
  }

  const heads = columns.map((name, at) => {
    const sort = () => {
      const falling = head.ariaSort ? head.ariaSort === "ascending" : numeric[at];
      remember({ [setting]: String(falling ? -at - 1 : at + 1) }, { step: false });
      fill();
    };
    const head = el(
      numeric[at] ? "th.number" : "th",
      { scope: "col" },
      button("", sort, bdi(capitalise(name.replaceAll("_", " ")))),
    );
    return head;
  });
  fill();
  // The workbench gives the modules other data, in which this table's rows mean nothing.
  onRestore(setting, () => blocks.includes(block) && fill());
  const head = el("thead", null, el("tr", null, rows && el("th", { scope: "col" }, "Idea"), heads));
  return [el("div.scrolls", null, el("table", null, head, body)), foot];
}

// --- A matrix whose cells lead to their ideas.

// Past this many columns their names stand upright.
const MOST_HORIZONTAL_NAMES = { narrow: 4, wide: 12 };

/** With a lift, colour says more or less than expected, and is pale unless that is sure. */
function colour({ value, lift, sure }, largest) {
  if (!value && !sure) return "background: var(--well)";
  const tint = (name, strength) =>
    `background: color-mix(in srgb, var(--${name}) ${Math.round(100 * strength)}%, var(--card))`;
  const strength =
    lift === undefined
      ? 0.55 * (value / largest) ** 0.8
      : Math.min(Math.abs(Math.log2(lift ?? (value ? 8 : 1))) / 2.5, 1) *
          (sure ? 0.5 : lift > 1 ? 0.3 : 0.12) +
        (sure ? 0.15 : 0);
  return tint(lift !== undefined && (lift ?? 2) < 1 ? "less" : "more", strength || 0);
}

/** One tab stop for the whole matrix, and the arrow keys inside it. */
function moveByArrows(table) {
  table.querySelector("td button")?.removeAttribute("tabindex");
  table.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[
      event.key
    ];
    let cell = event.target.closest("td");
    if (!step || !cell) return;
    event.preventDefault();
    do cell = table.rows[cell.parentNode.rowIndex + step[0]]?.cells[cell.cellIndex + step[1]];
    while (cell && !cell.querySelector("button"));
    if (cell?.tagName === "TD") cell.firstChild.focus();
  });
}

export function heatBlock(block) {
  const { down, across, cells, axes } = block;
  if (!cells.length) return el("p.empty", null, "There is nothing to compare.");
  const byPlace = new Map(cells.map((cell) => [`${cell.down} ${cell.across}`, cell]));
  const largest = Math.max(...cells.map(({ value }) => value));

  function heatCell(targets, cell) {
    if (!cell) return el("td.blank");
    const open = () => openCell(block, cell);
    const { plain, figures } = describeCell(block, cell);
    const label = `${targets.map(targetName).join(" → ")}: ${plain ? `${plain} ` : ""}${figures}`;
    const sign = cell.sure ? ((cell.lift ?? 2) > 1 ? "▲" : "▼") : "";
    return el(
      cell.sure ? "td.sure" : "td",
      { style: colour(cell, largest) },
      el(
        "button",
        { type: "button", tabindex: -1, onclick: open, "aria-label": label, ...tooltip(label) },
        sign && el("small", null, sign),
        el(
          cell.strong ? "u" : "span",
          null,
          cell.value ? percent(cell.value).replace(/^<?0\.\d/, "<1") : cell.sure ? "0%" : "·",
        ),
      ),
    );
  }

  const heading = (target, scope) =>
    el(
      "th",
      { scope, title: targetName(target) },
      el("span", null, targetLink(target)),
      target.size != null && el("small", null, integer(target.size)),
    );
  const table = el(
    across.length > (innerWidth < 700 ? MOST_HORIZONTAL_NAMES.narrow : MOST_HORIZONTAL_NAMES.wide)
      ? "table.heat.upright"
      : "table.heat",
    { style: `--columns: ${across.length}` },
    el(
      "thead",
      null,
      el(
        "tr",
        null,
        el("td.blank.axis", null, axes && `${axes[0]} ↓`),
        across.map((target) => heading(target, "col")),
      ),
    ),
    el(
      "tbody",
      null,
      down.map((row, y) =>
        el(
          "tr",
          null,
          heading(row, "row"),
          across.map((column, x) => heatCell([row, column], byPlace.get(`${y} ${x}`))),
        ),
      ),
    ),
  );
  moveByArrows(table);
  return [axes && el("p.axis.across", null, `${axes[1]} →`), el("div.scrolls", null, table)];
}
