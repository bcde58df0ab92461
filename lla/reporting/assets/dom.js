// Making elements. Text only ever becomes text nodes, so no markup in it can act.

const SVG = "http://www.w3.org/2000/svg";
// The pixels between the margins of an A4 sheet.
const PAPER_WIDTH = 688;

function populate(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined && value !== false) {
      element.setAttribute(name, value === true ? "" : value);
    }
  }
  element.append(...flatten(children));
  return element;
}

const isPresent = (child) => child !== null && child !== undefined && child !== false;
const flatten = (children) => children.flat(Infinity).filter(isPresent);

/** Replace an element's children. Nested lists are flattened, and null and false are left out. */
export function setChildren(element, ...children) {
  element.replaceChildren(...flatten(children));
  return element;
}

/** Make an HTML element from a name with classes, such as "p.note". */
export function el(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = populate(document.createElement(tag), attributes, children);
  element.classList.add(...classes);
  return element;
}

export function svg(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = populate(document.createElementNS(SVG, tag), attributes, children);
  element.classList.add(...classes);
  // Chromium makes a tab stop of any mark that listens for focus, as a tooltip does.
  if (attributes?.onfocus && !element.hasAttribute("tabindex")) element.tabIndex = -1;
  return element;
}

export function button(classes, onclick, ...children) {
  return el(`button${classes}`, { type: "button", onclick }, ...children);
}

/** A user's text inside a sentence of ours, which keeps its own direction. */
export const bdi = (text) => el("bdi", null, text);

export function showTooltip(text, event) {
  const tip = document.getElementById("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  const box = event.target.getBoundingClientRect();
  const [x, y] = [event.clientX ?? box.left + box.width / 2, event.clientY ?? box.top];
  const above = y - tip.offsetHeight - 12;
  tip.style.left = `${clamp(x - tip.offsetWidth / 2, 8, innerWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${above > 60 ? above : y + 20}px`;
}

/** Attributes that give a mark of a chart a tooltip. A function gives its text when first shown. */
export function tooltip(text) {
  const show = (event) => showTooltip((text = typeof text === "function" ? text() : text), event);
  const hide = () => showTooltip(null);
  return { onpointermove: show, onpointerleave: hide, onfocus: show, onblur: hide };
}

/** Attributes that make a mark of a chart a button, for mouse and keyboard. */
export function asButton(label, act) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    act();
  };
  const names = { role: "button", tabindex: 0, "aria-label": label };
  return { ...names, onclick: act, onkeydown, ...tooltip(label) };
}

/** Draw into a box now that it has a width, and again whenever the width changes. */
export function responsive(box, draw) {
  let drawn = 0;
  const redraw = () => {
    const width = box.clientWidth;
    if (width && width !== drawn) draw((drawn = width));
  };
  queueMicrotask(redraw);
  // Shrinking a wide drawing to the paper would shrink its words too.
  addEventListener("beforeprint", () => drawn && draw((drawn = PAPER_WIDTH)));
  addEventListener("afterprint", redraw);
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(box);
  return box;
}

/** Show the first items in a list, and a button for more. */
export function paginate(items, list, make, first, step = first) {
  let shown = 0;
  const extend = (count) => {
    const made = items.slice(shown, shown + count).map((item, at) => make(item, shown + at));
    list.append(...made);
    shown += made.length;
    more.hidden = shown === items.length;
    more.textContent = `Show ${Math.min(step, items.length - shown)} more`;
    more.dataset.rest = `… and ${items.length - shown} more on the screen`;
    return made;
  };
  const more = button(".more", () => extend(step)[0].querySelector("button")?.focus());
  // A button for only a few more would take as much room as they do.
  extend(items.length <= 1.34 * first ? items.length : first);
  return more;
}

let ruler;

/** Return the width of a label in the page's typeface. */
export function textWidth(text, size, weight = 400) {
  ruler ??= {
    context: document.createElement("canvas").getContext("2d"),
    typeface: getComputedStyle(document.body).fontFamily,
  };
  ruler.context.font = `${weight} ${size}px ${ruler.typeface}`;
  return ruler.context.measureText(text).width;
}

export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
