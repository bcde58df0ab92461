// Drill-down: the side panel, and the idea cards and links that open it. They are one module, as
// a card opens the panel and the panel lists cards.
import { recall, remember } from "lla/address.js";
import {
  CLASSES,
  NO_THEME,
  about,
  allRows,
  blocks,
  data,
  facets,
  holdsAll,
  ideas,
  measures,
  rewards,
  shownColumns,
  themeByNumber,
  themes,
  unthemed,
} from "lla/data.js";
import { bdi, button, el, paginate, setChildren, showTooltip } from "lla/dom.js";
import { capitalise, formatted, integer, percent, percentile, pluralise } from "lla/format.js";
import { download, markedSpans, selectRows, withoutCopies } from "lla/selection.js";
import {
  contributions,
  formsOf,
  isFeature,
  nearest,
  pairsIn,
  pairsOf,
  phraseWords,
  spelling,
  themeEvidence,
  wordsOf,
} from "lla/words.js";

// --- The panel and its history.

// A page of the panel is its kind and plain arguments, so that the address can hold it.
const PAGES = {
  cell: cellPage,
  idea: ideaPage,
  ideas: listPage,
  targets: targetsPage,
  theme: themePage,
  word: wordPage,
};

// What the panel has shown since it opened, for the Back button.
let panelHistory = [];

const page = (eyebrow, title, ...body) => ({ eyebrow, title, body });

function showPage({ eyebrow, title, body, scroll, address }) {
  const panel = document.getElementById("panel");
  // A selection that is released outside also clicks the backdrop, but it began inside.
  panel.onpointerdown = ({ target }) => {
    panel.onclick = (click) => {
      if (target === panel && click.target === panel) panel.close();
    };
  };
  panel.onclose = () => panel.open || remember({ open: "" });
  const heading = el("h2", { id: "panel-title", dir: "auto", tabindex: -1 }, title);
  const close = button(".quiet-button", () => panel.close(), "Close");
  const tools = el(
    "div.panel-tools",
    null,
    panelHistory.length > 1 && button(".quiet-button", previousPage, "← Back"),
    close,
  );
  const sheet = el("div.sheet", null, tools, el("p.eyebrow", null, eyebrow), heading, body);
  setChildren(panel, sheet);
  if (!panel.open) panel.showModal();
  heading.focus();
  sheet.scrollTop = scroll ?? 0;
  remember({ open: address ?? "" });
}

function previousPage() {
  panelHistory.pop();
  showPage(panelHistory.at(-1));
}

function nextPage(next) {
  const panel = document.getElementById("panel");
  showTooltip(null);
  if (panel.open) panelHistory.at(-1).scroll = panel.firstChild.scrollTop;
  else panelHistory = [];
  panelHistory.push(next);
  showPage(next);
}

let diverted = null;

/** Hand every link to `follow`, for a host that keeps the ideas outside the page. */
export const divertLinks = (follow) => (diverted = follow);

function open(kind, ...values) {
  if (diverted) return diverted(kind, ...values);
  nextPage({ ...PAGES[kind](...values), address: JSON.stringify([kind, ...values]) });
}

/** Show any content, which the address will not hold. */
export const openPanel = (...content) => nextPage(page(...content));
export const openIdea = (row, query = {}) => open("idea", ideas.id[row], query);
export const openIdeas = (eyebrow, title, query) => open("ideas", eyebrow, title, query);
export const openTheme = (theme) => open("theme", theme.theme);
export const openWord = (word) => open("word", word);
export const openTargets = (targets) => open("targets", targets);
export const openCell = (block, { down, across }) =>
  open("cell", blocks.indexOf(block), down, across);

/** Show the page that the address names. */
export function restorePanel() {
  const [panel, address] = [document.getElementById("panel"), recall("open")];
  if (!address) return panel.close();
  if (panel.open && panelHistory.at(-1).address === address) return;
  if (panel.open && panelHistory.at(-2)?.address === address) return previousPage();
  try {
    const [kind, ...values] = JSON.parse(address);
    nextPage({ ...PAGES[kind](...values), address });
  } catch {
    // The address was cut short, or is that of another report.
    panel.close();
  }
}

