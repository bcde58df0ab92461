// The network: words as nodes, pairs as links, themes as coloured islands.
import { data } from "./data.js";
import { button, el, fitted, own, pressable, refill, svg, tipped } from "./dom.js";
import { counted, whole } from "./format.js";
import { drawLink, placeLabels, readNetwork, textWidth } from "./islands.js";
import { layOut } from "./layout.js";
import { chip, openTheme, openWord } from "./reading.js";
import { folded, spelling, typedWord } from "./words.js";
import { zoomable } from "./zoom.js";

// Paul Tol's muted and bright colours, which stay apart for colour-blind readers.
const COLOURS = [
  "#4477aa",
  "#cc6677",
  "#117733",
  "#c99700",
  "#882255",
  "#2a9d8f",
  "#332288",
  "#d55e00",
  "#8a8a24",
  "#aa4499",
];
const FIRST_ISLANDS = { wide: 24, narrow: 10 };

export function networkView() {
  if (!data.nodes.length)
    return el("p.empty", null, "These ideas have too few word pairs to form a network.");
  const [world, labels] = [svg("g.world"), svg("g")];
  const surface = svg(
    "svg.network",
    {
      tabindex: 0,
      role: "group",
      "aria-label": "The word network. Plus and minus zoom, and the arrows pan.",
    },
    world,
    labels,
  );
  let [width, height, found, everything] = [0, 0, [], false];
  let network, islands, nodes, links;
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
    node.mark = svg(
      "g.node",
      { color: node.island.colour, onclick: () => openWord(node.word), ...tipped(label) },
      svg("circle", { r: node.radius }),
      node.text,
    );
    node.mark.addEventListener("mouseenter", () => light([node]));
    node.mark.addEventListener("mouseleave", () => light(found));
    return node.mark;
  }

  function draw(room) {
    const first = room < 600 ? FIRST_ISLANDS.narrow : FIRST_ISLANDS.wide;
    network = readNetwork(everything ? Infinity : first);
    ({ islands, nodes, links } = network);
    [found, lit] = [[], new Set()];
    more.hidden = mapped <= first;
    more.textContent = everything
      ? `Show only the ${first} largest themes`
      : `These are the ${first} largest themes. Show ${whole(mapped - first)} more`;
    [width, height] = [
      room,
      layOut(islands, links, room, Math.min(Math.max(0.8 * innerHeight, 520), 760)),
    ];
    surface.setAttribute("viewBox", `0 0 ${width} ${height}`);
    // In reading order, so that neighbours differ in colour and the tab key runs along the rows.
    const ordered = [...islands].sort((a, b) => a.y - b.y || a.x - b.x);
    ordered.forEach((island, at) => {
      const { theme } = island;
      island.colour = COLOURS[at % COLOURS.length];
      island.titleWidth = textWidth(theme.label, 12.5, 650);
      const press = pressable(`${theme.label}: ${counted(theme.ideas, "idea")}`, () =>
        openTheme(theme),
      );
      island.title = svg("text.island-title", { color: island.colour, ...press });
    });
    const heaviest = Math.max(...links.map(({ ideas }) => ideas));
    refill(
      world,
      islands.map(({ x, y, rx, ry, colour }) =>
        svg("rect.island", {
          x: x - rx,
          y: y - ry,
          width: 2 * rx,
          height: 2 * ry,
          rx: 0.8 * ry,
          color: colour,
        }),
      ),
      [false, true].map((inner) =>
        links.filter((link) => link.inner === inner).map((link) => drawLink(link, heaviest)),
      ),
    );
    refill(
      labels,
      [...nodes].reverse().map(drawNode),
      ordered.map(({ title }) => title),
    );
    view.set(1, 0, 0);
    light(found);
  }

  const mapped = new Set(data.nodes.map(([, theme]) => theme)).size;
  const more = button(".more", () => {
    everything = !everything;
    draw(width);
  });

  const matches = el("p.chips.matches", { role: "status" });
  function find({ target }) {
    const [text, word] = [folded(target.value.trim()), typedWord(target.value.trim())];
    const fits = (each) => text && (each === word || folded(spelling(each)).startsWith(text));
    if (
      !everything &&
      !nodes.some((node) => fits(node.word)) &&
      data.nodes.some(([each]) => fits(each))
    )
      more.click();
    found = nodes.filter((node) => fits(node.word));
    found.sort((a, b) => (b.word === word) - (a.word === word));
    const words = [...new Set([word, ...found.map((node) => node.word)])].filter(
      (each) => each !== undefined,
    );
    refill(
      matches,
      words.slice(0, 6).map((each) => chip(() => openWord(each), own(spelling(each)))),
      text && !found.length ? el("span.quiet", null, "Not among the words drawn.") : null,
    );
    light(found);
    if (found.length) view.centre(found[0], 2);
    else view.zoom(0);
  }

  const tool = (text, label, factor) =>
    el(
      "button.quiet-button",
      { type: "button", "aria-label": label, onclick: () => view.zoom(factor) },
      text,
    );
  return [
    el(
      "p.note",
      null,
      `Each island is a theme, with its leading words. A line joins two words that people wrote together: the thicker, the more often. Zoom in for more labels, and choose a theme, word or line to read its ideas.`,
    ),
    el(
      "div.card.map",
      null,
      el(
        "div.map-tools",
        null,
        el("input", {
          id: "find-word",
          type: "text",
          dir: "auto",
          placeholder: "Find a word",
          "aria-label": "Find a word in the network",
          autocomplete: "off",
          oninput: find,
          onkeydown: ({ key }) => key === "Enter" && matches.querySelector("button")?.focus(),
        }),
        matches,
        tool("+", "Zoom in", 1.6),
        tool("−", "Zoom out", 1 / 1.6),
        tool("Reset", "Reset the view", 0),
      ),
      fitted(el("div", null, surface), draw),
      more,
    ),
  ];
}
