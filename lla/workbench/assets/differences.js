// The words in which two texts differ.

// Two texts are aligned in a table of at most this many cells. Beyond it, all between the first
// difference and the last is marked.
const MOST_CELLS = 1_000_000;


const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
const piecesOf = (text) =>
  [...segmenter.segment(text)]
    .filter(({ segment }) => segment.trim())
    .map(({ segment, index }) => ({
      text: segment.toLowerCase(),
      span: [index, index + segment.length],
    }));

/** Return the spans of a text that its longest common subsequence with another leaves out. */
export function differences(text, other) {
  let [a, b] = [piecesOf(text), piecesOf(other)];
  for (let end = 0; end < 2; end++) {
    const same = a.findIndex((piece, at) => piece.text !== b[at]?.text);
    [a, b] = [a, b].map((pieces) => pieces.slice(same < 0 ? a.length : same).reverse());
  }
  if (a.length * b.length > MOST_CELLS) return [[a[0].span[0], a.at(-1).span[1]]];
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      const matches = a[i].text === b[j].text;
      common[i][j] = matches
        ? common[i + 1][j + 1] + 1
        : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const spans = [];
  for (let [i, j] = [0, 0]; i < a.length;) {
    if (a[i].text === b[j]?.text) [i, j] = [i + 1, j + 1];
    else if (j < b.length && common[i][j + 1] > common[i + 1][j]) j++;
    else spans.push(a[i++].span);
  }
  return spans;
}