// --- Idea cards and lists.

const EXCERPT = 260;

/** Each class has a shape as well as a colour. */
export function classMark(name) {
  const label = name in CLASSES ? `${name}: ${CLASSES[name]}` : "no theme";
  return el(`span.shape.${name}`, { role: "img", "aria-label": name, title: label });
}

function themeLink(number) {
  const theme = themeByNumber.get(number);
  if (!theme) return el("span.quiet", null, number === null ? "no theme" : "a former theme");
  return button(
    ".theme-link",
    () => openTheme(theme),
    classMark(theme.theme_class),
    bdi(theme.label),
  );
}

/** Return a text with the query's words, or other spans, marked. A long one is cut to the first. */
export function markedText(text, query = {}, most = Infinity, spans = markedSpans(text, query)) {
  const late = text.length > most && spans.length && spans[0][1] > most - 40;
  const wordEnd = (at) => at + Math.max(text.slice(at, at + 20).indexOf(" "), 0);
  const from = late ? Math.min(wordEnd(Math.max(spans[0][0] - 70, 0)), spans[0][0]) : 0;
  const to = text.length - from > most + 20 ? wordEnd(from + most) : text.length;
  const parts = [from > 0 && "…"];
  let at = from;
  for (const [start, end] of spans.filter(([start]) => start < to)) {
    parts.push(text.slice(at, start), el("mark", null, text.slice(start, end)));
    at = end;
  }
  return [parts, text.slice(at, to), to < text.length && "…"];
}

/** Green would praise an idea that most voted against, or that drew fewer votes than usual. */
const isBacked = (support, format) => support > (format === "times" ? 1 : 0.5);

/** Return the facts beside an idea's text. `extra` are scores to show beside support. */
function ideaFacts(row, query, ...extra) {
  const sought = new Set(query?.runs?.flat());
  const support = measures.filter(({ key }) => key === "support");
  const scores = [...new Set([...support, ...extra])].filter((score) => score?.of?.(row) != null);
  const cells = shownColumns.filter(({ cells }) => cells[row]);
  const copies = ideas.copies[row];
  return el(
    "p.facts",
    null,
    scores.map(({ key, name, meaning, of, format }) =>
      el(
        `span.score.${key === "support" && isBacked(of(row), format) ? "support" : "plain"}`,
        { title: meaning },
        name,
        " ",
        el("b", null, formatted(of(row), format)),
      ),
    ),
    themeLink(ideas.theme[row]),
    copies > 1 && el("span.tag", { title: "Copies" }, `sent ${integer(copies)} times`),
    cells.map(({ name, cells }) =>
      el(
        "span.cell",
        { title: name },
        name !== about.date &&
          /^([\d\W]+|yes|no|true|false)$/i.test(cells[row]) && [bdi(name), " "],
        bdi(cells[row]),
      ),
    ),
    wordsOf(row)
      .filter(isFeature)
      .map((word) =>
        el("span.tag", null, el(sought.has(word) ? "mark" : "span", null, bdi(spelling(word)))),
      ),
  );
}

/** Keep only the line breaks that part a title or an item from what follows it. */
const withBareLines = (text) =>
  text.replace(/\s+/g, (gap, at) =>
    gap.includes("\n") &&
    /[\p{L}\p{N})]/u.test(text[at - 1] ?? "") &&
    /[^\p{Ll}\d]/u.test(text[at + gap.length] ?? "")
      ? "\n"
      : " ",
  );

export function ideaCard(row, { query, extra, reason, most = EXCERPT } = {}) {
  const text = ideas.text[row].trim()
    ? markedText(withBareLines(ideas.text[row]), query, most)
    : `Record ${ideas.id[row]}`;
  const opener = el(
    "button.idea-text",
    { type: "button", dir: "auto", onclick: () => openIdea(row, query) },
    text,
  );
  const title = `Rank ${integer(ideas.rank[row])} of ${pluralise(ideas.rivals?.[row] ?? about.total, "idea")}`;
  return el(
    "li.idea",
    { "data-id": ideas.id[row] },
    el(
      ideas.rank[row] > 9999 ? "span.rank.long" : "span.rank",
      { title },
      el("small", null, "rank "),
      integer(ideas.rank[row]),
    ),
    el("div", null, opener, reason && el("p.reason", null, reason), ideaFacts(row, query, extra)),
  );
}

