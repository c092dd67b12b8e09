// One item, with the answers of one or two models.

import { element, figure, say } from "./dom.js";
import { differences, marked, quoted, sharedWords } from "./marks.js";
import { flagsOf, slicesOf } from "./selection.js";

const LONG_TEXT = 600;
const MANY_LINES = 8;

/** @param {string} label */
export function spellAnswer(label) {
  return label === "(unparsed)" ? say("unparsed_label") : label;
}

/** A long one is folded. @param {string} text @param {(Node | string)[]} nodes */
function passage(text, nodes = [text]) {
  const paragraph = element("p", text ? nodes : [element("small", [say("empty_text")])], { dir: "auto" });
  if (text.length <= LONG_TEXT && text.split("\n").length <= MANY_LINES) return element("div", [paragraph]);
  const button = element("button", [], { type: "button" });
  const toggle = () => {
    const folded = paragraph.classList.toggle("folded");
    button.textContent = say(folded ? "show_all" : "show_less");
    button.setAttribute("aria-expanded", `${!folded}`);
  };
  toggle();
  button.addEventListener("click", toggle);
  return element("div", [paragraph, button]);
}

/** @param {string} label @param {string | null | undefined} text */
function labelled(label, text) {
  return text ? [element("h5", [label]), passage(text)] : [];
}

/** Each score once, where several metrics share one. @param {Items} items @param {(of: ItemScores) => number | null} value */
function scoreLine(items, value) {
  const own = items.scores.flatMap((scores) => {
    const score = value(scores);
    return score === null ? [] : [`${scores.label}\u00a0${figure(score, scores.digits)}`];
  });
  return [...new Set(own)].join(" · ");
}

/** @param {Items} items @param {number} item @param {number} model @param {Span[]} marks @param {boolean} ownContext */
function answerOf(items, item, model, marks, ownContext) {
  const output = items.outputs?.[item][model] ?? "";
  const quotes = items.reasons
    .flatMap(({ quotes, texts }) => (quotes ? (texts[item][model] ?? "").split("\n") : []))
    .map((quote) => (items.samples ? quote.replace(/^\[.*?\] /, "") : quote));
  const tags = flagsOf(items, item, model).map((flag) =>
    element("span", [say(`count_${flag}`)], { class: "tag warning" }),
  );
  const given = items.samples?.[item][model] ?? [];
  const samples = (given.length > 1 ? given : []).flatMap(({ name, output, scores }) => {
    return [
      element("h5", [`${say("sample")} ${name} · ${scoreLine(items, ({ metric }) => scores[metric] ?? null)}`]),
      passage(output, marked(output, [], quoted(output, quotes))),
    ];
  });
  const main = passage(output, marked(output, marks, quoted(output, quotes)));
  Object.assign(main, { lang: items.language ?? "", className: "output" });
  return element("div", [
    element("h4", [element("bdi", [items.models[model]]), ...tags]),
    element("p", [scoreLine(items, ({ values }) => values[model][item])], { class: "caption scores" }),
    ...(samples.length ? samples : items.outputs ? [main] : []),
    ...labelled(say("answered"), items.answers?.[item][model]?.split("\n").map(spellAnswer).join(", ")),
    ...labelled(say("probability"), items.probabilities?.[model][item]?.toString()),
    ...labelled(say("raw"), samples.length ? null : items.raws?.[item][model]),
    ...labelled(say("context"), ownContext ? items.contexts?.[item][model] : null),
    ...items.reasons.flatMap(({ label, texts }) => labelled(label, texts[item][model])),
  ]);
}

/** @param {Items} items @param {number} item @param {number[]} models @param {string} marking */
export function itemCard(items, item, models, marking) {
  const outputs = models.map((model) => items.outputs?.[item][model] ?? "");
  const marks =
    marking === "differences" && outputs.length === 2
      ? differences(outputs[0], outputs[1])
      : outputs.map((output) => (marking === "reference" ? sharedWords(output, items.references[item]) : []));
  const contexts = new Set(models.map((model) => items.contexts?.[item][model]));
  return element("article", [
    element("h3", [element("bdi", [items.ids[item]]), element("small", [slicesOf(items, item).join(" · ")])]),
    ...labelled(say("input"), items.inputs[item]),
    ...labelled(say("context"), contexts.size === 1 ? [...contexts][0] : null),
    ...items.references[item].flatMap((text) => labelled(say("reference"), text)),
    element(
      "div",
      models.map((model, side) => answerOf(items, item, model, marks[side], contexts.size > 1)),
      { class: "pair" },
    ),
  ]);
}
