// The ideas' words and pairs, and where they stand in a text.
import { CLASSES, about, allRows, cached, ideas } from "lla/data.js";

const LETTERS = /[\p{L}\p{M}\p{N}\u00ad\u200c]+/gu;
const JOINER = /^[-‐·.'’&_]$/;
// Scripts in which no space tells where a word ends.
export const UNSPACED =
  /[\p{sc=Hani}\p{sc=Hira}\p{sc=Kana}ー\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]/u;
const LONGEST_UNSPACED = 8;
// Regular endings, by which a form that no idea uses still finds its word. "News" is no plural.
const INFLECTIONS = [
  [/(?<=..)ies$/, "y"],
  [/(?<=..[^aeiou])y$/, "ies"],
  [/(?<=..[^siu])(?<!^new)s$/, ""],
  [/(?<=..(?:[sxz]|[cs]h))es$/, ""],
  [/(?<=..(?:[sxz]|[cs]h))$/, "es"],
  [/(?<=..[^s])(?<!^new)$/, "s"],
  [/(?<=....)(?:ing|ed)$/, ""],
];
// The endings that the English stemmer removes and that make another word, as in animal and
// animation, less a final e or s. In other languages they may mark only a case or a plural.
const DERIVATION = /(ly|er|ion|al|[ae]ncy?|[ae]nt|[ai]bl|ic|ism|at|ator|ity|ou|iv|is|ful|nes)$/;
// So that "árboles" is offered "árbol".
const [SHORTEST_STEM, LONGEST_ENDING] = [3, 3];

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

/** Fold case, accents and apostrophes, so that "cafe" finds "Café". */
export function fold(text) {
  const marks = /[\u00ad\u0300-\u036f\u064b-\u0652\u0640]/g;
  const plain = text.replace(/[‘’ʼ`´]/g, "'").normalize("NFKD");
  return plain.replace(marks, "").normalize("NFC").toLowerCase().replace(/ς/g, "σ");
}

function dictionary() {
  const known = new Map(ideas.spellings.map((text, at) => [text, ideas.spelling_words[at]]));
  ideas.vocabulary.forEach((text, word) => known.set(text, word));
  return known;
}

/** Return each word's spellings, and the words that each folded spelling stands for. */
function formIndex() {
  const [forms, words] = [ideas.vocabulary.map((text) => [text]), new Map()];
  ideas.spellings.forEach((text, at) => forms[ideas.spelling_words[at]].push(text));
  forms.forEach((texts, word) => {
    for (const text of new Set(texts.map(fold)))
      words.set(text, [...(words.get(text) ?? []), word]);
  });
  return { forms, words };
}

/** Return the spellings that the analysis counts as one word. */
export const formsOf = (word) => [...new Set(cached(formIndex).forms[word])];

/** Say whether a reader takes two spellings of one counted word for the same, as a plural or a tense is. */
export function isSameWord(...spellings) {
  const [a, b] = spellings.map((text) => fold(text).replaceAll("z", "s"));
  const ending = (text) =>
    text
      .replace(/ie[sd]$/, "y")
      .replace(/e?(?:ing|ed|s)?$/, "")
      .replace(/(.)\1$/, "$1")
      .match(DERIVATION)?.[0];
  const isSynonym = a.slice(0, SHORTEST_STEM) !== b.slice(0, SHORTEST_STEM);
  return !about.english || isSynonym || ending(a) === ending(b);
}

function wordFor(text) {
  const plain = text
    .normalize("NFKC")
    .replace(/[\u00ad\u064b-\u0652\u0640]/g, "")
    .replace("’", "'");
  const known = cached(dictionary);
  const turkish = () => known.get(plain.replaceAll("İ", "i").replaceAll("I", "ı").toLowerCase());
  return known.get(text) ?? known.get(plain.toLowerCase()) ?? turkish();
}

/** Return the words that a reader's spelling stands for. Accents count if an idea has them so. */
export function typedWords(text) {
  const { forms, words } = cached(formIndex);
  const [alike, word] = [words.get(fold(text)) ?? [], wordFor(text)];
  if (word === undefined) {
    const inflected = INFLECTIONS.map((rule) => words.get(fold(text).replace(...rule)));
    return alike.length ? alike : (inflected.find(Boolean) ?? []);
  }
  // One spelling can be a word of each of two languages.
  return [
    word,
    ...alike.filter((each) => each !== word && forms[each].includes(text.toLowerCase())),
  ];
}

/** Return the commonest words that start as a text does, to offer when that is no word. */
export function completions(text, size) {
  const [typed, found] = [fold(text), new Set()];
  const isStem = (form) => form.length >= Math.max(typed.length - LONGEST_ENDING, SHORTEST_STEM);
  for (const [form, words] of cached(formIndex).words) {
    if (form.startsWith(typed) || (isStem(form) && typed.startsWith(form))) found.add(words[0]);
    if (found.size === size) break;
  }
  return [...found];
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
  const own = new Set(wordsOf(row));
  return codes
    .map((code) => ({ word: Math.floor(code / 100), share: ((code % 100) + 1) / 100 }))
    .filter(({ word }) => own.has(word));
}

/**
 * Return an idea's words that its theme uses more than the other ideas do, by falling
 * likelihood ratio. `inside` and `all` count the ideas with the word.
 */
export function themeEvidence(row) {
  const tally = new Map(wordsOf(row).map((word) => [word, { word, inside: 0, all: 0 }]));
  let size = 0;
  for (const other of allRows) {
    const same = ideas.theme[other] === ideas.theme[row];
    size += same;
    for (const word of new Set(wordsOf(other).filter((each) => tally.has(each)))) {
      tally.get(word).all += 1;
      tally.get(word).inside += same;
    }
  }
  // The idea is no evidence for itself, and one use outside keeps the ratio finite.
  const ratio = ({ inside, all }) =>
    (inside - 1) / size / ((all - inside + 1) / (allRows.length - size + 1));
  return [...tally.values()].filter((each) => ratio(each) >= 1).sort((a, b) => ratio(b) - ratio(a));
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
