// The word network: words as nodes, pairs as links, and each theme as a coloured cluster.
import { onRestore, recall, remember } from "lla/address.js";
import { data, themes } from "lla/data.js";
import {
  asButton,
  bdi,
  button,
  clamp,
  el,
  responsive,
  setChildren,
  svg,
  textWidth,
  tooltip,
} from "lla/dom.js";
import { integer, pluralise, truncate } from "lla/format.js";
import {
  chip,
  countLine,
  linkQuery,
  openLink,
  openPhrase,
  openTheme,
  openWord,
  wordQuery,
} from "lla/panel.js";
import { selectRows } from "lla/selection.js";
import { completions, phraseWords, spelling, typedWords } from "lla/words.js";

// Paul Tol's muted and bright colours, which stay apart for colour-blind readers.
const COLOURS = [
  "#4477aa",
  "#cc6677",
  "#117733",
  "#c99700",
  "#a03a6c",
  "#2a9d8f",
  "#6655bb",
  "#d55e00",
  "#8a8a24",
  "#aa4499",
];
// By the least width: as many as stay legible on a screen, a sheet of paper and a phone.
const FIRST_CLUSTERS = [
  [800, 24],
  [600, 15],
  [0, 10],
];
const MATCHES = 6;
// A browser limits how often the address may change, so a drag is noted once it rests.
const REST_MILLISECONDS = 200;

/** A tooltip counts by the query that a click opens, so the two cannot differ. */
const countTip = (name, query) => tooltip(() => `${name}: ${countLine(selectRows(query()))}`);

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
  let network, clusters, nodes, links, resting;
  let highlighted = new Set();
  const view = zoomable(surface, () => {
    world.setAttribute("transform", `translate(${view.x},${view.y}) scale(${view.scale})`);
    placeLabels(network, view, highlighted, width, height);
    clearTimeout(resting);
    resting = setTimeout(
      () => remember({ zoom: zoomSetting() }, { step: false }),
      REST_MILLISECONDS,
    );
  });

  /** The scale, and the shift as a share of the size, which suits any screen. */
  function zoomSetting() {
    const figures = [view.scale, view.x / width, view.y / height];
    return view.scale > 1 ? figures.map((each) => each.toFixed(3)).join("_") : "";
  }

  function restoreZoom() {
    const [scale, x, y] = recall("zoom").split("_").map(Number);
    if (scale > 1) view.set(Math.min(scale, MOST_ZOOM), (x || 0) * width, (y || 0) * height);
  }

  function highlight(chosen) {
    const edges = new Set(chosen.flatMap((node) => node.links));
    highlighted = new Set([...chosen, ...[...edges].flatMap(({ from, to }) => [from, to])]);
    surface.classList.toggle("highlighting", chosen.length > 0);
    for (const node of nodes) node.mark.classList.toggle("highlighted", highlighted.has(node));
    for (const node of nodes) node.mark.classList.toggle("chosen", chosen.includes(node));
    for (const link of links) link.mark.classList.toggle("highlighted", edges.has(link));
    placeLabels(network, view, highlighted, width, height);
  }

  function drawNode(node) {
    node.text = svg("text", { "font-size": node.font }, node.label);
    const tip = countTip(spelling(node.word), () => wordQuery(node.word));
    node.mark = svg(
      "g.node",
      { color: node.cluster.colour, onclick: () => openWord(node.word), ...tip },
      svg("circle", { r: node.radius }),
      node.text,
    );
    node.mark.addEventListener("mouseenter", () => highlight([node]));
    node.mark.addEventListener("mouseleave", () => highlight(found));
    return node.mark;
  }

  function draw(room) {
    const first = FIRST_CLUSTERS.find(([least]) => room >= least)[1];
    everything = recall("network") === "all";
    network = readNetwork(everything ? Infinity : first);
    ({ clusters, nodes, links } = network);
    [found, highlighted] = [[], new Set()];
    more.hidden = mapped <= first;
    more.textContent = everything
      ? `Show only the ${first} largest themes`
      : `These are the ${first} largest themes. Show ${integer(mapped - first)} more`;
    more.dataset.rest = everything ? "" : `These are the ${first} largest themes.`;
    [width, height] = [
      room,
      layOut(clusters, links, room, Math.min(Math.max(0.8 * innerHeight, 520), 760)),
    ];
    surface.setAttribute("viewBox", `0 0 ${width} ${height}`);
    // In reading order, so that neighbours differ in colour and the tab key runs along the rows.
    const ordered = [...clusters].sort((a, b) => a.y - b.y || a.x - b.x);
    ordered.forEach((cluster, at) => {
      const { theme } = cluster;
      cluster.colour = COLOURS[at % COLOURS.length];
      cluster.titleWidth = textWidth(theme.label, 12.5, 650);
      const press = asButton(`${theme.label}: ${pluralise(theme.ideas, "idea")}`, () =>
        openTheme(theme),
      );
      cluster.title = svg("text.cluster-title", { color: cluster.colour, ...press });
    });
    const heaviest = Math.max(...links.map(({ ideas }) => ideas));
    setChildren(
      world,
      clusters.map(({ x, y, rx, ry, colour }) =>
        svg("rect.cluster", {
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
    setChildren(
      labels,
      [...nodes].reverse().map(drawNode),
      ordered.map(({ title }) => title),
    );
    view.set(1, 0, 0);
    find();
    restoreZoom();
  }

  const mapped = new Set(data.nodes.map(([, theme]) => theme)).size;
  const more = button(".more", () => {
    remember({ network: everything ? "" : "all", zoom: "" }, { step: false });
    draw(width);
  });

  const matches = el("p.chips.matches", { role: "status" });
  const finder = el("input", {
    id: "find-word",
    type: "text",
    dir: "auto",
    placeholder: "Find a word",
    "aria-label": "Find a word in the network",
    autocomplete: "off",
    oninput: () => {
      remember({ word: finder.value }, { step: false });
      find();
      const isDrawn = data.nodes.some(([word]) => soughtWords().includes(word));
      if (!found.length && !everything && isDrawn) more.click();
    },
    onkeydown: (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      matches.querySelector("button")?.focus();
    },
  });

  /** Return the word that was typed, or else the words of a phrase, or else those it may become. */
  function soughtWords() {
    const text = recall("word").trim();
    if (!text) return [];
    return (
      [typedWords(text), phraseWords(text)].find(({ length }) => length) ??
      completions(text, MATCHES)
    );
  }

  function find() {
    const [text, words] = [recall("word").trim(), soughtWords()];
    const run = phraseWords(text);
    const isPair = run.length > 1 && selectRows({ runs: [run] }).length > 0;
    found = words.flatMap((word) => nodes.filter((node) => node.word === word));
    setChildren(
      matches,
      isPair && chip(() => openPhrase(text), bdi(text)),
      words.slice(0, MATCHES).map((word) => chip(() => openWord(word), bdi(spelling(word)))),
      text && !found.length ? el("span.quiet", null, "Not among the words drawn.") : null,
    );
    highlight(found);
    if (found.length) view.centre(found[0], 2);
    else if (view.scale > 1) view.zoom(0);
  }

  onRestore("network", () => {
    const shown = { word: finder.value, network: everything ? "all" : "", zoom: zoomSetting() };
    if (Object.entries(shown).every(([name, value]) => recall(name) === value)) return;
    finder.value = recall("word");
    if (width) draw(width);
  });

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
        finder,
        matches,
        tool("+", "Zoom in", 1.6),
        tool("−", "Zoom out", 1 / 1.6),
        tool("Reset", "Reset the view", 0),
      ),
      responsive(el("div", null, surface), draw),
      more,
    ),
  ];
}

