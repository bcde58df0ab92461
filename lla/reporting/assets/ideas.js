// The section of all ideas: search, filters, sorting, download and the scatter plot.
import { onRestore, recall, remember } from "lla/address.js";
import {
  CLASSES,
  MOST_CHOICES,
  NO_THEME,
  about,
  allRows,
  classOf,
  counts,
  facets,
  holdsAll,
  ideas,
  measures,
  rewards,
  shownColumns,
  themes,
  unthemed,
} from "lla/data.js";
import { bdi, button, el, responsive, setChildren, showTooltip } from "lla/dom.js";
import { capitalise, integer, oneLine, truncate } from "lla/format.js";
import {
  chip,
  classMark,
  countLine,
  ideaList,
  openIdea,
  openIdeas,
  spellingChips,
  wordQuery,
} from "lla/panel.js";
import { download, selectRows, withoutCopies } from "lla/selection.js";
import { completions, spelling, typedWords } from "lla/words.js";

const COMPLETIONS = 6;

function columnOrders() {
  return shownColumns.flatMap(({ name, cells }) => {
    const filled = cells.filter(Boolean);
    const read = name === about.date ? Date.parse : Number;
    const sortable = filled.length > 0 && filled.every((cell) => Number.isFinite(read(cell)));
    const by = (row) => (cells[row] ? read(cells[row]) : null);
    const meaning = name === about.date ? "latest first" : "highest first";
    return sortable ? [{ key: `column:${name}`, name: capitalise(name), meaning, by }] : [];
  });
}

function dropdown(name, label, choices, onchange) {
  const options = choices.map(([value, text]) => el("option", { value }, truncate(text, 70)));
  const select = el("select", { name, onchange, autocomplete: "off" }, options);
  return { select, label, field: el("label", null, el("span", { dir: "auto" }, label), select) };
}

export function ideasView() {
  const search = document.getElementById("search");
  const orders = [
    { key: "rank", name: "Rank", meaning: "best first" },
    ...measures,
    ...Object.values(rewards),
    ...counts,
    ...columnOrders(),
  ];
  const described = ({ key, name, meaning }) => [key, meaning ? `${name}: ${meaning}` : name];
  const all = ["", "All"];
  const rest = unthemed.ideas > 0 ? [unthemed] : [];
  const theme = dropdown(
    "theme",
    "Theme",
    [
      all,
      ...[...themes, ...rest].map(({ theme, label, ideas }) => [
        theme,
        `${label} (${integer(ideas)})`,
      ]),
    ],
    change,
  );
  const kind = dropdown(
    "class",
    "Class",
    [
      all,
      ...Object.entries(CLASSES).map(([key, meaning]) =>
        described({ key, name: capitalise(key), meaning }),
      ),
      ...rest.map(({ theme, label }) => [theme, label]),
    ],
    change,
  );
  const filters = [...facets]
    .filter(([, values]) => values.size <= MOST_CHOICES)
    .map(([name, values]) => ({
      name,
      ...dropdown(
        `facet:${name}`,
        capitalise(name),
        [all, ...[...values.keys()].map((value) => [value, value])],
        change,
      ),
    }));
  const sort = dropdown("sort", "Sort by", orders.map(described), change);
  const count = el("p.count", { role: "status" });
  const printed = el("p.note.on-paper");
  const spellings = el("div");
  const results = el("div.results");
  const plot = scatterPlot();
  const narrowing = [theme, kind, ...filters];
  const selects = [...narrowing, sort].map(({ select }) => select);
  let [rows, shown] = [[], null];

  const clear = button(
    ".quiet-button",
    () => {
      for (const control of [search, ...narrowing.map(({ select }) => select)]) control.value = "";
      change();
      theme.select.focus();
    },
    "Clear",
  );

  /** Put the controls into the address. Back undoes a whole search, not each of its letters. */
  function change({ type } = {}) {
    const chosen = selects.map(({ name, value, selectedIndex }) => [
      name,
      selectedIndex ? value : "",
    ]);
    const step = type !== "input" || !recall("search");
    remember({ section: "ideas", search: search.value, ...Object.fromEntries(chosen) }, { step });
    restore();
  }

  function restore() {
    if (search.value !== recall("search")) search.value = recall("search");
    for (const select of selects) {
      const place = [...select.options].findIndex(({ value }) => value === recall(select.name));
      select.selectedIndex = Math.max(place, 0);
    }
    const settings = JSON.stringify([search, ...selects].map(({ value }) => value));
    if (settings !== shown) update();
    shown = settings;
  }

  /** Offer the words that start as the last one typed does. */
  function nothingFound() {
    const [, before, last] = search.value.trim().match(/^(.*?)([\p{L}\p{M}]*)$/su);
    const offers = (last ? completions(last, COMPLETIONS) : []).map(spelling).map((word) =>
      chip(() => {
        search.value = before + word;
        change();
        search.focus();
      }, bdi(word)),
    );
    return [
      el(
        "p.empty",
        null,
        "No idea matches. Search finds whole words. Try fewer, or clear the filters.",
      ),
      el("p.chips", null, offers),
    ];
  }

  function update() {
    const number = theme.select.value;
    const query = {
      search: search.value,
      theme: number === NO_THEME ? number : number ? Number(number) : null,
      class: kind.select.value,
      where: filters
        .filter(({ select }) => select.value)
        .map(({ name, select }) => [name, select.value]),
    };
    const order = orders.find(({ key }) => key === sort.select.value);
    const by = order.by ?? order.of;
    rows = selectRows(query);
    if (by) rows = [...rows].sort((a, b) => (by(b) ?? -Infinity) - (by(a) ?? -Infinity) || a - b);
    const distinct = withoutCopies(rows);
    const sought = query.search.trim();
    const named = [...narrowing, sort]
      .filter(({ select }) => select.selectedIndex > 0)
      .map(({ label, select }) => `${label}: ${select.selectedOptions[0].text}`);
    count.textContent = countLine(rows, distinct) + (sought ? `, for “${sought}”` : "");
    printed.textContent = named.join(" · ");
    clear.hidden = !(query.search || narrowing.some(({ select }) => select.value));
    setChildren(
      results,
      rows.length ? ideaList(distinct, 8, () => ({ query, extra: order })) : nothingFound(),
    );
    const [word] = typedWords(sought);
    const byColumn = sought ? rows.length - selectRows({ ...query, textOnly: true }).length : 0;
    setChildren(
      spellings,
      byColumn > 0 &&
        el(
          "p.note.by-column",
          null,
          `${integer(byColumn)} of these match through a column beside the text.`,
        ),
      word !== undefined && spellingChips(word, { ...query, search: "", ...wordQuery(word) }),
    );
    plot.show(rows, query);
  }

  search.oninput = (event) => {
    change(event);
    document.getElementById("ideas").scrollIntoView();
  };
  // The results are far from the box in the page's order, and next to it in the reader's.
  search.onkeydown = (event) => {
    const onward = (event.key === "Tab" && !event.shiftKey) || event.key === "Enter";
    const first = search.value.trim() && results.querySelector("button:not([hidden])");
    if (!onward || event.isComposing || !first) return;
    event.preventDefault();
    first.focus();
  };
  restore();
  onRestore("ideas", restore);
  return [
    el(
      "p.lead",
      null,
      `You can read ${holdsAll ? "every idea" : `${integer(allRows.length)} of the ideas`} here, in the writer’s own words.`,
    ),
    el(
      "p.note",
      null,
      "Search at the top of the page, or narrow the list here. Choose an idea to see why it stands where it does.",
    ),
    el(
      "div.filters",
      null,
      [theme, kind, ...filters, sort].map(({ field }) => field),
    ),
    el(
      "div.browse",
      null,
      el(
        "div.card",
        null,
        el(
          "div.list-head",
          null,
          count,
          clear,
          button(".quiet-button", () => download(rows), "Download"),
        ),
        printed,
        spellings,
        results,
      ),
      plot.element,
    ),
  ];
}

