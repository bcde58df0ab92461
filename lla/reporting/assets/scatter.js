// Authority against expertise. It is a canvas, as there may be many thousands of points.
import { CLASSES, allRows, classOf, ideas, rewards } from "./data.js";
import { button, el, fitted, showTip } from "./dom.js";
import { shortened } from "./format.js";
import { classMark } from "./cards.js";
import { openIdea } from "./explanation.js";
import { openIdeas } from "./reading.js";

const EDGE = 8;
const REACH = 12;
const CORNERS = [
  { name: "Specific, less shared", shared: false, specific: true },
  { name: "Shared and specific", shared: true, specific: true },
  { name: "Low on both", shared: false, specific: false },
  { name: "Shared, less specific", shared: true, specific: false },
];

function tracePoint(pen, kind, x, y, size) {
  pen.beginPath();
  if (kind === "emerging") {
    for (const [dx, dy] of [
      [0, -1.25],
      [1.15, 0.9],
      [-1.15, 0.9],
    ])
      pen.lineTo(x + dx * size, y + dy * size);
  } else if (kind === "anomalous") {
    for (const [dx, dy] of [
      [0, -1.25],
      [1.25, 0],
      [0, 1.25],
      [-1.25, 0],
    ])
      pen.lineTo(x + dx * size, y + dy * size);
  } else pen.arc(x, y, size, 0, 2 * Math.PI);
  pen.fill();
}

export function scatter() {
  const { authority, expertise } = rewards;
  const canvas = el("canvas", {
    role: "img",
    "aria-label": "Authority against expertise, a point for each idea",
  });
  let [side, shown] = [0, allRows];
  const xOf = (row) => EDGE + authority.of(row) * (side - 2 * EDGE);
  const yOf = (row) => side - EDGE - expertise.of(row) * (side - 2 * EDGE);

  function draw() {
    if (!side) return;
    const [pen, style] = [canvas.getContext("2d"), getComputedStyle(canvas)];
    const colours = Object.fromEntries(
      [...Object.keys(CLASSES), "none", "line"].map((name) => [
        name,
        style.getPropertyValue(`--${name}`),
      ]),
    );
    canvas.width = canvas.height = 2 * side;
    pen.scale(2, 2);
    pen.fillStyle = colours.line;
    pen.fillRect(side / 2, 0, 1, side);
    pen.fillRect(0, side / 2, side, 1);
    if (shown.length < allRows.length)
      for (const row of allRows) pen.fillRect(xOf(row) - 1, yOf(row) - 1, 2, 2);
    const size = shown.length > 5000 ? 1.2 : shown.length > 1000 ? 2 : 3.2;
    pen.globalAlpha = shown.length > 1000 ? 0.55 : 0.8;
    for (const row of shown) {
      pen.fillStyle = colours[classOf(row)];
      tracePoint(pen, classOf(row), xOf(row), yOf(row), size);
    }
  }

  function pointAt({ offsetX, offsetY }) {
    let [best, least] = [null, REACH];
    for (const row of shown) {
      const distance = Math.hypot(xOf(row) - offsetX, yOf(row) - offsetY);
      if (distance < least) [best, least] = [row, distance];
    }
    return best;
  }

  canvas.onpointermove = (event) => {
    const row = pointAt(event);
    canvas.style.cursor = row === null ? "" : "pointer";
    showTip(row === null ? null : shortened(ideas.text[row], 140), event);
  };
  canvas.onpointerleave = () => showTip(null);
  canvas.onclick = (event) => pointAt(event) !== null && openIdea(pointAt(event));

  const corners = CORNERS.map(({ name, shared, specific }) => {
    const test = (row) =>
      authority.of(row) >= 0.5 === shared && expertise.of(row) >= 0.5 === specific;
    return button(
      ".corner",
      () => openIdeas("Authority and expertise", name, { rows: shown, test }),
      name,
    );
  });
  const frame = fitted(el("div.frame", null, canvas), (width) => {
    side = width;
    draw();
  });
  const element = el(
    "figure.card.scatter",
    null,
    el("h3", null, "Authority against expertise"),
    el(
      "p.note",
      null,
      "Each point is an idea, placed by the share of ideas that it lies above. Choose a point or a corner to read.",
    ),
    el(
      "div.plot",
      null,
      el("span.y-axis", null, "Expertise: adds specific content →"),
      el(
        "div",
        null,
        el("div.corners", null, corners.slice(0, 2)),
        frame,
        el("div.corners", null, corners.slice(2)),
      ),
      el("span.x-axis", null, "Authority: says what others say too →"),
    ),
    el(
      "p.legend",
      null,
      Object.keys(CLASSES).map((name) => el("span", null, classMark(name), name)),
    ),
  );
  return {
    element,
    show(rows) {
      shown = rows;
      draw();
    },
  };
}
