// Zoom and pan by mouse, touch and keyboard.
import { clamp } from "./dom.js";

const MOST_ZOOM = 8;
const KEY_STEP = 60;
const DRAG_FROM = 5;

/** Return a view whose `scale`, `x` and `y` follow the user. `onchange` runs after each move. */
export function zoomable(surface, onchange) {
  const view = { scale: 1, x: 0, y: 0 };
  const size = () => surface.getBoundingClientRect();

  view.set = (scale, x, y) => {
    const { width, height } = size();
    const slack = scale > 1 ? 0.5 : 0.25;
    view.scale = scale;
    view.x = clamp(x, width * (1 - scale - slack), width * slack);
    view.y = clamp(y, height * (1 - scale - slack), height * slack);
    surface.classList.toggle("zoomed", scale > 1);
    onchange();
  };
  /** The middle of the part that is on the screen. */
  const middle = () => {
    const { width, top, bottom } = size();
    return [width / 2, (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2 - top];
  };
  view.zoom = (factor, [x, y] = middle()) => {
    const scale = clamp(view.scale * factor, 1, MOST_ZOOM);
    const grown = scale / view.scale;
    if (scale === 1) view.set(1, 0, 0);
    else view.set(scale, x - (x - view.x) * grown, y - (y - view.y) * grown);
  };
  view.centre = (point, scale) => {
    const [x, y] = middle();
    view.set(scale, x - point.x * scale, y - point.y * scale);
  };
  const pan = (dx, dy) => view.set(view.scale, view.x + dx, view.y + dy);
  const inside = ({ clientX, clientY }) => [clientX - size().left, clientY - size().top];

  // The wheel scrolls the page, until the reader has taken hold of the network.
  surface.addEventListener(
    "wheel",
    (event) => {
      const held = event.ctrlKey || event.metaKey || surface.contains(document.activeElement);
      if (!held || (view.scale === 1 && event.deltaY > 0 && !event.ctrlKey)) return;
      event.preventDefault();
      view.zoom(Math.exp(-clamp(event.deltaY, -60, 60) / 200), inside(event));
    },
    { passive: false },
  );

  const pointers = new Map();
  let travelled = 0;
  surface.addEventListener("pointerdown", (event) => {
    pointers.set(event.pointerId, inside(event));
    travelled = 0;
  });
  surface.addEventListener("pointermove", (event) => {
    const [before, now] = [pointers.get(event.pointerId), inside(event)];
    if (!before) return;
    pointers.set(event.pointerId, now);
    travelled += Math.hypot(now[0] - before[0], now[1] - before[1]);
    if (travelled < DRAG_FROM) return;
    surface.setPointerCapture(event.pointerId);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    const apart = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
    if (other) view.zoom(apart(now) / apart(before), other);
    else if (view.scale > 1 || event.pointerType !== "touch")
      pan(now[0] - before[0], now[1] - before[1]);
  });
  for (const name of ["pointerup", "pointercancel", "pointerleave"]) {
    surface.addEventListener(name, (event) => pointers.delete(event.pointerId));
  }

  const keys = {
    "+": () => view.zoom(1.5),
    "=": () => view.zoom(1.5),
    "-": () => view.zoom(1 / 1.5),
    0: () => view.zoom(0),
    ArrowLeft: () => pan(KEY_STEP, 0),
    ArrowRight: () => pan(-KEY_STEP, 0),
    ArrowUp: () => pan(0, KEY_STEP),
    ArrowDown: () => pan(0, -KEY_STEP),
  };
  surface.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  return view;
}