export function ideaList(rows, first, optionsOf = () => ({})) {
  const list = el("ol.ideas");
  return [list, paginate(rows, list, (row, at) => ideaCard(row, optionsOf(at)), first, 30)];
}

// --- The ideas of a theme, word or pair, with the matching words marked.

export function countLine(rows, distinct = rows) {
  const copies = rows.length - distinct.length;
  const folded = copies
    ? `, ${integer(copies)} of them folded in as ${copies > 1 ? "copies" : "a copy"}`
    : "";
  const scope = holdsAll ? "" : ` among the ${integer(allRows.length)} in this page`;
  return `${pluralise(rows.length, "idea")}${scope}${folded}`;
}

function matchingIdeas(query) {
  const rows = selectRows(query);
  const distinct = withoutCopies(rows);
  const save = rows.length > 0 && button(".quiet-button", () => download(rows), "Download");
  return [
    el("div.list-head", null, el("p.count", null, countLine(rows, distinct)), save),
    !holdsAll &&
      rows.length === 0 &&
      el("p.empty", null, "The ideas that this page lacks are in ideas.csv."),
    ideaList(distinct, 20, () => ({ query })),
  ];
}

function listPage(eyebrow, title, query, ...introduction) {
  return page(eyebrow, title, introduction, matchingIdeas(query));
}

export const chip = (onclick, ...children) => button(".chip", onclick, ...children);

export const countChip = (onclick, name, count) =>
  chip(onclick, bdi(name), count ? el("small.opens", null, integer(count)) : null);

function chipRow(title, chips) {
  return chips.length > 0 && [el("h3", null, title), el("p.chips", null, chips)];
}

export const wordQuery = (word) => ({ runs: [[word]] });

/** Offer each spelling apart, as the stemmer may join two words: animal and animation. */
export function spellingChips(word, within = wordQuery(word)) {
  const chips = formsOf(word).flatMap((form) => {
    const query = { ...within, form };
    const count = selectRows(query).length;
    return count ? countChip(() => openIdeas("Spelling", form, query), form, count) : [];
  });
  const title = el("span.note", null, "The themes count these as one word:");
  return chips.length > 1 && el("p.chips.spellings", null, title, chips);
}

function wordPage(word) {
  const linked = data.links.filter((link) =>
    link.slice(0, 2).some((end) => data.nodes[end][0] === word),
  );
  return listPage(
    "Word",
    spelling(word),
    wordQuery(word),
    spellingChips(word),
    chipRow(
      "Its main pairs",
      linked.map((link) => chip(() => openLink(link), bdi(link[2]))),
    ),
  );
}

/** A link of the network stands for the pair that names it, in that order. */
export function linkQuery([low, high, phrase]) {
  const words = phraseWords(phrase);
  const run = [data.nodes[low][0], data.nodes[high][0]];
  return { runs: [run.sort((a, b) => words.lastIndexOf(a) - words.lastIndexOf(b))] };
}

export const openLink = (link) => openIdeas("Word pair", link[2], linkQuery(link));

/**
 * Return the runs of words to look for. A negated phrase may start with words of its negation,
 * which are no part of the pair that a result counts.
 */
function phraseRuns(phrase, isCounted) {
  const run = phraseWords(phrase);
  const shorter = [isCounted ? [] : run, run.slice(-2), run.slice(0, 2)];
  return [shorter.find((each) => selectRows({ runs: [each] }).length) ?? run];
}

export function openPhrase(phrase, query = {}) {
  const runs = phraseRuns(phrase, "where" in query);
  const eyebrow = [
    runs[0].length > 1 ? "Word pair" : "Word",
    ...(query.where ?? []).map(([, value]) => value),
  ];
  openIdeas(eyebrow.join(" · "), phrase, { ...query, runs });
}

const themeWords = (theme) => theme?.top_words.flatMap((text) => phraseWords(text).slice(-1));

