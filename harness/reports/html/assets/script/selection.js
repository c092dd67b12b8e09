// Which items a view lists, and in what order.

/** @param {string} text */
export function fold(text) {
  return text.normalize("NFKC").toLowerCase();
}

/** @param {Items} items @param {number} item */
export function truthOf(items, item) {
  return items.truths?.[item] ?? items.references[item][0];
}

/** One for each sample. @param {Items} items @param {number} item @param {number} model */
export function answersOf(items, item, model) {
  const read = items.answers?.[item][model];
  return read && items.samples ? read.split("\n") : [read ?? items.outputs?.[item][model] ?? ""];
}

/** @param {Items} items @param {number} item @param {number} model */
export function flagsOf(items, item, model) {
  const faulted = items.reasons.some(({ quotes, texts }) => quotes && texts[item][model]);
  return [...(items.flags?.[item][model]?.split(" ") ?? []), ...(faulted ? ["unsupported"] : [])];
}

/** @param {Items} items @param {number} item */
export function slicesOf(items, item) {
  return items.slices.map(({ column, values }) => `${column}: ${values[item]}`);
}

/** The view's metric, unless single items have no score on it. @param {Items} items @param {View} view */
export function orderingScores(items, view) {
  return items.scores.find(({ metric }) => metric === view.metric) ?? items.scores.at(0);
}

/** @param {Items} items @param {View} view @returns {number[]} */
export function selectItems(items, view) {
  const [a, b] = [view.a, view.b || view.a].map((model) => items.models.indexOf(model));
  const query = fold((view.q ?? "").trim());
  const same = (/** @type {string} */ one, /** @type {string} */ other) =>
    items.reads === "numbers" ? Number(one) === Number(other) : one === other;
  const texts = (/** @type {number} */ item) => [
    ...[items.ids[item], items.inputs[item], ...items.references[item]],
    ...[a, b].flatMap((model) => [
      ...[items.outputs, items.raws, items.contexts, ...items.reasons.map(({ texts }) => texts)].map(
        (own) => own?.[item][model],
      ),
      ...(items.samples?.[item][model] ?? []).map(({ output }) => output),
    ]),
  ];
  const found = [...items.ids.keys()].filter(
    (item) =>
      (!view.slice || slicesOf(items, item).includes(view.slice)) &&
      (!view.truth || same(truthOf(items, item), view.truth)) &&
      (!view.answer || answersOf(items, item, a).some((answer) => same(answer, view.answer))) &&
      (!view.flag || flagsOf(items, item, a).includes(view.flag)) &&
      (!query || texts(item).some((text) => text && fold(text).includes(query))),
  );
  const scores = orderingScores(items, view);
  const merit = (/** @type {number} */ model, /** @type {number} */ item) =>
    (scores?.sign ?? 1) * (scores?.values[model][item] ?? Number.NaN);
  const weight = (/** @type {number} */ item) => {
    if (query && fold(items.ids[item]) === query) return Number.MAX_VALUE;
    const gap = merit(a, item) - merit(b, item);
    const own = { gap: Math.abs(gap), a: gap, b: -gap, worst: -merit(a, item), best: merit(a, item) }[view.order] ?? 0;
    return Number.isNaN(own) ? -Number.MAX_VALUE : own;
  };
  const weights = new Map(found.map((item) => [item, weight(item)]));
  return found.sort((one, other) => Math.sign((weights.get(other) ?? 0) - (weights.get(one) ?? 0)));
}
