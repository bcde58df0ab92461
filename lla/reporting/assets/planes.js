// Charts with two axes: curves, such as gains, and the quadrants of events.
import { el, own, pressable, refill, svg, tipped } from "./dom.js";
import { capital, decimal, percent, shortened } from "./format.js";
import { chart, gridLines, scale, through, ticks } from "./axes.js";
import { openTargets, targetLink } from "./targets.js";

const MARGIN = { left: 56, right: 14, top: 10, bottom: 42 };
const CURVE_HEIGHT = 340;
const QUADRANT_HEIGHT = 420;
const QUADRANTS = {
  driver: "brings others with it",
  relay: "brings others, and comes with them",
  dependent: "comes with others",
  autonomous: "mostly stands alone",
};

function plane(width, height, [left, right], [bottom, top], names, format) {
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
    refill(
      box,
      chart(title, CURVE_HEIGHT, (width) => {
        const { x, y, axes } = plane(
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
              d: through([
                [x(0), y(0)],
                [x(1), y(1)],
              ]),
            }),
          drawn
            .map(({ points }, at) =>
              svg(`path.line.series-${at}`, { d: through(points.map(([a, b]) => [x(a), y(b)])) }),
            )
            .reverse(),
          lines[0].points.map(([a], at) =>
            svg("rect.strip.still", {
              x: x(a) - step / 2,
              y: MARGIN.top,
              width: step,
              height: y(0) - MARGIN.top,
              ...tipped(`At ${format(a)}: ${reading(at)}`),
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
        own(name),
      );
    refill(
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
  const taken = points.map(({ x, y }) => [x - 5, y - 5, x + 5, y + 5]);
  return points.map(({ x, y, name }) => {
    const text = shortened(name, 28);
    const long = 6.6 * text.length;
    const places = [0, -12, 12, -24, 24].flatMap((dy) =>
      [x + 8, x - 8 - long].map((left) => [left, y + dy - 6, left + long, y + dy + 6]),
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
    const [start, middle] = [after ? box[0] : box[2], box[1] + 6];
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
    const { x, y, axes } = plane(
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
          ...pressable(`${item.name}: ${item.quadrant}`, () => openTargets([item])),
        }),
      ),
    ];
  });
  const lists = Object.entries(QUADRANTS).map(([name, meaning]) => {
    const members = items.filter(({ quadrant }) => quadrant === name);
    return (
      members.length > 0 && [
        el("h4", null, capital(name), " ", el("span.quiet", null, meaning)),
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