function themePage(number) {
  if (number === NO_THEME) {
    const why = el("p", null, "Nothing ties these ideas to any of the themes.");
    return listPage("Ideas", unthemed.label, { theme: NO_THEME }, why);
  }
  const theme = themeByNumber.get(number);
  const query = { theme: theme.theme, marks: themeWords(theme) };
  const parts = data.subthemes
    .map((part, subtheme) => ({ ...part, subtheme }))
    .filter((part) => part.theme === theme.theme)
    .map(({ label, ideas, subtheme }) =>
      countChip(() => openIdeas("Sub-theme", label, { ...query, subtheme }), label, ideas),
    );
  const people = theme.authors
    ? `, from ${about.at_least}${theme.authors === 1 ? "1 person" : `${integer(theme.authors)} people`}`
    : "";
  const typical = theme.ideas > 8 ? theme.rows.filter((row) => row !== null) : [];
  return listPage(
    [classMark(theme.theme_class), `Theme · ${CLASSES[theme.theme_class]}`],
    theme.label,
    query,
    // A divided theme has a sentence from each side.
    theme.description !== "" &&
      theme.description
        .split(" | ")
        .map((said, at) =>
          el("p", null, at ? "Also said: “" : "One person writes: “", bdi(said), "”"),
        ),
    el(
      "p",
      null,
      `${pluralise(theme.ideas, "idea")}, ${percent(theme.share)} of all${about.weighted ? " (weighted)" : ""}${people}. `,
      `Of these, ${integer(theme.sure)} clearly belong here`,
      theme.sure < theme.ideas
        ? `, and the place of ${integer(theme.ideas - theme.sure)} is doubtful.`
        : ".",
    ),
    parts.length > 1 && chipRow("Sub-themes", parts),
    chipRow(
      "Its phrases",
      theme.top_pairs.map((phrase) => chip(() => openPhrase(phrase), bdi(phrase))),
    ),
    chipRow(
      "Its words",
      theme.top_words.map((word) => chip(() => openPhrase(word), bdi(word))),
    ),
    typical.length > 0 && [
      el("h3", null, "Typical ideas"),
      el(
        "ol.ideas.typical",
        null,
        typical.map((row) => ideaCard(row, { query })),
      ),
    ],
    el("h3", null, "All its ideas, by rank"),
  );
}

// --- Why an idea has its theme and its rank.

const PAIRS_PER_CLASS = 16;
const NEIGHBOURS = 5;
const THEME_WORDS = 4;

export function rankBasis() {
  if (about.learned) return "what was learned from the jury’s judgements";
  if (about.paper) return "value, which counts an idea’s word pairs";
  return "how far an idea both says what others say and adds specific content";
}

function themeReasons(row) {
  const theme = themeByNumber.get(ideas.theme[row]);
  const say = (...parts) => el("p.why-theme", null, parts);
  if (!theme) return say("Nothing in it ties it to one of the themes.");
  const name = ["“", bdi(theme.label), "”"];
  if (ideas.moved[row]) return say("The analyst put it in ", name, ".");
  const evidence = themeEvidence(row).slice(0, THEME_WORDS);
  const doubt = ideas.weak[row] === 1 && " Its place there is doubtful.";
  if (!evidence.length) {
    const by = about.embeddings ? "meaning" : "wording as a whole";
    return say(
      "No one word ties it to ",
      name,
      `, which is the nearest theme by its ${by}.`,
      doubt,
    );
  }
  const reasons = evidence.map(({ word, inside, all }) => {
    const [text, query] = [spelling(word), { ...wordQuery(word), theme: theme.theme }];
    const count = (size, onclick) => button(".text-link.opens", onclick, integer(size));
    return el(
      "li",
      null,
      ["Of ", count(all, () => openWord(word)), " ideas with ", el("b", null, bdi(text)), ", "],
      count(inside, () => openIdeas(`Word · ${theme.label}`, text, query)),
      " are in this theme.",
    );
  });
  return [
    say(
      "It uses words that are typical of ",
      name,
      ".",
      about.embeddings && " Its meaning counted too.",
      doubt,
    ),
    el("ul.evidence", null, reasons),
    !holdsAll && el("p.note", null, "These count only the ideas in this page."),
  ];
}

