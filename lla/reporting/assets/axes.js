// Scales, axes and lines, for every chart that has them.
import { el, fitted, refill, svg } from "./dom.js";

/** Return the function that maps low…high onto start…end. */
export const scale = (low, high, start, end) => (value) =>
  start + ((value - low) / (high - low || 1)) * (end - start);

/** Return about four round values between two ends. */
export function ticks(low, high) {
  const rough = (high - low || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step - 1e-9);
  const count = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: count }, (_, at) => Number(((first + at) * step).toPrecision(10)));
}

/** Return a path through points, which breaks where a point is null. */
export function through(points) {
  return points
    .map((point, at) =>
      point ? `${points[at - 1] ? "L" : "M"}${point.map((each) => each.toFixed(1))}` : "",
    )
    .join("");
}

export function gridLines(values, y, left, right, format) {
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
export function chart(label, height, draw) {
  const box = el("div.chart");
  return fitted(box, (width) =>
    refill(
      box,
      svg(
        "svg",
        { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": label },
        draw(width),
      ),
    ),
  );
}
