// The charts of further results: time series, curves, quadrants and interval plots.
import { ideas as pageIdeas } from "lla/data.js";
import {
  asButton,
  bdi,
  button,
  el,
  paginate,
  responsive,
  setChildren,
  svg,
  textWidth,
  tooltip,
} from "lla/dom.js";
import {
  capitalise,
  decimal,
  formatted,
  integer,
  oneLine,
  percent,
  pluralise,
  truncate,
} from "lla/format.js";
import { countChip, openIdea, openPhrase, openTargets, targetLink, targetName } from "lla/panel.js";

// --- Scales, axes and lines.

/** Return the function that maps low…high onto start…end. */
const scale = (low, high, start, end) => (value) =>
  start + ((value - low) / (high - low || 1)) * (end - start);

/** Return about four round values between two ends. */
function ticks(low, high) {
  const rough = (high - low || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step - 1e-9);
  const count = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: count }, (_, at) => Number(((first + at) * step).toPrecision(10)));
}

/** Return a path through points, which breaks where a point is null. */
function linePath(points) {
  return points
    .map((point, at) =>
      point ? `${points[at - 1] ? "L" : "M"}${point.map((each) => each.toFixed(1))}` : "",
    )
    .join("");
}

function gridLines(values, y, left, right, format) {
  return values.map((value) => [
    svg(value === 0 ? "line.zero" : "line.grid", {
      x1: left,
      x2: right,
      y1: y(value),
      y2: y(value),
    }),
    svg("text.tick", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, format(value)),
  ]);
}

