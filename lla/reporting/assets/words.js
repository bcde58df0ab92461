// The ideas' words and pairs, and where they stand in a text.
import { CLASSES, about, allRows, cached, ideas } from "lla/data.js";

const LETTERS = /[\p{L}\p{M}\p{N}\u00ad\u200c]+/gu;
const JOINER = /^[-‐·.'’&_]$/;
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}]/u;
const LONGEST_UNSPACED = 8;

/** Return the function that gives a row's part of a flat column. */
function ragged(values, counts) {
  const starts = new Uint32Array(counts.length + 1);
  counts.forEach((count, row) => (starts[row + 1] = starts[row] + count));
  return (row) => values.slice(starts[row], starts[row + 1]);
}

const wordCodes = () => ragged(ideas.words, ideas.word_counts);
const codesOf = (row) => cached(wordCodes)(row);
const wordIn = (code) => Math.floor(code / 10);

export const spelling = (word) => ideas.vocabulary[word];
export const wordsOf = (row) => codesOf(row).map(wordIn);

/** An attribute, such as district=Gràcia, pairs with every word of its row. */
export const isFeature = (word) => about.attributes && spelling(word).includes("=");

/** Fold case and accents, so that "cafe" finds "Café". */
export function fold(text) {
  const marks = /[\u00ad\u0300-\u036f\u064b-\u0652\u0640]/g;
  return text.normalize("NFKD").replace(marks, "").normalize("NFC").toLowerCase();
}

function dictionary() {
  const known = new Map(ideas.spellings.map((text, at) => [text, ideas.spelling_words[at]]));
  ideas.vocabulary.forEach((text, word) => known.set(text, word));
  return known;
}

const foldedVocabulary = () => ideas.vocabulary.map(fold);

function wordFor(text) {
  const plain = text
    .normalize("NFKC")
    .replace(/[\u00ad\u064b-\u0652\u0640]/g, "")
    .replace("’", "'");
  const known = cached(dictionary);
  const turkish = () => known.get(plain.replaceAll("İ", "i").replaceAll("I", "ı").toLowerCase());
  return known.get(text) ?? known.get(plain.toLowerCase()) ?? turkish();
}

/** Return the word that a reader typed, also in an inflection that no idea uses. */
export function typedWord(text) {
  const [known, typed] = [wordFor(text), fold(text)];
  if (known !== undefined || typed.length < 5) return known;
  const spellings = cached(foldedVocabulary);
  if (spellings.some((each) => each.includes(typed))) return undefined;
  for (let cut = 1; cut <= 3 && typed.length - cut >= 4; cut++) {
    const stem = typed.slice(0, -cut);
    const word = spellings.findIndex(
      (each) => each.startsWith(stem) && each.length <= stem.length + 1,
    );
    if (word >= 0) return word;
  }
  return undefined;
}

/** Return the content words of a text, each with its start and end. */
export function locate(text) {
  const found = [];
  const runs = [...text.matchAll(LETTERS)].map(({ 0: run, index }) => [index, index + run.length]);
  for (let at = 0; at < runs.length; at++) {
    const start = runs[at][0];
    // The longest known word wins, as "multi-agent" or "col·laboració" is one.
    let last = at;
    while (
      last < at + 3 &&
      runs[last + 1] &&
      JOINER.test(text.slice(runs[last][1], runs[last + 1][0]))
    )
      last++;
    while (last > at && wordFor(text.slice(start, runs[last][1])) === undefined) last--;
    const end = runs[(at = last)][1];
    const run = text.slice(start, end);
    const word = wordFor(run);
    if (word !== undefined) found.push({ word, start, end });
    else if (UNSPACED.test(run)) found.push(...locateUnspaced(run, start));
  }
  return found;
}

