// Where the network's words lie: an island for each theme. Nothing here is random.

const CELL = { narrowest: 195, widest: 330, lowest: 150 };
const TITLE_HEIGHT = 22;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const STEPS = 60;
const AREA_PER_LABEL = 680;

/** Cut the width into rows of cells that fill about one screen, and more if need be. */
function cellsFor(count, width, screen) {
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

/** Swap islands while that shortens the links between them. */
function untangle(islands, links) {
  const ties = new Map(islands.map((island) => [island, []]));
  for (const { from, to, ideas } of links.filter(({ inner }) => !inner)) {
    ties.get(from.island).push([to.island, Math.sqrt(ideas)]);
    ties.get(to.island).push([from.island, Math.sqrt(ideas)]);
  }
  const cost = (island) =>
    ties
      .get(island)
      .reduce(
        (sum, [other, weight]) => sum + weight * Math.hypot(island.x - other.x, island.y - other.y),
        0,
      );
  const swap = (a, b) => ([a.x, a.y, b.x, b.y] = [b.x, b.y, a.x, a.y]);
  for (let pass = 0; pass < 4; pass++) {
    islands.forEach((a, at) =>
      islands.slice(at + 1).forEach((b) => {
        const before = cost(a) + cost(b);
        swap(a, b);
        if (cost(a) + cost(b) >= before) swap(a, b);
      }),
    );
  }
}

/** Spread words in the unit disc: links pull them together, and each keeps its room. */
function spread(moving, fixed, links) {
  const all = [...fixed, ...moving];
  const kept = fixed.map(({ u, v }) => [u, v]);
  moving.forEach((node, at) => {
    const radius = Math.sqrt((at + (fixed.length ? 0.5 : 0)) / moving.length);
    [node.u, node.v] = [radius * Math.cos(at * GOLDEN_ANGLE), radius * Math.sin(at * GOLDEN_ANGLE)];
  });
  const room = Math.min(2.35 / Math.sqrt(all.length), 1);
  const ties = links.filter(({ from, to }) => all.includes(from) && all.includes(to));
  for (let step = 0; step < STEPS; step++) {
    const pull = 0.1 * Math.max(1 - (1.4 * step) / STEPS, 0);
    for (const { from, to } of ties) nudge(from, to, pull);
    all.forEach((a, at) => {
      for (const b of all.slice(at + 1)) {
        const distance = Math.hypot(a.u - b.u, a.v - b.v) || 0.01;
        if (distance < room) nudge(a, b, 0.3 * (1 - room / distance));
      }
      const inward = Math.max(Math.hypot(a.u, a.v), at === 0 ? 1.3 : 1);
      [a.u, a.v] = [a.u / inward, a.v / inward];
    });
    fixed.forEach((node, at) => ([node.u, node.v] = kept[at]));
  }
}

function nudge(a, b, share) {
  const [du, dv] = [(b.u - a.u) * share, (b.v - a.v) * share];
  [a.u, a.v, b.u, b.v] = [a.u + du, a.v + dv, b.u - du, b.v - dv];
}

/** Give the islands and their nodes an x and a y, and return the height that they need. */
export function layOut(islands, links, width, screen) {
  const { cells, cellWidth, cellHeight, height } = cellsFor(islands.length, width, screen);
  islands.forEach((island, at) => Object.assign(island, cells[at]));
  untangle(islands, links);
  for (const island of islands) {
    const size = 0.86 + 0.14 * Math.sqrt(island.theme.ideas / islands[0].theme.ideas);
    island.y += TITLE_HEIGHT / 2;
    island.room = cellWidth;
    [island.rx, island.ry] = [
      size * (cellWidth / 2 - 7),
      size * ((cellHeight - TITLE_HEIGHT) / 2 - 4),
    ];
    // The words that are labelled from the start get their places first.
    island.leading = Math.max(Math.round((island.rx * island.ry) / AREA_PER_LABEL), 6);
    const leading = island.nodes.slice(0, island.leading);
    const inside = links.filter(({ inner, from }) => inner && from.island === island);
    spread(leading, [], inside);
    spread(island.nodes.slice(island.leading), leading, inside);
    for (const node of island.nodes) {
      node.x = island.x + node.u * (island.rx - 26);
      node.y = island.y + node.v * (island.ry - 17) - 6;
    }
  }
  return height;
}
