// Two models on every metric, who beats one of them, and the grid of all pairs. Every verdict is looked up.

import { addressOf } from "./address.js";
import { byId, element, figure, say } from "./dom.js";

const MOST_IN_GRID = 80;
const MOST_WITH_FIGURES = 14;
/** @type {WeakMap<MetricPairs, Map<string, Pair>>} */
const pairIndexes = new WeakMap();
/** @type {MetricPairs | undefined} */
let inGrid;

/** The difference is a's score less b's. @param {MetricPairs} metric @param {number} a @param {number} b */
function lookUp(metric, a, b) {
  const index = pairIndexes.get(metric) ?? new Map(metric.pairs.map((pair) => [`${pair[0]} ${pair[1]}`, pair]));
  pairIndexes.set(metric, index);
  const pair = index.get(`${a} ${b}`) ?? index.get(`${b} ${a}`);
  if (!pair) return null;
  const [first, , outcome, difference, low, high] = pair;
  const turn = first === a ? 1 : -1;
  const spelt = (/** @type {number} */ value) => figure(turn * value, metric.digits, true);
  const ends = low === null || high === null ? [] : turn > 0 ? [low, high] : [high, low];
  return {
    outcome,
    kind: outcome !== "real" ? "open" : turn * metric.sign * difference > 0 ? "win" : "loss",
    difference: spelt(difference),
    interval: ends.length ? `[${ends.map(spelt).join(", ")}]` : "",
  };
}

/** @param {Pairs} data @param {View} view */
function pairTable({ models, metrics, key }, view) {
  const [a, b] = [view.a, view.b].map((model) => models.indexOf(model));
  const headings = [say("metric"), say("verdict"), `${say("difference")} (A − B)`, `A: ${view.a}`, `B: ${view.b}`];
  const rows = metrics.map((metric) => {
    const pair = lookUp(metric, a, b);
    const model = pair?.kind === "win" ? view.a : view.b;
    const words = pair?.outcome === "real" && !metric.directed ? "real_higher" : (pair?.outcome ?? "not_compared");
    const cells = [
      element("th", [metric.label], { scope: "row" }),
      element("td", [element("span", [say(words, { model })], { class: `verdict ${pair?.kind ?? "open"}` })]),
      element("td", pair ? [element("b", [pair.difference]), ` ${pair.interval}`] : ["–"], { class: "n" }),
      ...[a, b].map((side) => element("td", [metric.scores[side]], { class: "n" })),
    ];
    for (const [at, cell] of cells.entries()) cell.dataset.label = headings[at];
    return element("tr", cells, { class: metric.metric === view.metric ? "chosen" : "" });
  });
  const head = headings.map((heading, at) => element("th", [heading], { scope: "col", class: at > 1 ? "n" : "" }));
  return [
    element("table", [element("thead", [element("tr", head)]), element("tbody", rows)], { class: "plain" }),
    element("p", [key], { class: "caption" }),
  ];
}

/** @param {string[]} models @param {MetricPairs} metric @param {string} model */
function rivals(models, metric, model) {
  const own = models.indexOf(model);
  return Object.entries({ loss: "beaten_by", open: "tied_with", win: "beats_others" }).flatMap(([kind, words]) => {
    const links = metric.order
      .filter((other) => lookUp(metric, own, other)?.kind === kind)
      .map((other) => element("a", [models[other]], { href: addressOf({ a: model, b: models[other], at: "pairs" }) }));
    return [element("dt", [say(words, { model })]), element("dd", links.length ? links : [say("nobody")])];
  });
}

/** @param {string[]} models @param {MetricPairs} metric */
function pairGrid(models, metric) {
  const order = metric.order.slice(0, MOST_IN_GRID);
  const roomy = order.length <= MOST_WITH_FIGURES;
  const cell = (/** @type {number} */ a, /** @type {number} */ b) => {
    const pair = lookUp(metric, a, b);
    if (!pair) return element("td");
    const sign = { win: "▲", loss: "▼" }[pair.kind] ?? "";
    const href = addressOf({ a: models[a], b: models[b], at: "pairs" });
    const title = `${models[a]} − ${models[b]}: ${sign}${pair.difference}`;
    return element("td", [element("a", [roomy ? sign + pair.difference : sign || "·"], { href, title })], {
      class: pair.kind,
    });
  };
  const rows = order.map((a, at) => {
    const name = element("th", [element("small", [`${at + 1}`]), element("bdi", [models[a]])], {
      scope: "row",
      class: "name",
    });
    return element("tr", [name, ...order.map((b) => cell(a, b))]);
  });
  const numbers = order.map((model, at) => element("th", [`${at + 1}`], { scope: "col", title: models[model] }));
  const head = element("thead", [element("tr", [element("td", [], { class: "name" }), ...numbers])]);
  const table = element("table", [head, element("tbody", rows)], { class: roomy ? "matrix roomy" : "matrix" });
  const some = order.length < metric.order.length ? say("grid_some", { shown: order.length }) : "";
  return [
    element("div", [table], { class: "scroll" }),
    element("p", [`${say("beats_key", { metric: metric.label })} ${some}`], { class: "caption" }),
  ];
}

/** @param {Pairs} data @param {View} view */
export function showPairs(data, view) {
  const metric = data.metrics.find((each) => each.metric === view.metric) ?? data.metrics[0];
  byId("pair").replaceChildren(...pairTable(data, view));
  byId("rivals").replaceChildren(...(metric.directed ? rivals(data.models, metric, view.a) : []));
  if (metric !== inGrid) byId("grid").replaceChildren(...(metric.directed ? pairGrid(data.models, metric) : []));
  inGrid = metric;
}
