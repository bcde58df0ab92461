// The first screen: how many ideas, the main themes, and the ideas to read first.
import { onRestore, recall, remember } from "lla/address.js";
import { CLASSES, about, allRows, holdsAll, measures, themes, unthemed } from "lla/data.js";
import { bdi, button, el, setChildren } from "lla/dom.js";
import { capitalise, integer, month, percent, pluralise } from "lla/format.js";
import { classMark, ideaCard, openTheme, rankBasis } from "lla/panel.js";
import { withoutCopies } from "lla/selection.js";

const FIRST_THEMES = 14;
const LEADING_THEMES = 3;
const FIRST_IDEAS = 5;

function lead() {
  const names = [...themes]
    .sort((a, b) => b.share - a.share)
    .slice(0, LEADING_THEMES)
    .map(({ label }) => el("b", null, "“", bdi(label), "”"));
  if (!names.length) return el("p.lead", null, "No subject comes up often enough to form a theme.");
  const before = (at) => (at === 0 ? "" : at < names.length - 1 ? ", " : " and ");
  return el(
    "p.lead",
    null,
    "People wrote most about ",
    names.map((name, at) => [before(at), name]),
    ".",
  );
}

function headline() {
  const from = about.people
    ? [
        ` from ${about.at_least}`,
        el("b", null, about.people === 1 ? "1 person" : `${integer(about.people)} people`),
      ]
    : "";
  const span = about.span && [...new Set(about.span.map(month))].join(" to ");
  return el(
    "p.headline",
    null,
    el("b", null, pluralise(about.total, "idea")),
    from,
    " in ",
    el("b", null, pluralise(themes.length, "theme")),
    span && `, ${span}`,
    ".",
    !holdsAll && [
      " ",
      el("a", { href: "#method" }, `This page holds ${integer(allRows.length)} of the ideas.`),
    ],
  );
}

function themeBar(theme) {
  const width = (100 * theme.ideas) / Math.max(themes[0]?.ideas ?? 0, unthemed.ideas);
  return el(
    "li",
    null,
    button(
      ".theme-bar",
      () => openTheme(theme),
      el("span.name", { title: theme.label }, bdi(theme.label)),
      el("span.track", null, el(`span.fill.${theme.theme_class}`, { style: `width: ${width}%` })),
      el("span.number.opens", null, integer(theme.ideas)),
      el("span.number.quiet", null, percent(theme.share)),
    ),
  );
}

/** Share the first screen among the classes: two themes of each, and then the largest. */
function firstThemes() {
  // The button for the rest takes a line too.
  if (themes.length <= FIRST_THEMES + 1) return new Set(themes);
  const leading = Object.keys(CLASSES).flatMap((name) =>
    themes.filter((theme) => theme.theme_class === name).slice(0, 2),
  );
  return new Set([...new Set([...leading, ...themes])].slice(0, FIRST_THEMES));
}

function themeColumn() {
  const first = firstThemes();
  const groups = Object.entries(CLASSES).map(([name, meaning]) => {
    const members = themes.filter((theme) => theme.theme_class === name);
    const bars = members.map((theme) => {
      const bar = themeBar(theme);
      bar.classList.toggle("later", !first.has(theme));
      return bar;
    });
    return (
      members.length > 0 && [
        el(
          "h3.class-head",
          null,
          classMark(name),
          capitalise(name),
          el("span.quiet", null, meaning),
        ),
        el("ol.theme-bars", null, bars),
      ]
    );
  });
  const later = themes.filter((theme) => !first.has(theme));
  const held = pluralise(
    later.reduce((sum, theme) => sum + theme.ideas, 0),
    "idea",
  );
  const show = () => {
    const all = column.classList.toggle("all", recall("themes") === "all");
    const rest = `Show all ${integer(themes.length)} themes: ${integer(later.length)} more, with ${held}`;
    setChildren(more, all ? "Show fewer themes" : rest);
  };
  const more = button(".more", () => {
    remember({ themes: recall("themes") ? "" : "all" }, { step: false });
    show();
  });
  const column = el(
    "div.card.themes",
    null,
    el("h2", null, "What people talk about"),
    el(
      "p.note",
      null,
      themes.length
        ? "A theme is a group of ideas with shared wording. Choose one to read its ideas."
        : "These ideas share too little wording to form a theme.",
      about.weighted && " Shares are weighted, and numbers of ideas are not.",
    ),
    groups,
    unthemed.ideas > 0 && el("ol.theme-bars.unthemed", null, themeBar(unthemed)),
    later.length > 0 && more,
  );
  show();
  onRestore("themes", show);
  return column;
}

function firstIdeas() {
  const rows = withoutCopies(allRows).slice(0, FIRST_IDEAS);
  const support = measures.find(({ key }) => key === "support");
  return el(
    "div.card.first",
    null,
    el("h2", null, "Ideas to read first"),
    el(
      "p.note",
      null,
      `Ranked by ${rankBasis()}`,
      about.within && [", within each ", bdi(about.within)],
      ". ",
      support && `Support is ${support.meaning}.`,
    ),
    el(
      "ol.ideas",
      null,
      rows.map((row) => ideaCard(row, { most: 150 })),
    ),
    el("a.more", { href: "#ideas" }, "Browse all ideas"),
  );
}

export function overview() {
  const measured = about.learned ? "Themes measure" : "Themes and ranks measure";
  const long = about.length_correlation > 0.8;
  return [
    lead(),
    headline(),
    el(
      "p.caveat",
      null,
      el("b", null, `${measured} wording, not support.`),
      ` “Popular” means ${CLASSES.popular}, whether for or against. `,
      long
        ? "Here the rank is close to an order by length."
        : "A high rank is a reason to read an idea, not a verdict on it.",
    ),
    el("div.columns", null, themeColumn(), firstIdeas()),
  ];
}
