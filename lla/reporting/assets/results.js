// The sections of further results: their sentences, and a drawing for each kind of block.
import { el } from "./dom.js";
import { ideaList } from "./cards.js";
import { heatBlock } from "./heat.js";
import { phrasesBlock, rangesBlock } from "./ranges.js";
import { tableBlock } from "./tables.js";
import { indexBlock, sparksBlock, volumeBlock } from "./time.js";

function ideasBlock({ rows, reasons, wide }) {
  const held = rows.map((row, at) => ({ row, reason: reasons?.[at] })).filter(({ row }) => row !== null);
  if (!held.length) return el("p.empty", null, "None.");
  return ideaList(held.map(({ row }) => row), wide ? 20 : 3, (at) => ({ reason: held[at].reason }));
}

const DRAWINGS = {
  heat: heatBlock,
  ideas: ideasBlock,
  index: indexBlock,
  phrases: phrasesBlock,
  ranges: rangesBlock,
  sparks: sparksBlock,
  table: tableBlock,
  volume: volumeBlock,
};

export function resultView({ sentences, blocks }) {
  return [
    el("ul.findings", null, sentences.map((sentence) => el("li", null, sentence))),
    el("div.blocks", null, blocks.map((block) =>
      el(`figure.card.block.of-${block.kind}`, { class: block.half ? "half" : null },
        block.title ? el("h3", null, block.title) : null,
        block.note ? el("p.note", null, block.note) : null,
        DRAWINGS[block.kind](block)))),
  ];
}