function* locateUnspaced(run, index) {
  for (let at = 0; at < run.length;) {
    let end = Math.min(at + LONGEST_UNSPACED, run.length);
    while (end > at && wordFor(run.slice(at, end)) === undefined) end--;
    if (end > at) yield { word: wordFor(run.slice(at, end)), start: index + at, end: index + end };
    at = Math.max(end, at + 1);
  }
}

/** Return the content words of a phrase from a table. */
export function phraseWords(phrase) {
  return phrase
    .split(" & ")
    .flatMap((part) => wordFor(part) ?? locate(part).map(({ word }) => word));
}

/** Say whether an idea holds these words in a row, inside one clause. */
export function containsRun(row, run) {
  const codes = codesOf(row);
  if (run.length > 1 && run.some(isFeature)) {
    return run.every((word) => codes.some((code) => wordIn(code) === word));
  }
  const fits = (code, at) => wordIn(code) === run[at] && (code % 10 > 0 || at === run.length - 1);
  return codes.some((_, start) => run.every((_, at) => fits(codes[start + at], at)));
}

/** Return an idea's distinct pairs, each with its class and its wording in that idea. */
export function pairsOf(row) {
  const [codes, text, pairs] = [codesOf(row), ideas.text[row], new Map()];
  const located = locate(text);
  codes.forEach((code, at) => {
    if (code % 10 === 0) return;
    const run = [wordIn(code), wordIn(codes[at + 1])];
    if (pairs.has(String(run))) return;
    const place = located.findIndex(
      ({ word }, next) => word === run[0] && located[next + 1]?.word === run[1],
    );
    const phrase =
      place < 0
        ? run.map(spelling).join(" ")
        : text.slice(located[place].start, located[place + 1].end);
    const kind = Object.keys(CLASSES)[((code % 10) - 1) % 5];
    pairs.set(String(run), { run, phrase, kind, negated: code % 10 > 5 });
  });
  return [...pairs.values()];
}

const contributionCodes = () => ({
  authority: ragged(ideas.authority_words, ideas.authority_counts),
  expertise: ragged(ideas.expertise_words, ideas.expertise_counts),
});

/** Return the words that contribute to an idea's authority or expertise, with their shares. */
export function contributions(row, reward) {
  const codes = cached(contributionCodes)[reward]?.(row) ?? [];
  return codes.map((code) => ({ word: Math.floor(code / 100), share: ((code % 100) + 1) / 100 }));
}

function tfidf(words) {
  const weights = new Map();
  for (const word of words) weights.set(word, (weights.get(word) ?? 0) + 1);
  let squares = 0;
  for (const [word, uses] of weights) {
    const rarity = Math.log((about.voters + 1) / Math.max(ideas.word_ideas[word], 1));
    weights.set(word, (1 + Math.log(uses)) * rarity);
    squares += weights.get(word) ** 2;
  }
  return { weights, length: Math.sqrt(squares) || 1 };
}

/** Return the ideas most like one, by the cosine that `Analysis.explain` uses. */
export function nearest(row, size) {
  const query = tfidf(wordsOf(row));
  const found = [];
  for (const other of allRows) {
    if (ideas.group[other] !== other || other === ideas.group[row]) continue;
    const words = wordsOf(other);
    if (!words.some((word) => query.weights.has(word))) continue;
    const { weights, length } = tfidf(words);
    let product = 0;
    for (const [word, weight] of weights) product += weight * (query.weights.get(word) ?? 0);
    found.push({ row: other, cosine: product / length / query.length });
  }
  return found.sort((a, b) => b.cosine - a.cosine).slice(0, size);
}

/** Count the ideas that hold each pair, among some rows. A key is its two words, as "3,8". */
export function pairsIn(rows) {
  const uses = new Map();
  for (const codes of rows.map(codesOf)) {
    const keys = codes.flatMap((code, at) =>
      code % 10 ? `${wordIn(code)},${wordIn(codes[at + 1])}` : [],
    );
    for (const key of new Set(keys)) uses.set(key, (uses.get(key) ?? 0) + 1);
  }
  return uses;
}
