// The network: words as nodes, pairs as links, themes as coloured islands.
import { data, themes } from "./data.js";
import { button, el, fitted, own, pressable, refill, svg, tipped } from "./dom.js";
import { counted, shortened, whole } from "./format.js";
import { layOut } from "./layout.js";
import { chip, openLink, openTheme, openWord } from "./reading.js";
import { folded, spelling, wordFor } from "./words.js";
import { zoomable } from "./zoom.js";

// Paul Tol's muted and bright colours, which stay apart for colour-blind readers.
const COLOURS = ["#4477aa", "#cc6677", "#117733", "#c99700", "#882255", "#2a9d8f", "#332288", "#d55e00", "#8a8a24", "#aa4499"];
const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, size, weight = 400) {
  ruler.font = `${weight} ${size}px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

function readNetwork() {
  const nodes = data.nodes.map(([word, theme, ideas]) => ({ word, theme, ideas, links: [] }));
  const islands = themes
    .map((theme) => ({ theme, nodes: nodes.filter((node) => node.theme === theme.theme) }))
    .filter((island) => island.nodes.length);
  const most = Math.max(...nodes.map(({ ideas }) => ideas));
  for (const island of islands) {
    island.nodes.forEach((node, place) => {
      const weight = Math.sqrt(node.ideas / most);
      const [label, font] = [shortened(spelling(node.word), 26), 11 + Math.round(3 * weight)];
      Object.assign(node, { island, place, label, font, radius: 2.2 + 6 * weight, width: textWidth(label, font) });
    });
  }
  const links = data.links.map((record) => {
    const [from, to] = [nodes[record[0]], nodes[record[1]]];
    const link = { from, to, record, ideas: record[3], inner: from.island === to.island };
    from.links.push(link);
    to.links.push(link);
    return link;
  });
  return { islands, nodes: nodes.sort((a, b) => a.place - b.place), links };
}

function drawLink(link, heaviest) {
  const { from, to, record, inner, ideas } = link;
  const bend = inner ? 0 : 0.12;
  const control = [(from.x + to.x) / 2 + (to.y - from.y) * bend, (from.y + to.y) / 2 - (to.x - from.x) * bend];
  const d = `M${from.x},${from.y}Q${control} ${to.x},${to.y}`;
  return (link.mark = svg(`g.link.${inner ? "inner" : "outer"}`,
    { color: inner && from.island.colour, onclick: () => openLink(record), ...tipped(`${record[2]}: ${counted(ideas, "idea")}`) },
    svg("path.reach", { d }),
    svg("path", { d, "stroke-width": 0.7 + 3 * Math.sqrt(ideas / heaviest) * (inner ? 1 : 0.6) })));
}

/** Place the nodes, and label as many as fit: the lit ones first, then each theme's leading ones. */
function placeLabels({ islands, nodes, links }, view, lit, width, height) {
  const taken = [];
  const at = ({ x, y }) => [x * view.scale + view.x, y * view.scale + view.y];
  const free = (box) => !taken.some(([l, t, r, b]) => box[0] < r && box[2] > l && box[1] < b && box[3] > t);
  for (const island of islands) {
    const [x, y] = at({ x: island.x, y: island.y - island.ry });
    const { label } = island.theme;
    const fits = Math.floor((label.length * (island.room * view.scale - 14)) / island.titleWidth);
    island.title.textContent = shortened(label, Math.max(fits, 4));
    island.title.setAttribute("transform", `translate(${x},${y - 6})`);
    taken.push([x - island.rx * view.scale, y - 20, x + island.rx * view.scale, y - 1]);
  }
  const grown = Math.min(Math.sqrt(view.scale), 1.5);
  for (const node of [...lit, ...nodes.filter((each) => !lit.has(each))]) {
    const [x, y] = at(node);
    const [half, radius] = [(node.width * grown) / 2 + 2, node.radius * grown];
    const tall = node.font * grown + 1;
    const below = [x - half, y + radius, x + half, y + radius + tall];
    const above = [x - half, y - radius - tall, x + half, y - radius];
    const seen = x > -half && x < width + half && y > -30 && y < height + 30;
    const dot = [x - radius, y - radius, x + radius, y + radius];
    const due = lit.has(node) || node.place < node.island.leading * view.scale ** 1.6;
    const box = seen && due && [below, above].find(free);
    if (box) taken.push(box, dot);
    node.mark.setAttribute("transform", `translate(${x},${y}) scale(${grown})`);
    node.mark.classList.toggle("unlabelled", !box);
    node.labelled = Boolean(box);
    node.text.setAttribute("y", box === above ? -node.radius - 3 : node.radius + node.font * 0.85);
  }
  for (const { mark, from, to } of links) mark.classList.toggle("minor", !from.labelled || !to.labelled);
}

export function networkView() {
  const network = readNetwork();
  const { islands, nodes, links } = network;
  if (!nodes.length) return el("p.empty", null, "These ideas have too few word pairs to form a network.");
  const [world, labels] = [svg("g.world"), svg("g")];
  const surface = svg("svg.network",
    { tabindex: 0, role: "group", "aria-label": "The word network. Plus and minus zoom, and the arrows pan." }, world, labels);
  let [width, height, found] = [0, 0, []];
  let lit = new Set();
  const view = zoomable(surface, () => {
    world.setAttribute("transform", `translate(${view.x},${view.y}) scale(${view.scale})`);
    placeLabels(network, view, lit, width, height);
  });

  function light(chosen) {
    const ties = new Set(chosen.flatMap((node) => node.links));
    lit = new Set([...chosen, ...[...ties].flatMap(({ from, to }) => [from, to])]);
    surface.classList.toggle("picking", chosen.length > 0);
    for (const node of nodes) node.mark.classList.toggle("lit", lit.has(node));
    for (const node of nodes) node.mark.classList.toggle("chosen", chosen.includes(node));
    for (const link of links) link.mark.classList.toggle("lit", ties.has(link));
    placeLabels(network, view, lit, width, height);
  }

  function drawNode(node) {
    node.text = svg("text", { "font-size": node.font }, node.label);
    const label = `${spelling(node.word)}: ${counted(node.ideas, "idea")}`;
    node.mark = svg("g.node", { color: node.island.colour, onclick: () => openWord(node.word), ...tipped(label) },
      svg("circle", { r: node.radius }), node.text);
    node.mark.addEventListener("mouseenter", () => light([node]));
    node.mark.addEventListener("mouseleave", () => light(found));
    return node.mark;
  }

  function draw(room) {
    [width, height] = [room, layOut(islands, links, room, Math.min(Math.max(0.8 * innerHeight, 520), 760))];
    surface.setAttribute("viewBox", `0 0 ${width} ${height}`);
    // In reading order, so that neighbours differ in colour and the tab key runs along the rows.
    const ordered = [...islands].sort((a, b) => a.y - b.y || a.x - b.x);
    ordered.forEach((island, at) => {
      const { theme } = island;
      island.colour = COLOURS[at % COLOURS.length];
      island.titleWidth = textWidth(theme.label, 12.5, 650);
      const press = pressable(`${theme.label}: ${counted(theme.ideas, "idea")}`, () => openTheme(theme));
      island.title = svg("text.island-title", { color: island.colour, ...press });
    });
    const heaviest = Math.max(...links.map(({ ideas }) => ideas));
    refill(world,
      islands.map(({ x, y, rx, ry, colour }) =>
        svg("rect.island", { x: x - rx, y: y - ry, width: 2 * rx, height: 2 * ry, rx: 0.8 * ry, color: colour })),
      [false, true].map((inner) => links.filter((link) => link.inner === inner).map((link) => drawLink(link, heaviest))));
    refill(labels, [...nodes].reverse().map(drawNode), ordered.map(({ title }) => title));
    view.set(1, 0, 0);
  }

  const matches = el("p.chips.matches", { role: "status" });
  function find({ target }) {
    const [text, word] = [folded(target.value.trim()), wordFor(target.value.trim())];
    found = text ? nodes.filter((node) => node.word === word || folded(spelling(node.word)).startsWith(text)) : [];
    found.sort((a, b) => (b.word === word) - (a.word === word));
    const words = [...new Set([word, ...found.map((node) => node.word)])].filter((each) => each !== undefined);
    refill(matches, words.slice(0, 6).map((each) => chip(() => openWord(each), own(spelling(each)))),
      text && !found.length ? el("span.quiet", null, "Not among the words drawn.") : null);
    light(found);
    if (found.length) view.centre(found[0], 2);
    else view.zoom(0);
  }

  const tool = (text, label, factor) => el("button.quiet-button", { type: "button", "aria-label": label, onclick: () => view.zoom(factor) }, text);
  const part = islands.length < themes.length ? `${whole(islands.length)} of the ${whole(themes.length)} themes` : "each theme";
  return [
    el("p.note", null, `The leading words of ${part}. A line joins two words that people wrote together: the thicker, the more often. Zoom in for more labels, and choose a theme, word or line to read its ideas.`),
    el("div.card.map", null,
      el("div.map-tools", null,
        el("input", {
          id: "find-word", type: "text", dir: "auto", placeholder: "Find a word", "aria-label": "Find a word in the network",
          autocomplete: "off", oninput: find, onkeydown: ({ key }) => key === "Enter" && matches.querySelector("button")?.focus(),
        }),
        matches, tool("+", "Zoom in", 1.6), tool("−", "Zoom out", 1 / 1.6), tool("Reset", "Reset the view", 0)),
      fitted(el("div", null, surface), draw)),
  ];
}