/** Return a chart that `draw(width)` fills, again whenever the width changes. */
function chart(label, height, draw) {
  const box = el("div.chart");
  return responsive(box, (width) =>
    setChildren(
      box,
      svg(
        "svg",
        { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": label },
        draw(width),
      ),
    ),
  );
}

// --- Time series: the volume, an index with its band, and a sparkline for each theme.

const LEFT = 46;
const TRENDS = { rising: "↗ rising", falling: "↘ falling", steady: "steady" };
const isProvisional = ({ thin, partial }) => thin || partial;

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
            ...asButton(`${period.name}: ${labelOf(period)}`, () =>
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
    integer,
    ({ ideas }) => pluralise(ideas, "idea"),
    (x, y, step) =>
      block.periods.map((period, at) =>
        svg(isProvisional(period) ? "rect.column.pale" : "rect.column", {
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
  const solid = periods.some((period) => !isProvisional(period));
  const ends = periods.flatMap((period) =>
    solid && isProvisional(period) ? [period.value] : [period.value, period.low, period.high],
  );
  const [low, high] = [Math.min(...ends, -0.05), Math.max(...ends, 0.05)];
  const signed = (value) => formatted(value, "signed");
  return timeChart(
    block,
    220,
    [low, high],
    signed,
    ({ value, ideas }) => `${signed(value)}, ${pluralise(ideas, "idea")}`,
    (x, y, step) => [
      periods.map((period, at) => {
        const [top, bottom] = [y(Math.min(period.high, high)), y(Math.max(period.low, low))];
        return (
          period.low !== null &&
          svg("rect.band", { x: x(at - 0.5), width: step, y: top, height: bottom - top })
        );
      }),
      svg("path.line", {
        d: linePath(periods.map(({ value }, at) => value !== null && [x(at), y(value)])),
      }),
      periods.map(
        (period, at) =>
          period.value !== null &&
          svg(isProvisional(period) ? "circle.dot.pale" : "circle.dot", {
            cx: x(at),
            cy: y(period.value),
            r: Math.min(3.5, step / 2),
          }),
      ),
    ],
  );
}

function sparkline(item, { facet, periods }) {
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
      svg("path.fit", { d: linePath(points(fit)) }),
      svg("path.line", { d: linePath(points(shares)) }),
      points(shares).map(
        (point, at) =>
          point && [
            step > 5 &&
              svg(isProvisional(periods[at]) ? "circle.dot.pale" : "circle.dot", {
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
              ...tooltip(
                `${periods[at].name}: ${percent(shares[at])} of ${pluralise(periods[at].ideas, "idea")}`,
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
  return [list, paginate(block.items, list, (item) => sparkline(item, block), 12, 48)];
}

// --- Charts with two axes: curves, such as gains, and the quadrants of events.

const MARGIN = { left: 56, right: 14, top: 10, bottom: 42 };
const CURVE_HEIGHT = 340;
const QUADRANT_HEIGHT = 420;
const QUADRANTS = {
  driver: "brings others with it",
  relay: "brings others, and comes with them",
  dependent: "comes with others",
  autonomous: "mostly stands alone",
};

function cartesianAxes(width, height, [left, right], [bottom, top], names, format) {
  const x = scale(left, right, MARGIN.left, width - MARGIN.right);
  const y = scale(bottom, top, height - MARGIN.bottom, MARGIN.top);
  const axes = [
    gridLines(ticks(bottom, top), y, x(left), x(right), format),
    ticks(left, right).map((value) =>
      svg("text.tick", { x: x(value), y: y(bottom) + 16, "text-anchor": "middle" }, format(value)),
    ),
    svg("text.axis-name", { x: x((left + right) / 2), y: height - 4 }, names[0]),
    svg(
      "text.axis-name",
      { transform: `translate(11,${y((bottom + top) / 2)}) rotate(-90)` },
      names[1],
    ),
  ];
  return { x, y, axes };
}

/** The first `shown` lines are always drawn, and the reader may add one of the others. */
export function curvesBlock({ title, lines, shown, x: xName, y: yName, shares }) {
  const [box, legend] = [el("div"), el("p.legend")];
  const format = shares ? percent : decimal;
  const highest = (axis) => Math.max(...lines[0].points.map((point) => point[axis]), 1);

  function draw(added) {
    const drawn = [...lines.slice(0, shown), ...(added ? [added] : [])];
    setChildren(
      box,
      chart(title, CURVE_HEIGHT, (width) => {
        const { x, y, axes } = cartesianAxes(
          width,
          CURVE_HEIGHT,
          [0, highest(0)],
          [0, highest(1)],
          [xName, yName],
          format,
        );
        const step = (x(highest(0)) - x(0)) / lines[0].points.length;
        const reading = (at) =>
          drawn.map(({ name, points }) => `${name} ${format(points[at][1])}`).join(", ");
        return [
          axes,
          shares &&
            svg("path.line.chance", {
              d: linePath([
                [x(0), y(0)],
                [x(1), y(1)],
              ]),
            }),
          drawn
            .map(({ points }, at) =>
              svg(`path.line.series-${at}`, { d: linePath(points.map(([a, b]) => [x(a), y(b)])) }),
            )
            .reverse(),
          lines[0].points.map(([a], at) =>
            svg("rect.strip.still", {
              x: x(a) - step / 2,
              y: MARGIN.top,
              width: step,
              height: y(0) - MARGIN.top,
              ...tooltip(`At ${format(a)}: ${reading(at)}`),
            }),
          ),
        ];
      }),
    );
    const key = (kind, name) =>
      el(
        "span",
        null,
        svg("svg.key", { viewBox: "0 0 26 8" }, svg(`path.line.${kind}`, { d: "M0,4H26" })),
        bdi(name),
      );
    setChildren(
      legend,
      drawn.map(({ name }, at) => key(`series-${at}`, name)),
      shares && key("chance", "chance"),
    );
  }

  draw();
  const others = lines
    .slice(shown)
    .map(({ name }, at) => el("option", { value: shown + at }, name));
  const onchange = ({ target }) => draw(lines[target.value]);
  return [
    box,
    el(
      "div.chart-foot",
      null,
      legend,
      others.length > 0 &&
        el(
          "select",
          { "aria-label": "Add a score to the chart", onchange },
          el("option", { value: "" }, "Add a score…"),
          others,
        ),
    ),
  ];
}

/** Put each label beside its point, where it covers no other. Some may find no place. */
function pointLabels(points, width) {
  const floor = QUADRANT_HEIGHT - MARGIN.bottom;
  const taken = [
    ...points.map(({ x, y }) => [x - 6, y - 6, x + 6, y + 6]),
    // The corners' names lie along the top and the bottom.
    [0, -Infinity, width, MARGIN.top + 14],
    [0, floor - 18, width, Infinity],
  ];
  return points.map(({ x, y, name }) => {
    const text = truncate(name, 28);
    const long = textWidth(text, 12);
    const places = [0, -16, 16, -32, 32].flatMap((dy) =>
      [x + 8, x - 8 - long].map((left) => [left, y + dy - 8, left + long, y + dy + 8]),
    );
    const box = places.find(
      ([l, t, r, b]) =>
        l > MARGIN.left &&
        r < width &&
        !taken.some((other) => l < other[2] && r > other[0] && t < other[3] && b > other[1]),
    );
    if (!box) return null;
    taken.push(box);
    const after = box[0] > x;
    const [start, middle] = [after ? box[0] : box[2], box[1] + 8];
    return [
      Math.abs(middle - y) > 1 && svg("path.line.chance", { d: `M${x},${y}L${start},${middle}` }),
      svg(
        "text.point-name",
        { x: start, y: middle + 4, "text-anchor": after ? "start" : "end" },
        text,
      ),
    ];
  });
}

export function quadrantsBlock({ title, items, cuts }) {
  if (!items.some(({ x, y }) => x || y))
    return el("p.empty", null, "No event comes up with another more than chance explains.");
  const [right, top] = ["x", "y"].map(
    (axis) => 1.12 * Math.max(...items.map((item) => item[axis])),
  );
  const plot = chart(title, QUADRANT_HEIGHT, (width) => {
    const { x, y, axes } = cartesianAxes(
      width,
      QUADRANT_HEIGHT,
      [-0.03 * right, right],
      [-0.12 * top, top],
      ["Dependence", "Influence"],
      String,
    );
    const points = items.map((item) => ({ name: item.name, x: x(item.x), y: y(item.y) }));
    const corner = (name, a, b, anchor) =>
      svg("text.corner-name", { x: a, y: b, "text-anchor": anchor }, name);
    const [cutX, cutY] = [x(cuts[0]), y(cuts[1])];
    return [
      axes,
      svg("path.line.chance", {
        d: `M${cutX},${y(top)}V${y(-0.12 * top)}M${MARGIN.left},${cutY}H${x(right)}`,
      }),
      corner("Drivers", MARGIN.left + 4, y(top) + 10, "start"),
      corner("Relays", x(right), y(top) + 10, "end"),
      corner("Autonomous", MARGIN.left + 4, y(-0.1 * top), "start"),
      corner("Dependent", x(right), y(-0.1 * top), "end"),
      pointLabels(points, width),
      items.map((item, at) =>
        svg("circle.point", {
          cx: points[at].x,
          cy: points[at].y,
          r: 5.5,
          ...asButton(`${item.name}: ${item.quadrant}`, () => openTargets([item])),
        }),
      ),
    ];
  });
  const lists = Object.entries(QUADRANTS).map(([name, meaning]) => {
    const members = items.filter(({ quadrant }) => quadrant === name);
    return (
      members.length > 0 && [
        el("h4", null, capitalise(name), " ", el("span.quiet", null, meaning)),
        el(
          "p.chips",
          null,
          members.map((item) => el("span.chip", null, targetLink(item))),
        ),
      ]
    );
  });
  return el("div.quadrants", null, plot, el("div", null, lists));
}

// --- Lists with a figure for each entry: estimates with their intervals, and phrases.

const FIRST_RANGES = 24;

export function rangesBlock({ items: all, rows, format, baseline, parts, level = 95 }) {
  const items = all.map((item, at) => ({ ...item, row: rows?.[at] })).filter((i) => i.row !== null);
  if (!items.length) return el("p.empty", null, "There is nothing to show.");
  const ends = [
    baseline,
    ...items.flatMap(({ value, low, high }) => [value, low ?? value, high ?? value]),
  ];
  const [least, most] = [Math.min(...ends), Math.max(...ends)];
  const at = (value) => 2 + (96 * (value - least)) / (most - least || 1);
  const shown = (value) => formatted(value, format);

  function range(item) {
    const { value, low, high } = item;
    const sure = item.sure ?? (low !== null && (low > baseline || high < baseline));
    const side = !sure ? "unsure" : value > baseline ? "above" : "below";
    const label =
      shown(value) + (low === null ? "" : `, ${level}% interval ${shown(low)} to ${shown(high)}`);
    const name = rows
      ? button(".text-link", () => openIdea(item.row), bdi(oneLine(pageIdeas.text[item.row])))
      : targetLink(item);
    return el(
      "li.range",
      null,
      el("span.name", null, name),
      el(
        `span.gauge.${side}`,
        { role: "img", "aria-label": label, ...tooltip(label) },
        el("span.baseline", { style: `left: ${at(baseline)}%` }),
        low !== null &&
          el("span.interval", { style: `left: ${at(low)}%; width: ${at(high) - at(low)}%` }),
        el("span.estimate", { style: `left: ${at(value)}%` }),
      ),
      el("span.number", null, shown(value)),
      parts &&
        el(
          "span.parts",
          null,
          parts.values.map((name, place) => {
            const open = () => openTargets([item, { facet: parts.facet, name }]);
            const count = item.parts[place];
            return count
              ? button(`.part.opens.${name}`, open, `${integer(count)} ${name}`)
              : el("span");
          }),
        ),
    );
  }

  const list = el(parts ? "ol.ranges.with-parts" : "ol.ranges", {
    style: `--parts: ${parts?.values.length ?? 0}`,
  });
  const more = paginate(items, list, range, FIRST_RANGES, 60);
  list.prepend(
    el(
      "li.range.scale",
      { "aria-hidden": "true" },
      el("span.name"),
      el("span.gauge", null, el("small", { style: `left: ${at(baseline)}%` }, shown(baseline))),
    ),
  );
  return [list, more];
}

export function phrasesBlock({ items }) {
  if (!items.length) return el("p.empty", null, "None stands out.");
  return el(
    "dl.phrases",
    null,
    items.map((item) => {
      const where = item.facet ? [[item.facet, item.name]] : [];
      return [
        el("dt", null, item.facet ? targetLink(item) : capitalise(item.name)),
        el(
          "dd.chips",
          null,
          item.phrases.map(([phrase, ideas]) =>
            countChip(() => openPhrase(phrase, { where }), phrase, ideas),
          ),
        ),
      ];
    }),
  );
}