// --- Nodes, links and label placement.

/** Return the clusters, nodes and links of the largest themes. */
function readNetwork(count) {
  const nodes = data.nodes.map(([word, theme, ideas]) => ({ word, theme, ideas, links: [] }));
  const clusters = themes
    .map((theme) => ({ theme, nodes: nodes.filter((node) => node.theme === theme.theme) }))
    .filter((cluster) => cluster.nodes.length)
    .slice(0, count);
  const most = Math.max(...nodes.map(({ ideas }) => ideas));
  for (const cluster of clusters) {
    cluster.nodes.forEach((node, place) => {
      const weight = Math.sqrt(node.ideas / most);
      const [label, font] = [truncate(spelling(node.word), 26), 11 + Math.round(3 * weight)];
      Object.assign(node, {
        cluster,
        place,
        label,
        font,
        radius: 2.2 + 6 * weight,
        width: textWidth(label, font),
      });
    });
  }
  const links = data.links
    .filter(([low, high]) => nodes[low].cluster && nodes[high].cluster)
    .map((record) => {
      const [from, to] = [nodes[record[0]], nodes[record[1]]];
      const link = { from, to, record, ideas: record[3], inner: from.cluster === to.cluster };
      from.links.push(link);
      to.links.push(link);
      return link;
    });
  return {
    clusters,
    nodes: nodes.filter(({ cluster }) => cluster).sort((a, b) => a.place - b.place),
    links,
  };
}