// --- Authority against expertise. It is a canvas, as there may be many thousands of points.

const PADDING = 8;
const HIT_RADIUS = 12;
const CORNERS = [
  { name: "Specific, less shared", shared: false, specific: true },
  { name: "Shared and specific", shared: true, specific: true },
  { name: "Low on both", shared: false, specific: false },
  { name: "Shared, less specific", shared: true, specific: false },
];

function tracePoint(context, kind, x, y, size) {
  context.beginPath();
  if (kind === "emerging") {
    context.rect(x - 0.9 * size, y - 0.9 * size, 1.8 * size, 1.8 * size);
  } else if (kind === "anomalous") {
    for (const [dx, dy] of [
      [0, -1.25],
      [1.25, 0],
      [0, 1.25],
      [-1.25, 0],
    ])
      context.lineTo(x + dx * size, y + dy * size);
  } else context.arc(x, y, size, 0, 2 * Math.PI);
  context.fill();
}

function scatterPlot() {
  const { authority, expertise } = rewards;
  const canvas = el("canvas", {
    role: "img",
    "aria-label": "Authority against expertise, a point for each idea",
  });
  let [side, shown, chosen] = [0, allRows, {}];
  const xOf = (row) => PADDING + authority.of(row) * (side - 2 * PADDING);
  const yOf = (row) => side - PADDING - expertise.of(row) * (side - 2 * PADDING);

  function draw() {
    if (!side) return;
    const [context, style] = [canvas.getContext("2d"), getComputedStyle(canvas)];
    const colours = Object.fromEntries(
      [...Object.keys(CLASSES), "none", "line"].map((name) => [
        name,
        style.getPropertyValue(`--${name}`),
      ]),
    );
    canvas.width = canvas.height = 2 * side;
    context.scale(2, 2);
    context.fillStyle = colours.line;
    context.fillRect(side / 2, 0, 1, side);
    context.fillRect(0, side / 2, side, 1);
    if (shown.length < allRows.length)
      for (const row of allRows) context.fillRect(xOf(row) - 1, yOf(row) - 1, 2, 2);
    const size = shown.length > 5000 ? 1.2 : shown.length > 1000 ? 2 : 3.2;
    context.globalAlpha = shown.length > 1000 ? 0.55 : 0.8;
    for (const row of shown) {
      context.fillStyle = colours[classOf(row)];
      tracePoint(context, classOf(row), xOf(row), yOf(row), size);
    }
  }

  function pointAt({ offsetX, offsetY }) {
    let [best, least] = [null, HIT_RADIUS];
    for (const row of shown) {
      const distance = Math.hypot(xOf(row) - offsetX, yOf(row) - offsetY);
      if (distance < least) [best, least] = [row, distance];
    }
    return best;
  }

  canvas.onpointermove = (event) => {
    const row = pointAt(event);
    canvas.style.cursor = row === null ? "" : "pointer";
    showTooltip(row === null ? null : oneLine(ideas.text[row]), event);
  };
  canvas.onpointerleave = () => showTooltip(null);
  canvas.onclick = (event) => pointAt(event) !== null && openIdea(pointAt(event));

  const corners = CORNERS.map(({ name, shared, specific }) => {
    const corner = { authority: shared, expertise: specific };
    const open = () => openIdeas("Authority and expertise", name, { ...chosen, corner });
    return button(".corner", open, name);
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  const frame = responsive(el("div.frame", null, canvas), (width) => {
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
    show(rows, query) {
      [shown, chosen] = [rows, query];
      draw();
    },
  };
}
