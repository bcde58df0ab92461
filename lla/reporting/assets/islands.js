// The network's islands, links and labels.
import { data, themes } from "./data.js";
import { svg, tipped } from "./dom.js";
import { counted, shortened } from "./format.js";
import { openLink } from "./reading.js";
import { spelling } from "./words.js";

const ruler = document.createElement("canvas").getContext("2d");
const typeface = getComputedStyle(document.body).fontFamily;

export function textWidth(text, size, weight = 400) {
  ruler.font = `${weight} ${size}px ${typeface}`;
  return ruler.measureText(text).width;
}

/** Return the islands, nodes and links of the largest themes. */
export function readNetwork(count) {
  const nodes = data.nodes.map(([word, theme, ideas]) => ({ word, theme, ideas, links: [] }));
  const islands = themes
    .map((theme) => ({ theme, nodes: nodes.filter((node) => node.theme === theme.theme) }))
    .filter((island) => island.nodes.length)
    .slice(0, count);
  const most = Math.max(...nodes.map(({ ideas }) => ideas));
  for (const island of islands) {
    island.nodes.forEach((node, place) => {
      const weight = Math.sqrt(node.ideas / most);
      const [label, font] = [shortened(spelling(node.word), 26), 11 + Math.round(3 * weight)];
      Object.assign(node, {
        island,
        place,
        label,
        font,
        radius: 2.2 + 6 * weight,
        width: textWidth(label, font),
      });
    });
  }
  const links = data.links
    .filter(([low, high]) => nodes[low].island && nodes[high].island)
    .map((record) => {
      const [from, to] = [nodes[record[0]], nodes[record[1]]];
      const link = { from, to, record, ideas: record[3], inner: from.island === to.island };
      from.links.push(link);
      to.links.push(link);
      return link;
    });
  return {
    islands,
    nodes: nodes.filter(({ island }) => island).sort((a, b) => a.place - b.place),
    links,
  };
}

export function drawLink(link, heaviest) {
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
      color: inner && from.island.colour,
      onclick: () => openLink(record),
      ...tipped(`${record[2]}: ${counted(ideas, "idea")}`),
    },
    svg("path.reach", { d }),
    svg("path", { d, "stroke-width": 0.7 + 3 * Math.sqrt(ideas / heaviest) * (inner ? 1 : 0.6) }),
  ));
}

/** Place the nodes, and label as many as fit: the lit ones first, then each theme's leading ones. */
export function placeLabels({ islands, nodes, links }, view, lit, width, height) {
  const taken = [];
  const at = ({ x, y }) => [x * view.scale + view.x, y * view.scale + view.y];
  const free = (box) =>
    !taken.some(([l, t, r, b]) => box[0] < r && box[2] > l && box[1] < b && box[3] > t);
  for (const island of islands) {
    const [x, y] = at({ x: island.x, y: island.y - island.ry });
    const { label } = island.theme;
    const fits = Math.floor((label.length * (island.room * view.scale - 14)) / island.titleWidth);
    const comma = label.length > fits ? label.lastIndexOf(", ", fits) : -1;
    island.title.textContent =
      comma > 0 ? label.slice(0, comma) : shortened(label, Math.max(fits, 4));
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
  for (const { mark, from, to } of links)
    mark.classList.toggle("minor", !from.labelled || !to.labelled);
}