function drawLink(link, heaviest) {
  const { from, to, record, inner, ideas } = link;
  const bend = inner ? 0 : 0.12;
  const control = [
    (from.x + to.x) / 2 + (to.y - from.y) * bend,
    (from.y + to.y) / 2 - (to.x - from.x) * bend,
  ];
  const d = `M${from.x},${from.y}Q${control} ${to.x},${to.y}`;
  return (link.mark = svg(
    `g.link.${inner ? "inner" : "outer"}`,
    {
      color: inner && from.cluster.colour,
      onclick: () => openLink(record),
      ...countTip(record[2], () => linkQuery(record)),
    },
    svg("path.reach", { d }),
    svg("path", { d, "stroke-width": 0.7 + 3 * Math.sqrt(ideas / heaviest) * (inner ? 1 : 0.6) }),
  ));
}

/** Place the nodes, and label as many as fit: highlighted first, then each theme's leading ones. */
function placeLabels({ clusters, nodes, links }, view, highlighted, width, height) {
  const taken = [];
  const at = ({ x, y }) => [x * view.scale + view.x, y * view.scale + view.y];
  const free = (box) =>
    !taken.some(([l, t, r, b]) => box[0] < r && box[2] > l && box[1] < b && box[3] > t);
  for (const cluster of clusters) {
    const [x, y] = at({ x: cluster.x, y: cluster.y - cluster.ry });
    const { label } = cluster.theme;
    const fits = Math.floor((label.length * (cluster.room * view.scale - 14)) / cluster.titleWidth);
    const comma = label.length > fits ? label.lastIndexOf(", ", fits) : -1;
    cluster.title.textContent =
      comma > 0 ? label.slice(0, comma) : truncate(label, Math.max(fits, 4));
    cluster.title.setAttribute("transform", `translate(${x},${y - 6})`);
    taken.push([x - cluster.rx * view.scale, y - 20, x + cluster.rx * view.scale, y - 1]);
  }
  const grown = Math.min(Math.sqrt(view.scale), 1.5);
  for (const node of [...highlighted, ...nodes.filter((each) => !highlighted.has(each))]) {
    const [x, y] = at(node);
    const [half, radius] = [(node.width * grown) / 2 + 2, node.radius * grown];
    const tall = node.font * grown + 1;
    const below = [x - half, y + radius, x + half, y + radius + tall];
    const above = [x - half, y - radius - tall, x + half, y - radius];
    const seen = x > -half && x < width + half && y > -30 && y < height + 30;
    const dot = [x - radius, y - radius, x + radius, y + radius];
    const due = highlighted.has(node) || node.place < node.cluster.leading * view.scale ** 1.6;
    const box = seen && due && [below, above].find(free);
    if (box) taken.push(box, dot);
    node.mark.setAttribute("transform", `translate(${x},${y}) scale(${grown})`);
    node.mark.classList.toggle("unlabelled", !box);
    node.labelled = Boolean(box);
    node.text.setAttribute("y", box === above ? -node.radius - 3 : node.radius + node.font * 0.85);
  }
  for (const { mark, from, to } of links)
    mark.classList.toggle("minor", !from.labelled || !to.labelled);
}

// --- Where the network's words lie: a cluster for each theme. Nothing here is random.

const CELL = { narrowest: 195, widest: 330, lowest: 150 };
const TITLE_HEIGHT = 22;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const STEPS = 60;
const AREA_PER_LABEL = 680;

/** Cut the width into rows of cells that fill about one screen, and more if need be. */
function gridCells(count, width, screen) {
  const wanted = Math.round(Math.sqrt((count * width) / screen / 1.25));
  const most = Math.max(Math.floor(width / CELL.narrowest), width < 320 ? 1 : 2);
  const rows = Math.ceil(count / Math.min(Math.max(wanted, 2), most, count));
  const columns = Math.ceil(count / rows);
  const cellWidth = Math.min(width / columns, count > 4 ? CELL.widest : 1.5 * CELL.widest);
  const cellHeight = Math.max(Math.min(screen / rows, 0.85 * cellWidth), CELL.lowest);
  const cells = [];
  for (let row = 0; row < rows; row++) {
    const inRow = Math.round(((row + 1) * count) / rows) - Math.round((row * count) / rows);
    for (let at = 0; at < inRow; at++) {
      cells.push({
        x: width / 2 + (at - (inRow - 1) / 2) * cellWidth,
        y: (row + 0.5) * cellHeight + 8,
      });
    }
  }
  return { cells, cellWidth, cellHeight, height: rows * cellHeight + 16 };
}

