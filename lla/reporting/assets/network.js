// The word network: words as nodes, pairs as links, and each theme as a coloured cluster.
// Related themes lie near each other, and a bridge names the words that they share.
import { onRestore, recall, remember } from "lla/address.js";
import { data, themeByNumber, themes } from "lla/data.js";
import {
  asButton,
  bdi,
  button,
  clamp,
  el,
  paginate,
  responsive,
  setChildren,
  svg,
  textWidth,
  tooltip,
} from "lla/dom.js";
import { integer, pluralise, truncate } from "lla/format.js";
import {
  chip,
  countChip,
  countLine,
  linkQuery,
  openIdeas,
  openLink,
  openPhrase,
  openTheme,
  openWord,
  targetLink,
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
const FIRST_BRIDGES = 6;
// A browser limits how often the address may change, so a drag is noted once it rests.
const REST_MILLISECONDS = 200;

/** A tooltip counts by the query that a click opens, so the two cannot differ. */
const countTip = (name, query) => tooltip(() => `${name}: ${countLine(selectRows(query()))}`);

function openBridge({ themes: ends }, word) {
  const names = ends.map((end) => themeByNumber.get(end).label).join(" · ");
  openIdeas(`Word · ${names}`, spelling(word), { ...wordQuery(word), themes: ends });
}

function lead() {
  const [closest] = data.bridges;
  if (!closest) return el("p.lead", null, "No two themes have a telling word in common.");
  const name = (text) => el("b", null, "“", bdi(text), "”");
  const [first, second] = closest.themes.map((end) => name(themeByNumber.get(end).label));
  const word = name(spelling(closest.words[0][0]));
  return el(
    "p.lead",
    null,
    ["The two themes closest in wording are ", first, " and ", second],
    [", which share the word ", word, "."],
  );
}

/** The bridges in words: for the keyboard, and for those that find no room in the drawing. */
function bridgeList() {
  const item = (bridge) => {
    const [first, second] = bridge.themes.map((theme) => targetLink({ theme }));
    const chips = bridge.words.map(([word, ideas]) =>
      countChip(() => openBridge(bridge, word), spelling(word), ideas),
    );
    return el("li", null, el("span", null, first, " ↔ ", second), el("p.chips", null, chips));
  };
  const list = el("ol");
  return el(
    "div.card.bridges",
    null,
    el("h3", null, "Words that bridge the themes"),
    el(
      "p.note",
      null,
      "The closest themes come first. A number counts the ideas of both themes that use the word.",
    ),
    list,
    paginate(data.bridges, list, item, FIRST_BRIDGES, 30),
  );
}

export function networkView() {
  if (!data.nodes.length)
    return el("p.lead", null, "These ideas have too few word pairs to form a network.");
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
  let network, clusters, nodes, links, bridges, resting;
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

  /** Bring out some words with their links, or a theme with its bridges. */
  function highlight(chosen, cluster) {
    const edges = new Set(chosen.flatMap((node) => node.links));
    highlighted = new Set([
      ...chosen,
      ...[...edges].flatMap(({ from, to }) => [from, to]),
      ...(cluster?.bridges ?? []),
    ]);
    surface.classList.toggle("highlighting", chosen.length > 0);
    for (const bridge of bridges)
      bridge.line.classList.toggle("highlighted", highlighted.has(bridge));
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
    ({ clusters, nodes, links, bridges } = network);
    [found, highlighted] = [[], new Set()];
    more.hidden = mapped <= first;
    more.textContent = everything
      ? `Show only the ${first} largest themes`
      : `These are the ${first} largest themes. Show ${integer(mapped - first)} more`;
    more.dataset.rest = everything ? "" : `These are the ${first} largest themes.`;
    [width, height] = [room, layOut(network, room)];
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
      for (const name of ["mouseenter", "focus"])
        cluster.title.addEventListener(name, () => highlight(found, cluster));
      for (const name of ["mouseleave", "blur"])
        cluster.title.addEventListener(name, () => highlight(found));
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
      bridges.map((bridge) => drawBridgeLine(bridge, clusters)),
      [false, true].map((inner) =>
        links.filter((link) => link.inner === inner).map((link) => drawLink(link, heaviest)),
      ),
    );
    setChildren(
      labels,
      [...nodes].reverse().map(drawNode),
      bridges.map(drawBridgeWord),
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
    lead(),
    el(
      "p.note",
      null,
      "Each island is a theme, with its leading words, and related themes lie near each other. A grey line bridges two themes, with a word that both use. A coloured line joins two words that people wrote together. Zoom in for more labels, and choose a theme or word to read its ideas.",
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
    data.bridges.length > 0 && bridgeList(),
  ];
}

// --- Nodes, links and label placement.

/** Return the clusters, nodes, links and bridges of the largest themes. */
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
  const clusterOf = new Map(clusters.map((cluster) => [cluster.theme.theme, cluster]));
  const bridges = data.bridges
    .map((bridge) => ({ ...bridge, ends: bridge.themes.map((end) => clusterOf.get(end)) }))
    .filter(({ ends }) => ends.every(Boolean));
  for (const cluster of clusters)
    cluster.bridges = bridges.filter(({ ends }) => ends.includes(cluster));
  return {
    clusters,
    bridges,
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

/** Return where the line from a cluster's centre to a point leaves its rounded outline. */
function rim({ x, y, rx, ry }, to) {
  const share = (((to.x - x) / rx) ** 4 + ((to.y - y) / ry) ** 4) ** -0.25;
  return { x: x + share * (to.x - x), y: y + share * (to.y - y) };
}

/** A line that is long or crosses a third theme would mislead, so it shows only on demand. */
function drawBridgeLine(bridge, clusters) {
  const [a, b] = bridge.ends;
  const [from, to] = (bridge.span = [rim(a, b), rim(b, a)]);
  const crosses = ({ x, y, rx, ry }) =>
    [0.2, 0.35, 0.5, 0.65, 0.8].some(
      (share) =>
        Math.abs(from.x + share * (to.x - from.x) - x) < rx &&
        Math.abs(from.y + share * (to.y - from.y) - y) < ry,
    );
  bridge.isMinor =
    Math.hypot((a.x - b.x) / a.room, (a.y - b.y) / a.tall) > LONGEST_BRIDGE ||
    clusters.some((cluster) => !bridge.ends.includes(cluster) && crosses(cluster));
  return (bridge.line = svg(`line.bridge-line${bridge.isMinor ? ".minor" : ""}`, {
    x1: from.x,
    y1: from.y,
    x2: to.x,
    y2: to.y,
    "stroke-width": 1 + (5 * bridge.strength) / data.bridges[0].strength,
  }));
}

function drawBridgeWord(bridge) {
  const [word, ideas] = bridge.words[0];
  const label = truncate(spelling(word), 18);
  const press = asButton(`${spelling(word)}: ${pluralise(ideas, "idea")} in these two themes`, () =>
    openBridge(bridge, word),
  );
  bridge.half = textWidth(label, 11.5) / 2 + 6;
  return (bridge.mark = svg(
    "g.bridge",
    { ...press, tabindex: -1 },
    svg("rect", { x: -bridge.half, y: -9, width: 2 * bridge.half, height: 18, rx: 9 }),
    svg("text", { y: 4 }, label),
  ));
}

/** Place the nodes, and label as many as fit: highlighted first, then each theme's leading ones. */
function placeLabels({ clusters, nodes, links, bridges }, view, highlighted, width, height) {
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
    const half = Math.min(cluster.titleWidth, cluster.room * view.scale) / 2;
    taken.push([x - half, y - 20, x + half, y - 1]);
  }
  for (const bridge of [...bridges].sort((a, b) => highlighted.has(b) - highlighted.has(a))) {
    const [[x1, y1], [x2, y2]] = bridge.span.map(at);
    const box = ([x, y]) => [x - bridge.half, y - 10, x + bridge.half, y + 10];
    const spot =
      (!bridge.isMinor || highlighted.has(bridge)) &&
      [0.5, 0.35, 0.65, 0.2, 0.8, 0, 1]
        .map((share) => [x1 + share * (x2 - x1), y1 + share * (y2 - y1)])
        .find((point) => free(box(point)));
    bridge.mark.classList.toggle("unlabelled", !spot);
    if (!spot) continue;
    taken.push(box(spot));
    bridge.mark.setAttribute("transform", `translate(${spot})`);
  }
  const grown = Math.min(Math.sqrt(view.scale), 1.5);
  for (const node of [...nodes].sort((a, b) => highlighted.has(b) - highlighted.has(a))) {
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

// --- Where the themes and their words lie. The same data and width give the same drawing.

// The room of a cluster with its title, and its height as a share of its width.
const CELL = { narrowest: 195, widest: 340, lowest: 150, shape: 0.7 };
// The cells fill this share of the drawing. The rest lets unrelated themes lie apart.
// A phone or a sheet of paper has less to spare.
const [DENSITY, NARROW_DENSITY] = [0.64, 0.82];
const USUAL_HEIGHT = 640;
const TITLE_HEIGHT = 22;
// In cells.
const LONGEST_BRIDGE = 2.4;
// Against a pull of 1 to 2 for a strong bridge, this opens a gap between unrelated themes.
const REPULSION = 0.5;
const MOVES_PER_CLUSTER = 700;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const STEPS = 60;
const AREA_PER_LABEL = 680;

/**
 * Place unit squares in an area of `columns` by `rows` so that bridged ones lie near, and return
 * their corners. Threshold accepting (a simulated annealing) lowers Σ pull × d + REPULSION / d²
 * over all pairs, by moves that swap two squares or shift one to a free place. The loops here and in
 * `forceLayout` run while the page opens, so they make no arrays.
 */
function anneal(pulls, columns, rows) {
  const count = pulls.length;
  const inRow = Math.floor(columns);
  const xs = Float64Array.from(pulls, (_, at) => ((at % inRow) * (columns - 1)) / (inRow - 1 || 1));
  const lastRow = Math.ceil(count / inRow) - 1 || 1;
  const ys = Float64Array.from(pulls, (_, at) => (Math.floor(at / inRow) * (rows - 1)) / lastRow);
  // The Lehmer generator, as Math.random takes no seed.
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const attraction = (a) => {
    let sum = 0;
    for (const { to, pull } of pulls[a]) {
      const dx = xs[a] - xs[to];
      const dy = ys[a] - ys[to];
      sum += pull * Math.sqrt(dx * dx + dy * dy);
    }
    return sum;
  };
  const repulsion = (a) => {
    let sum = 0;
    for (let b = 0; b < count; b++) {
      if (b === a) continue;
      const dx = xs[a] - xs[b];
      const dy = ys[a] - ys[b];
      if (dx * dx < 0.999 && dy * dy < 0.999) return Infinity;
      sum += REPULSION / (dx * dx + dy * dy);
    }
    return sum;
  };
  const put = (a, x, y) => {
    xs[a] = x;
    ys[a] = y;
  };
  const swap = (a, b) => {
    const x = xs[a];
    const y = ys[a];
    put(a, xs[b], ys[b]);
    put(b, x, y);
  };
  const moves = MOVES_PER_CLUSTER * count;
  for (let move = 0; move < moves; move++) {
    const a = Math.floor(random() * count);
    const heat = 1 - move / moves;
    const threshold = 4 * heat * heat * random();
    if (move % 3) {
      const b = Math.floor(random() * count);
      const before = attraction(a) + attraction(b);
      swap(a, b);
      if (attraction(a) + attraction(b) > before + threshold) swap(a, b);
      continue;
    }
    const x = xs[a];
    const y = ys[a];
    const before = attraction(a) + repulsion(a);
    const reach = random() < 0.3 ? 5 : 0.6;
    xs[a] = clamp(x + reach * (random() - 0.5), 0, columns - 1);
    ys[a] = clamp(y + reach * (random() - 0.5), 0, rows - 1);
    if (attraction(a) + repulsion(a) > before + threshold / 4) put(a, x, y);
  }
  return { xs, ys };
}

/** Give each cluster its centre and its cell, and return the height of the drawing. */
function placeClusters(clusters, width) {
  const roomy = Math.sqrt((DENSITY * width * USUAL_HEIGHT) / clusters.length / CELL.shape);
  const room = Math.min(clamp(roomy, CELL.narrowest, CELL.widest), width / (width < 300 ? 1 : 2));
  const [tall, columns] = [Math.max(CELL.shape * room, CELL.lowest), width / room];
  const rows = Math.max(
    clusters.length / columns / (columns < 4 ? NARROW_DENSITY : DENSITY),
    Math.ceil(clusters.length / Math.floor(columns)),
    // In one row, a bridge between the ends would cross the middle.
    clusters.length > 2 ? 2.1 : 1,
  );
  // A bridge pulls by its share of each end's strongest, so that a loosely tied theme has a place.
  const pulls = clusters.map((cluster) =>
    cluster.bridges.map(({ ends, strength }) => ({
      to: clusters.indexOf(ends.find((end) => end !== cluster)),
      pull: ends.reduce((sum, end) => sum + (strength / end.bridges[0].strength) ** 2, 0),
    })),
  );
  const { xs, ys } = anneal(pulls, columns, rows);
  const [middle, top] = [(Math.min(...xs) + Math.max(...xs)) / 2, Math.min(...ys)];
  clusters.forEach((cluster, at) => {
    const [x, y] = [width / 2 + (xs[at] - middle) * room, (ys[at] - top + 0.5) * tall + 8];
    Object.assign(cluster, { x, y, room, tall });
  });
  return (Math.max(...ys) - top + 1) * tall + 16;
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
      for (let next = at + 1; next < all.length; next++) {
        const b = all[next];
        const distance = Math.sqrt((a.u - b.u) ** 2 + (a.v - b.v) ** 2) || 0.01;
        if (distance < room) attract(a, b, 0.3 * (1 - room / distance));
      }
      const inward = Math.max(Math.hypot(a.u, a.v), at === 0 ? 1.3 : 1);
      a.u /= inward;
      a.v /= inward;
    });
    fixed.forEach((node, at) => ([node.u, node.v] = kept[at]));
  }
}

function attract(a, b, share) {
  const du = (b.u - a.u) * share;
  const dv = (b.v - a.v) * share;
  a.u += du;
  a.v += dv;
  b.u -= du;
  b.v -= dv;
}

/** Give the clusters and their nodes an x and a y, and return the height that they need. */
function layOut({ clusters, links }, width) {
  const height = placeClusters(clusters, width);
  for (const cluster of clusters) {
    const size = 0.86 + 0.14 * Math.sqrt(cluster.theme.ideas / clusters[0].theme.ideas);
    cluster.y += TITLE_HEIGHT / 2;
    cluster.rx = size * (cluster.room / 2 - 9);
    cluster.ry = size * ((cluster.tall - TITLE_HEIGHT) / 2 - 5);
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
    // Measuring would lay out the first drawing twice.
    const { width, height } = x || y ? size() : { width: 0, height: 0 };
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
