// The sections of further results: their sentences, and a drawing for each kind of block.
import {
  curvesBlock,
  indexBlock,
  phrasesBlock,
  quadrantsBlock,
  rangesBlock,
  sparksBlock,
  volumeBlock,
} from "lla/charts.js";
import { bdi, el } from "lla/dom.js";
import { ideaList } from "lla/panel.js";
import { heatBlock, tableBlock } from "lla/tables.js";

function ideasBlock({ rows, reasons, wide }) {
  const held = rows
    .map((row, at) => ({ row, reason: reasons?.[at] }))
    .filter(({ row }) => row !== null);
  if (!held.length) return el("p.empty", null, "None.");
  return ideaList(
    held.map(({ row }) => row),
    wide ? 50 : 3,
    (at) => ({ reason: held[at].reason, most: 200 }),
  );
}

const RENDERERS = {
  curves: curvesBlock,
  heat: heatBlock,
  ideas: ideasBlock,
  index: indexBlock,
  phrases: phrasesBlock,
  quadrants: quadrantsBlock,
  ranges: rangesBlock,
  sparks: sparksBlock,
  table: tableBlock,
  volume: volumeBlock,
};

/** Set the names that a sentence quotes in bold. Only one with commas keeps quotes. */
function withNames(sentence) {
  const parts = sentence.split(/(“[^”]*”|(?<=^|[ (])(?:'[^']+'|"[^"]+")(?=$|[ .,;:)]))/);
  return parts.map((part, at) => {
    if (at % 2 === 0) return part;
    return part[0] === "“"
      ? bdi(part)
      : el("b", null, bdi(part.includes(",") ? `“${part.slice(1, -1)}”` : part.slice(1, -1)));
  });
}

export function resultView({ lead, sentences, blocks }) {
  return [
    lead !== "" && el("p.lead", null, withNames(lead)),
    el(
      "ul.findings",
      null,
      sentences.map((sentence) => el("li", null, withNames(sentence))),
    ),
    el(
      "div.blocks",
      null,
      blocks.map((block) =>
        el(
          `figure.card.block.of-${block.kind}`,
          { class: block.half ? "half" : null },
          block.title ? el("h3", null, block.title) : null,
          block.note ? el("p.note", null, block.note) : null,
          RENDERERS[block.kind](block),
        ),
      ),
    ),
  ];
}
