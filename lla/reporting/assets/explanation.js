// Why an idea stands where it does.
import {
  CLASSES,
  about,
  allRows,
  data,
  facets,
  holdsAll,
  ideas,
  measures,
  rewards,
} from "./data.js";
import { el, own } from "./dom.js";
import { capital, counted, percent, whole } from "./format.js";
import { classMark, ideaFacts, ideaList, markedText } from "./cards.js";
import { openPanel } from "./panel.js";
import { chip, openIdeas, openWord } from "./reading.js";
import { earningWords, nearest, pairsOf, spelling, wordsOf } from "./words.js";

const PAIRS_PER_CLASS = 16;
const NEIGHBOURS = 5;

export function rankBasis() {
  if (about.learned) return "what was learned from the jury’s judgements";
  if (about.paper) return "value, which counts an idea’s word pairs";
  return "mixed value, which is high when an idea both says what others say and adds specific content";
}

function rewardRow(row, { key, name, meaning, of }) {
  const words = earningWords[key]?.(row) ?? [];
  return el(
    "div.reward",
    { "data-reward": key },
    el(
      "p",
      null,
      el("span", null, el("b", null, name), `, for ${meaning}`),
      el("span.quiet", null, `above ${percent(of(row))} of ideas`),
    ),
    el("div.meter", null, el("span", { style: `width: ${100 * of(row)}%` })),
    words.length > 0 &&
      el(
        "p.chips",
        null,
        words.map(({ word, share }) =>
          chip(() => openWord(word), own(spelling(word)), el("small", null, percent(share))),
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
          own(phrase),
          negated && el("small", null, "negated"),
        ),
      );
    const count = ideas[name][row];
    return (
      count > 0 && [
        el("p.pair-class", null, classMark(name), `${counted(count, "pair")} in ${name} themes`),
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
          () => openIdeas(capital(name), value, { where: [[name, value]] }),
          el("small", null, own(name)),
          own(value),
        ),
      ),
  );
}

export function openIdea(row, query) {
  const rivals = ideas.rivals ? `${whole(ideas.rivals[row])} in its round` : whole(about.total);
  const copies = allRows.filter(
    (other) => other !== row && ideas.group[other] === ideas.group[row],
  );
  const near = nearest(row, NEIGHBOURS);
  const shared = { marks: wordsOf(row) };
  openPanel(
    ["Idea ", own(ideas.id[row])],
    `Rank ${whole(ideas.rank[row])} of ${rivals}`,
    ideas.text[row].trim() !== "" &&
      el("blockquote", { dir: "auto" }, markedText(ideas.text[row], query)),
    ideaFacts(row, query, ...measures),
    ideas.weak[row] === 1 && el("p.note", null, "It fits no theme well."),
    el("p.chips", null, facetChips(row)),
    el("h3", null, "Why it stands there"),
    el("p.note", null, `The rank follows ${rankBasis()}.`),
    ["authority", "expertise", "novelty"].map((key) => rewardRow(row, rewards[key])),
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
