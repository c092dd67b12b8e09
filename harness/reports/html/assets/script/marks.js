// Marking parts of a text: where it differs from another, what it shares with one, and what a metric faults.

import { element } from "./dom.js";
import { fold } from "./selection.js";

const MOST_CELLS = 4_000_000;
// The browser's own word breaker finds words in Japanese, Chinese and Thai too.
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** @param {string} text */
function tokensOf(text) {
  return [...segmenter.segment(text)].filter(({ segment }) => segment.trim());
}

/** @param {Intl.SegmentData} token @returns {Span} */
function spanOf({ index, segment }) {
  return [index, index + segment.length];
}

/** What lies outside a longest common subsequence, in each. @param {string} one @param {string} other */
export function differences(one, other) {
  const [rows, columns] = [one, other].map(tokensOf);
  const width = columns.length + 1;
  const kept = new Set();
  if (rows.length * width > MOST_CELLS) {
    // Too long to align, so only the words that the other lacks altogether stand out.
    for (const [own, theirs] of [
      [rows, columns],
      [columns, rows],
    ]) {
      const known = new Set(theirs.map(({ segment }) => segment));
      for (const token of own) if (known.has(token.segment)) kept.add(token);
    }
  } else {
    const longest = new Uint16Array((rows.length + 1) * width);
    for (let row = rows.length - 1; row >= 0; row--) {
      for (let column = columns.length - 1; column >= 0; column--) {
        const at = row * width + column;
        const alike = rows[row].segment === columns[column].segment;
        longest[at] = alike ? longest[at + width + 1] + 1 : Math.max(longest[at + width], longest[at + 1]);
      }
    }
    for (let row = 0, column = 0; row < rows.length && column < columns.length; ) {
      const at = row * width + column;
      if (rows[row].segment === columns[column].segment) kept.add(rows[row++]).add(columns[column++]);
      else if (longest[at + width] >= longest[at + 1]) row++;
      else column++;
    }
  }
  return [rows, columns].map((tokens) => tokens.filter((token) => !kept.has(token)).map(spanOf));
}

/** @param {string} text @param {string[]} others */
export function sharedWords(text, others) {
  const known = new Set(others.flatMap(tokensOf).map(({ segment }) => fold(segment)));
  return tokensOf(text)
    .filter(({ segment, isWordLike }) => isWordLike && known.has(fold(segment)))
    .map(spanOf);
}

/** @param {string} text @param {string[]} quotes @returns {Span[]} */
export function quoted(text, quotes) {
  return quotes.flatMap((quote) => {
    const start = quote ? text.indexOf(quote) : -1;
    return start < 0 ? [] : [/** @type {Span} */ ([start, start + quote.length])];
  });
}

/** @param {string} text @param {Span[]} marks @param {Span[]} faults */
export function marked(text, marks, faults) {
  const kinds = new Uint8Array(text.length);
  for (const [start, stop] of marks) kinds.fill(1, start, stop);
  for (const [start, stop] of faults) kinds.fill(2, start, stop);
  const nodes = [];
  for (let start = 0, stop = 1; start < text.length; stop++) {
    const bridged = kinds[start] === 1 && text[stop] === " " && kinds[stop + 1] === 1;
    if (kinds[stop] === kinds[start] || bridged) continue;
    const part = text.slice(start, stop);
    nodes.push(kinds[start] ? element("mark", [part], kinds[start] === 2 ? { class: "fault" } : {}) : part);
    start = stop;
  }
  return nodes;
}
