// All ideas: search, filter, sort and download.
import {
  CLASSES,
  MOST_CHOICES,
  about,
  counts,
  facets,
  measures,
  rewards,
  shownColumns,
  themes,
} from "./data.js";
import { button, el, refill } from "./dom.js";
import { capital, shortened, whole } from "./format.js";
import { ideaList } from "./cards.js";
import { countLine } from "./reading.js";
import { scatter } from "./scatter.js";
import { choose, download, withoutCopies } from "./selection.js";

function columnOrders() {
  return shownColumns.flatMap(({ name, cells }) => {
    const filled = cells.filter(Boolean);
    const read = name === about.date ? Date.parse : Number;
    const sortable = filled.length > 0 && filled.every((cell) => Number.isFinite(read(cell)));
    const by = (row) => (cells[row] ? read(cells[row]) : null);
    const meaning = name === about.date ? "latest first" : "highest first";
    return sortable ? [{ key: `column:${name}`, name: capital(name), meaning, by }] : [];
  });
}

function chooser(name, label, choices, onchange) {
  const options = choices.map(([value, text]) => el("option", { value }, shortened(text, 70)));
  const select = el("select", { name, onchange }, options);
  return { select, field: el("label", null, el("span", { dir: "auto" }, label), select) };
}

export function ideaBrowser() {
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
  const theme = chooser(
    "theme",
    "Theme",
    [all, ...themes.map(({ theme, label, ideas }) => [theme, `${label} (${whole(ideas)})`])],
    update,
  );
  const kind = chooser(
    "class",
    "Class",
    [
      all,
      ...Object.entries(CLASSES).map(([key, meaning]) =>
        described({ key, name: capital(key), meaning }),
      ),
    ],
    update,
  );
  const filters = [...facets]
    .filter(([, values]) => values.size <= MOST_CHOICES)
    .map(([name, values]) => ({
      name,
      ...chooser(
        `facet:${name}`,
        capital(name),
        [all, ...[...values.keys()].map((value) => [value, value])],
        update,
      ),
    }));
  const sort = chooser("sort", "Sort by", orders.map(described), update);
  const count = el("p.count", { role: "status" });
  const results = el("div.results");
  const plot = scatter();
  let rows = [];

  const clear = button(
    ".quiet-button",
    () => {
      for (const control of [
        search,
        theme.select,
        kind.select,
        ...filters.map(({ select }) => select),
      ])
        control.value = "";
      update();
    },
    "Clear",
  );

  function update() {
    const query = {
      search: search.value,
      theme: theme.select.value ? Number(theme.select.value) : null,
      class: kind.select.value,
      where: filters
        .filter(({ select }) => select.value)
        .map(({ name, select }) => [name, select.value]),
    };
    const order = orders.find(({ key }) => key === sort.select.value);
    const by = order.by ?? order.of;
    rows = choose(query);
    if (by) rows = [...rows].sort((a, b) => (by(b) ?? -Infinity) - (by(a) ?? -Infinity) || a - b);
    const distinct = withoutCopies(rows);
    count.textContent =
      countLine(rows, distinct) + (query.search.trim() ? `, for “${query.search.trim()}”` : "");
    clear.hidden = !(query.search || theme.select.value || query.class || query.where.length);
    refill(
      results,
      rows.length
        ? ideaList(distinct, 8, () => ({ query, extra: order }))
        : el("p.empty", null, "No idea matches. Try fewer words, or clear the filters."),
    );
    plot.show(rows);
  }

  search.addEventListener("input", () => {
    update();
    document.getElementById("ideas").scrollIntoView();
  });
  update();
  return [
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
        results,
      ),
      plot.element,
    ),
  ];
}
