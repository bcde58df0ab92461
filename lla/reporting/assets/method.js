// The last section: the method, the options, the version, and what was set aside.
import { about, allRows, holdsAll } from "lla/data.js";
import { bdi, el } from "lla/dom.js";
import { integer, pluralise } from "lla/format.js";
import { rankBasis } from "lla/panel.js";

const glossary = () => [
  ["Word pair", "Two meaningful words that stand next to each other, such as “bus stop”."],
  [
    "Theme",
    "Words that people use together, and the ideas that use them. Labels come from the ideas’ own words.",
  ],
  [
    "Class",
    (about.paper
      ? "How well a theme’s pairs are connected: most for popular themes, less for emerging ones, least for anomalous ones."
      : "Popular themes are the largest, and emerging ones are smaller. A theme is anomalous only if its wording stands apart from the rest, so there may be none.") +
      " It needs no dates, so “emerging” does not mean growing.",
  ],
  ["Authority", "High for an idea that says what others say too."],
  ["Expertise", "High for an idea that adds specific content. It is no judgement of the writer."],
  [
    "Novelty",
    "How unlike the others an idea is. Padding raises it, so it should never decide a prize.",
  ],
  ["Rank", `Follows ${rankBasis()}. Text alone predicts winners only weakly.`],
];

const definitions = (rows) =>
  el(
    "dl",
    null,
    rows.map(([term, text]) => [el("dt", null, term), el("dd", null, bdi(text))]),
  );

const isSample = () => about.total > about.ideas;

function coverage() {
  if (holdsAll)
    return `It holds ${about.ideas === 1 ? "the one idea that was" : `all ${integer(about.ideas)} ideas that were`} analysed.`;
  const held = `It holds ${integer(allRows.length)} of the ${integer(about.total)} ideas`;
  if (isSample())
    return `${held}: the top ideas and a random sample. Search and lists cover only these.`;
  return `${held}: each theme’s best-ranked in proportion to its size, the best by each score and for each phrase shown, and those that a section names. Search and lists cover only these. The figures count all, and ideas.csv lists all.`;
}

export function methodView() {
  const aside = about.set_aside.map(([reason, count]) => `${reason}: ${integer(count)}`).join(", ");
  const lead = `A program sorted the ideas into themes by their ${about.embeddings ? "words and meaning" : "words"}, so some are misplaced, and the figures speak only for those who wrote.`;
  return [
    el("p.lead", null, lead),
    el(
      "div.columns",
      null,
      el(
        "div.card",
        null,
        el("h3", null, "What the words mean"),
        definitions(glossary()),
        el(
          "p.note",
          null,
          "The method is lexical link analysis, after Zhao, Zhou and Bellonio (2018). It reads only the wording.",
        ),
      ),
      el(
        "div.card",
        null,
        el("h3", null, "What this page holds"),
        el(
          "p",
          null,
          coverage(),
          " ",
          aside && !isSample()
            ? `Set aside, and not in it: ${pluralise(about.rows - about.ideas, "row")} (${aside}).`
            : "It holds no row that was set aside.",
          " E-mail addresses and phone numbers are masked where they were recognised. One that is",
          " written in an unusual way may remain. Names, street addresses, links, user names and",
          " other numbers, such as those of accounts or identity cards, are not masked.",
        ),
        el("h3", null, "Options"),
        definitions([...about.options, ["Version", `lla ${about.version}`]]),
        el("h3", null, "Notes"),
        el(
          "ul.notes",
          null,
          about.notes.map((note) => el("li", null, note)),
          about.private_notes > 0 &&
            el(
              "li",
              null,
              `Left out, as meant for the analyst alone: ${pluralise(about.private_notes, "note")}.`,
            ),
        ),
      ),
    ),
  ];
}
