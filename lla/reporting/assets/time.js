// Charts of time: the volume, a small line for each theme, and an index with its band.
import { el, paged, pressable, svg, tipped } from "./dom.js";
import { counted, formatted, percent, whole } from "./format.js";
import { chart, gridLines, scale, through, ticks } from "./axes.js";
import { openTargets, targetLink, targetName } from "./targets.js";

const LEFT = 46;
const TRENDS = { rising: "▲ rising", falling: "▼ falling", steady: "steady" };
const isPale = ({ thin, partial }) => thin || partial;

/** Name as many periods as fit. */
function periodNames(periods, x, y, room) {
  const every = Math.ceil((periods.length * (7.5 * periods[0].name.length + 16)) / room);
  const fits = (at) => at % every === Math.floor(every / 2) % periods.length;
  return periods.map(
    ({ name }, at) => fits(at) && svg("text.tick", { x: x(at), y, "text-anchor": "middle" }, name),
  );
}

/** Draw the frame of a wide chart. Each period is a strip that opens its ideas. */
function timeChart({ title, facet, periods }, height, [low, high], format, labelOf, marks) {
  return chart(title, height, (width) => {
    const x = scale(-0.5, periods.length - 0.5, LEFT, width - 4);
    const y = scale(low, high, height - 24, 8);
    const step = x(1) - x(0);
    return [
      gridLines(ticks(low, high), y, LEFT, width - 4, format),
      periodNames(periods, x, height - 6, width - LEFT),
      marks(x, y, step),
      periods.map(
        (period, at) =>
          period.ideas > 0 &&
          svg("rect.strip", {
            x: x(at - 0.5),
            y: 0,
            width: step,
            height: height - 24,
            ...pressable(`${period.name}: ${labelOf(period)}`, () =>
              openTargets([{ facet, name: period.name }]),
            ),
          }),
      ),
    ];
  });
}

export function volumeBlock(block) {
  const most = Math.max(...block.periods.map(({ ideas }) => ideas), 5);
  return timeChart(
    block,
    150,
    [0, most],
    whole,
    ({ ideas }) => counted(ideas, "idea"),
    (x, y, step) =>
      block.periods.map((period, at) =>
        svg(isPale(period) ? "rect.column.pale" : "rect.column", {
          x: x(at) - 0.36 * step,
          width: 0.72 * step,
          y: y(period.ideas),
          height: y(0) - y(period.ideas),
        }),
      ),
  );
}

export function indexBlock(block) {
  const { periods } = block;
  const solid = periods.some((period) => !isPale(period));
  const ends = periods.flatMap((period) =>
    solid && isPale(period) ? [period.value] : [period.value, period.low, period.high],
  );
  const [low, high] = [Math.min(...ends, -0.05), Math.max(...ends, 0.05)];
  const signed = (value) => formatted(value, "signed");
  return timeChart(
    block,
    220,
    [low, high],
    signed,
    ({ value, ideas }) => `${signed(value)}, ${counted(ideas, "idea")}`,
    (x, y, step) => [
      periods.map((period, at) => {
        const [top, bottom] = [y(Math.min(period.high, high)), y(Math.max(period.low, low))];
        return (
          period.low !== null &&
          svg("rect.band", { x: x(at - 0.5), width: step, y: top, height: bottom - top })
        );
      }),
      svg("path.line", {
        d: through(periods.map(({ value }, at) => value !== null && [x(at), y(value)])),
      }),
      periods.map(
        (period, at) =>
          period.value !== null &&
          svg(isPale(period) ? "circle.dot.pale" : "circle.dot", {
            cx: x(at),
            cy: y(period.value),
            r: Math.min(3.5, step / 2),
          }),
      ),
    ],
  );
}

function spark(item, { facet, periods }) {
  const { shares, fit, trend } = item;
  // A share of a handful of ideas may be 100%, and must not flatten the rest.
  const solid = shares.filter((_, at) => !periods[at].thin);
  const most = Math.max(...(solid.length > shares.length / 2 ? solid : shares), 0.01);
  const plot = chart(`Share of ${targetName(item)} by ${facet}`, 84, (width) => {
    const [x, y] = [scale(0, shares.length - 1, 4, width - 4), scale(0, most, 66, 14)];
    const points = (values) =>
      values.map((value, at) => value !== null && [x(at), Math.max(y(value), 3)]);
    const step = width / shares.length;
    return [
      svg("line.grid", { x1: 0, x2: width, y1: 14, y2: 14 }),
      svg("line.zero", { x1: 0, x2: width, y1: 66, y2: 66 }),
      svg("text.tick", { x: 0, y: 10 }, percent(most)),
      svg("text.tick", { x: 0, y: 80 }, periods[0].name),
      svg("text.tick", { x: width, y: 80, "text-anchor": "end" }, periods.at(-1).name),
      svg("path.fit", { d: through(points(fit)) }),
      svg("path.line", { d: through(points(shares)) }),
      points(shares).map(
        (point, at) =>
          point && [
            step > 5 &&
              svg(isPale(periods[at]) ? "circle.dot.pale" : "circle.dot", {
                cx: point[0],
                cy: point[1],
                r: 2.2,
              }),
            svg("rect.strip", {
              x: point[0] - step / 2,
              y: 0,
              width: step,
              height: 68,
              onclick: () => openTargets([item, { facet, name: periods[at].name }]),
              ...tipped(
                `${periods[at].name}: ${percent(shares[at])} of ${counted(periods[at].ideas, "idea")}`,
              ),
            }),
          ],
      ),
    ];
  });
  const change =
    trend !== "steady" &&
    ` ${formatted(item.early_share, "fine")} → ${formatted(item.late_share, "fine")}`;
  return el(
    `li.spark.${trend}`,
    null,
    el("p.name", null, targetLink(item)),
    el("p.trend", null, TRENDS[trend], change),
    plot,
  );
}

export function sparksBlock(block) {
  if (!block.items.length) return el("p.empty", null, "There is nothing to follow.");
  const list = el("ol.sparks");
  return [list, paged(block.items, list, (item) => spark(item, block), 12, 48)];
}