/** Say in one sentence what an idea is strong or weak in. */
function rankReason(row) {
  const copies = ideas.copies[row] > 1 ? " Copies count as one idea, and share its scores." : "";
  if (about.learned || about.paper) return `The rank follows ${rankBasis()}.${copies}`;
  const level = ({ of }) => ["less", "about as much", "more"][Math.floor(3 * of(row))];
  return (
    `Compared with most ideas, it has ${level(rewards.authority)} in common with what others say, and ` +
    `${level(rewards.expertise)} specific content. A high rank takes both. It goes by wording, ` +
    `not support.${copies}`
  );
}

function rewardRow(row, { key, name, meaning, of }) {
  const words = contributions(row, key);
  return el(
    "div.reward",
    { "data-reward": key },
    el(
      "p",
      null,
      el("span", null, el("b", null, name), `, for ${meaning}`),
      el("span.quiet", null, `above ${percentile(of(row))} of ideas`),
    ),
    el("div.meter", null, el("span", { style: `width: ${100 * of(row)}%` })),
    words.length > 0 &&
      el(
        "p.chips",
        null,
        words.map(({ word, share }) =>
          chip(() => openWord(word), bdi(spelling(word)), el("small", null, percent(share))),
        ),
      ),
  );
}

function pairRows(row) {
  const pairs = pairsOf(row);
  return Object.keys(CLASSES).map((name) => {
    const chips = pairs
      .filter(({ kind }) => kind === name)
      .slice(0, PAIRS_PER_CLASS)
      .map(({ run, phrase, negated }) =>
        chip(
          () => openIdeas("Word pair", phrase, { runs: [run] }),
          bdi(phrase),
          negated && el("small", null, "negated"),
        ),
      );
    const count = ideas[name][row];
    return (
      count > 0 && [
        el("p.pair-class", null, classMark(name), `${pluralise(count, "pair")} in ${name} themes`),
        el("p.chips", null, chips, count > chips.length && el("span.quiet", null, "…")),
      ]
    );
  });
}

function facetChips(row) {
  const further = [...facets].filter(([name]) => !data.shown.includes(name));
  return further.flatMap(([name, values]) =>
    [...values]
      .filter(([, rows]) => rows.includes(row))
      .map(([value]) =>
        chip(
          () => openIdeas(capitalise(name), value, { where: [[name, value]] }),
          el("small", null, bdi(name)),
          bdi(value),
        ),
      ),
  );
}

function ideaPage(id, query) {
  const row = ideas.id.indexOf(id);
  const rivals = ideas.rivals ? `${integer(ideas.rivals[row])} in its round` : integer(about.total);
  const copies = allRows.filter(
    (other) => other !== row && ideas.group[other] === ideas.group[row],
  );
  const near = nearest(row, NEIGHBOURS);
  const shared = { marks: wordsOf(row) };
  return page(
    ["Idea ", bdi(ideas.id[row])],
    `Rank ${integer(ideas.rank[row])} of ${rivals}`,
    ideas.text[row].trim() !== "" &&
      el("blockquote", { dir: "auto" }, markedText(ideas.text[row], query)),
    ideaFacts(row, query, ...measures),
    el("p.chips", null, facetChips(row)),
    el("h3", null, ideas.theme[row] === null ? "Why it has no theme" : "Why it is in its theme"),
    themeReasons(row),
    el("h3", null, "Why it has this rank"),
    el("p.why-rank", null, rankReason(row)),
    ["mixed_value", "authority", "expertise", "novelty"].map((key) => rewardRow(row, rewards[key])),
    ideas.value[row] > 0 && [el("h3", null, "Its word pairs"), pairRows(row)],
    el("h3", null, holdsAll ? "Nearest ideas" : "Nearest ideas in this page"),
    near.length === 0 && el("p.note", null, "No other idea shares a word."),
    el(
      "div.nearest",
      null,
      ideaList(
        near.map((each) => each.row),
        NEIGHBOURS,
        (at) => ({
          query: shared,
          reason: `${percent(near[at].cosine)} alike`,
        }),
      ),
    ),
    copies.length > 0 && [el("h3", null, "Its copies"), ideaList(copies, 3)],
  );
}