/** Pairwise exchange: swap two clusters whenever that shortens the weighted links between all. */
function arrangeClusters(clusters, links) {
  const edges = new Map(clusters.map((cluster) => [cluster, []]));
  for (const { from, to, ideas } of links.filter(({ inner }) => !inner)) {
    edges.get(from.cluster).push([to.cluster, Math.sqrt(ideas)]);
    edges.get(to.cluster).push([from.cluster, Math.sqrt(ideas)]);
  }
  const cost = (cluster) =>
    edges
      .get(cluster)
      .reduce(
        (sum, [other, weight]) =>
          sum + weight * Math.hypot(cluster.x - other.x, cluster.y - other.y),
        0,
      );
  const swap = (a, b) => ([a.x, a.y, b.x, b.y] = [b.x, b.y, a.x, a.y]);
  for (let pass = 0; pass < 4; pass++) {
    clusters.forEach((a, at) =>
      clusters.slice(at + 1).forEach((b) => {
        const before = cost(a) + cost(b);
        swap(a, b);
        if (cost(a) + cost(b) >= before) swap(a, b);
      }),
    );
  }
}

/** Force-directed layout in the unit disc, from a Fermat spiral: links attract, near nodes repel. */
function forceLayout(moving, fixed, links) {
  const all = [...fixed, ...moving];
  const kept = fixed.map(({ u, v }) => [u, v]);
  moving.forEach((node, at) => {
    const radius = Math.sqrt((at + (fixed.length ? 0.5 : 0)) / moving.length);
    [node.u, node.v] = [radius * Math.cos(at * GOLDEN_ANGLE), radius * Math.sin(at * GOLDEN_ANGLE)];
  });
  const room = Math.min(2.35 / Math.sqrt(all.length), 1);
  const edges = links.filter(({ from, to }) => all.includes(from) && all.includes(to));
  for (let step = 0; step < STEPS; step++) {
    const pull = 0.1 * Math.max(1 - (1.4 * step) / STEPS, 0);
    for (const { from, to } of edges) attract(from, to, pull);
    all.forEach((a, at) => {
      for (const b of all.slice(at + 1)) {
        const distance = Math.hypot(a.u - b.u, a.v - b.v) || 0.01;
        if (distance < room) attract(a, b, 0.3 * (1 - room / distance));
      }
      const inward = Math.max(Math.hypot(a.u, a.v), at === 0 ? 1.3 : 1);
      [a.u, a.v] = [a.u / inward, a.v / inward];
    });
    fixed.forEach((node, at) => ([node.u, node.v] = kept[at]));
  }
}

function attract(a, b, share) {
  const [du, dv] = [(b.u - a.u) * share, (b.v - a.v) * share];
  [a.u, a.v, b.u, b.v] = [a.u + du, a.v + dv, b.u - du, b.v - dv];
}

/** Give the clusters and their nodes an x and a y, and return the height that they need. */
function layOut(clusters, links, width, screen) {
  const { cells, cellWidth, cellHeight, height } = gridCells(clusters.length, width, screen);
  clusters.forEach((cluster, at) => Object.assign(cluster, cells[at]));
  arrangeClusters(clusters, links);
  for (const cluster of clusters) {
    const size = 0.86 + 0.14 * Math.sqrt(cluster.theme.ideas / clusters[0].theme.ideas);
    cluster.y += TITLE_HEIGHT / 2;
    cluster.room = cellWidth;
    [cluster.rx, cluster.ry] = [
      size * (cellWidth / 2 - 7),
      size * ((cellHeight - TITLE_HEIGHT) / 2 - 4),
    ];
    // The words that are labelled from the start get their places first.
    cluster.leading = Math.max(Math.round((cluster.rx * cluster.ry) / AREA_PER_LABEL), 6);
    const leading = cluster.nodes.slice(0, cluster.leading);
    const inside = links.filter(({ inner, from }) => inner && from.cluster === cluster);
    forceLayout(leading, [], inside);
    forceLayout(cluster.nodes.slice(cluster.leading), leading, inside);
    for (const node of cluster.nodes) {
      node.x = cluster.x + node.u * (cluster.rx - 26);
      node.y = cluster.y + node.v * (cluster.ry - 17) - 6;
    }
  }
  return height;
}

// --- Zoom and pan by mouse, touch and keyboard.

const MOST_ZOOM = 8;
const KEY_STEP = 60;
const DRAG_THRESHOLD = 5;

/** Return a view whose `scale`, `x` and `y` follow the user. `onchange` runs after each move. */
function zoomable(surface, onchange) {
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
  /** The middle of the part that is on the screen, or of the first screenful if none is. */
  const middle = () => {
    const { width, top, bottom } = size();
    if (bottom < 0 || top > innerHeight)
      return [width / 2, Math.min(bottom - top, innerHeight) / 2];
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

  // The wheel scrolls the page, until the reader has focused the network.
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
    if (travelled < DRAG_THRESHOLD) return;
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
