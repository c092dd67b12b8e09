// The list of items, and its controls.

import { all, byId, facts, say, setChoice } from "./dom.js";
import { itemCard, spellAnswer } from "./item.js";
import { answersOf, flagsOf, orderingScores, selectItems, slicesOf, truthOf } from "./selection.js";

export const PAGE = 10;
const ORDERS = { alone: ["worst", "best", "file"], paired: ["gap", "a", "b", "worst", "best", "file"] };
let listed = "";

/** @param {string} key @param {View} view @param {string[]} values @param {(value: string) => string} label */
function setFilter(key, view, values, label = (value) => value) {
  const chosen = view[key] ?? "";
  const sorted = [...new Set([...values, chosen])]
    .filter((each) => each)
    .sort(new Intl.Collator(undefined, { numeric: true }).compare);
  setChoice(key, chosen, [
    ["", say("all")],
    ...sorted.map((each) => /** @type {[string, string]} */ ([each, label(each)])),
  ]);
}

/** @param {Items} items @param {View} view @param {string[]} orders */
function showControls(items, view, orders) {
  const every = [...items.ids.keys()];
  const a = items.models.indexOf(view.a);
  const labelled = items.reads === "labels" ? every : [];
  setFilter(
    "slice",
    view,
    every.flatMap((item) => slicesOf(items, item)),
  );
  setFilter(
    "truth",
    view,
    labelled.map((item) => truthOf(items, item)),
  );
  setFilter(
    "answer",
    view,
    labelled.flatMap((item) => answersOf(items, item, a)),
    spellAnswer,
  );
  setFilter(
    "flag",
    view,
    every.flatMap((item) => flagsOf(items, item, a)),
    (flag) => say(`count_${flag}`),
  );
  for (const option of all("[data-key=order] option"))
    option.toggleAttribute("disabled", !orders.includes(option.getAttribute("value") ?? ""));
  setChoice("order", view.order);
  setChoice("marks", view.marks);
  const [search] = /** @type {HTMLInputElement[]} */ (all("[data-key=q]"));
  if (search.value !== (view.q ?? "")) search.value = view.q ?? "";
}

/** @param {Items} items @param {View} asked */
export function showList(items, asked) {
  const orders = asked.b ? ORDERS.paired : ORDERS.alone;
  const order = orders.includes(asked.order) ? asked.order : orders[0];
  const usual = items.reads ? "none" : asked.b ? "differences" : "reference";
  const marks = ["differences", "reference", "none"].includes(asked.marks) ? asked.marks : usual;
  /** @type {View} */
  const view = { ...asked, order, marks, flag: `count_${asked.flag}` in facts.words ? asked.flag : "" };
  showControls(items, view, orders);
  const found = selectItems(items, view);
  const wanted = found.slice(0, Math.max(PAGE, Number(view.shown) || 0));
  // Showing more leaves the items above as they are, folded or not.
  const key = JSON.stringify(
    Object.entries({ ...view, shown: "", at: "" })
      .filter(([, value]) => value)
      .sort(),
  );
  const list = byId("shown");
  const kept = key === listed ? [...list.children].slice(0, wanted.length) : [];
  const models = [view.a, view.b].filter((model) => model).map((model) => items.models.indexOf(model));
  list.replaceChildren(...kept, ...wanted.slice(kept.length).map((item) => itemCard(items, item, models, marks)));
  listed = key;
  const scores = order === "file" ? undefined : orderingScores(items, view);
  byId("about").textContent = `${items.about} ${scores ? say("ordered_by", { metric: scores.label }) : ""}`;
  byId("found").textContent = say("matching", { count: found.length });
  byId("more").hidden = wanted.length >= found.length;
}