// --- A target is what a row, column or line of a chart stands for: a theme, a phrase, or a facet's value.

const themeOf = (target) => themeByNumber.get(target.theme);
export const targetName = (target) => themeOf(target)?.label ?? target.phrase ?? target.name;

/** Return the target that a name stands for: a theme, an event, or else a phrase. */
export function namedTarget(name) {
  const theme = themes.find(({ label }) => label === name);
  if (theme) return { theme: theme.theme };
  return facets.get("event")?.has(name) ? { facet: "event", name } : { phrase: name };
}

/** List the ideas that meet all the targets. A target's `words` are marked. */
function targetsPage(targets, ...introduction) {
  const named = targets.filter((target) => target.facet);
  const phrase = targets.find((target) => target.phrase)?.phrase;
  const query = {
    theme: targets.find(themeOf)?.theme,
    runs: phrase === undefined ? undefined : phraseRuns(phrase, true),
    where: named.map(({ facet, name }) => [facet, name]),
    marks: targets.flatMap(
      (target) => themeWords(themeOf(target)) ?? phraseWords(target.words ?? ""),
    ),
  };
  const kinds = new Set(
    targets.map((target) => capitalise(target.facet ?? (target.phrase ? "phrase" : "theme"))),
  );
  return listPage(
    [...kinds].join(" and "),
    targets.map(targetName).join(" · "),
    query,
    introduction,
  );
}

export function targetLink(target) {
  if (target.theme !== undefined) return themeLink(target.theme);
  if (target.phrase) return button(".text-link", () => openTargets([target]), bdi(target.phrase));
  if (!facets.has(target.facet)) return bdi(target.name);
  return button(".theme-link", () => openTargets([target]), bdi(target.name));
}

// --- A cell of a matrix.

const SHARED_PAIRS = 80;

/** Say what a cell counts, in its block's `sentence` if that has one, and then give its figures. */
export function describeCell({ down, across, sentence, base }, cell) {
  const sides = { down: down[cell.down], across: across[cell.across] };
  const { value, ideas, pairs, low, high, lift } = cell;
  const whole = sides[base ?? "down"];
  const fields = {
    down: targetName(sides.down),
    across: targetName(sides.across),
    size: pluralise(whole.size ?? themeOf(whole)?.ideas, "idea"),
    ideas: `${integer(ideas)} ${ideas === 1 ? "is" : "are"}`,
  };
  const figures = [
    percent(value),
    low != null && `95% interval ${percent(low)} to ${percent(high)}`,
    !sentence && ideas != null && pluralise(ideas, "idea"),
    pairs != null && pluralise(pairs, "pair"),
    lift != null && `${formatted(lift, "times")} the usual share`,
  ];
  return {
    plain: sentence?.replace(/\{(\w+)\}/g, (_, name) => fields[name]),
    figures: `${figures.filter(Boolean).join(", ")}.`,
  };
}

function cellPage(place, down, across) {
  const block = blocks[place];
  const targets = [block.down[down], block.across[across]];
  const cell = block.cells.find((each) => each.down === down && each.across === across);
  const { plain, figures } = describeCell(block, cell);
  const summary = [plain && el("p.lead", null, plain), el("p.note", null, figures)];
  return (block.opens === "shared" ? sharedPairsPage : targetsPage)(targets, summary);
}

function sharedPairsPage(targets, summary) {
  const either = targets.map(({ facet, name }) => [facet, name]);
  const [first, second] = either.map((where) => pairsIn(selectRows({ where: [where] })));
  const chips = [...first]
    .filter(([key]) => second.has(key))
    .map(([key, uses]) => ({ run: key.split(",").map(Number), uses: uses + second.get(key) }))
    .sort((a, b) => b.uses - a.uses)
    .slice(0, SHARED_PAIRS)
    .map(({ run, uses }) => {
      const words = run.map(spelling).join(" + ");
      return countChip(() => openIdeas("Word pair", words, { either, runs: [run] }), words, uses);
    });
  return page(
    "Word pairs in common",
    targets.map(targetName).join(" · "),
    summary,
    chipRow("The commonest, without their small words", chips),
  );
}
