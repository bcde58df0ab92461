// A matrix whose cells lead to their ideas.
import { el, own, tipped } from "./dom.js";
import { counted, formatted, percent, whole } from "./format.js";
import { openPanel } from "./panel.js";
import { chip, openIdeas } from "./reading.js";
import { choose } from "./selection.js";
import { openTargets, targetLink, targetName } from "./targets.js";
import { pairsIn, spelling } from "./words.js";

// Past this many columns their names stand upright.
const LEVEL_NAMES = innerWidth < 700 ? 4 : 12;
const SHARED_PAIRS = 80;

/** With a lift, colour says more or less than expected, and is pale unless that is sure. */
function colour({ value, lift, sure }, largest) {
  if (!value && !sure) return "background: #f8f7f3";
  const tint = (name, strength) =>
    `background: color-mix(in srgb, var(--${name}) ${Math.round(100 * strength)}%, #fff)`;
  const strength =
    lift === undefined
      ? 0.55 * (value / largest) ** 0.8
      : Math.min(Math.abs(Math.log2(lift ?? (value ? 8 : 1))) / 2.5, 1) *
          (sure ? 0.5 : lift > 1 ? 0.3 : 0.12) +
        (sure ? 0.15 : 0);
  return tint(lift !== undefined && (lift ?? 2) < 1 ? "less" : "more", strength || 0);
}

function describe(cell) {
  const { value, ideas, pairs, low, high, lift } = cell;
  return [
    percent(value),
    low != null && `95% interval ${percent(low)} to ${percent(high)}`,
    ideas != null && counted(ideas, "idea"),
    pairs != null && counted(pairs, "pair"),
    lift != null && `${formatted(lift, "times")} the usual share`,
  ]
    .filter(Boolean)
    .join(", ");
}

function openSharedPairs(targets, summary) {
  const sides = targets.map(({ facet, name }) => choose({ where: [[facet, name]] }));
  const [first, second] = sides.map(pairsIn);
  const shared = [...first]
    .filter(([key]) => second.has(key))
    .map(([key, uses]) => ({ run: key.split(",").map(Number), uses: uses + second.get(key) }))
    .sort((a, b) => b.uses - a.uses)
    .slice(0, SHARED_PAIRS);
  const rows = sides.flat().sort((a, b) => a - b);
  openPanel(
    "Word pairs in common",
    targets.map(targetName).join(" · "),
    summary,
    el("h3", null, "The commonest, without their small words"),
    el(
      "p.chips",
      null,
      shared.map(({ run, uses }) => {
        const words = run.map(spelling).join(" + ");
        return chip(
          () => openIdeas("Word pair", words, { rows, runs: [run] }),
          own(words),
          el("small", null, whole(uses)),
        );
      }),
    ),
  );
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

export function heatBlock({ down, across, cells, opens }) {
  if (!cells.length) return el("p.empty", null, "There is nothing to compare.");
  const byPlace = new Map(cells.map((cell) => [`${cell.down} ${cell.across}`, cell]));
  const largest = Math.max(...cells.map(({ value }) => value));

  function heatCell(targets, cell) {
    if (!cell) return el("td.blank");
    const summary = () => el("p.note", null, `${describe(cell)}.`);
    const open = () => (opens === "shared" ? openSharedPairs : openTargets)(targets, summary());
    const label = `${targets.map(targetName).join(" → ")}: ${describe(cell)}`;
    const sign = cell.sure ? ((cell.lift ?? 2) > 1 ? "▲" : "▼") : "";
    return el(
      cell.sure ? "td.sure" : "td",
      { style: colour(cell, largest) },
      el(
        "button",
        { type: "button", tabindex: -1, onclick: open, "aria-label": label, ...tipped(label) },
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
      target.size != null && el("small", null, whole(target.size)),
    );
  const table = el(
    across.length > LEVEL_NAMES ? "table.heat.upright" : "table.heat",
    { style: `--columns: ${across.length}` },
    el(
      "thead",
      null,
      el(
        "tr",
        null,
        el("td.blank"),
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
  return el("div.scrolls", null, table);
}
