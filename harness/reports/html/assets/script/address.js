// The address holds the view, and all that is shown follows from it.

import { facts } from "./dom.js";

const LASTING = ["task", "metric", "a", "b", "marks"];

/** @param {string} hash @returns {View} */
export function parseView(hash) {
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}

/** @param {View} view */
export function addressOf(view) {
  return `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
}

/** @param {View} view */
export function taskOf(view) {
  const named = (/** @type {string} */ name) => facts.tasks.find((task) => task.name === name);
  return named(view.task) ?? named(facts.first) ?? facts.tasks[0];
}

/** With a default for whatever it lacks, or has and the task does not. @param {View} asked @returns {View} */
export function completed(asked) {
  const { name, models, metrics, baseline } = taskOf(asked);
  const a = models.includes(asked.a) ? asked.a : models[0];
  const b = [asked.b, baseline ?? "", ...models].find((model) => model !== a && models.includes(model)) ?? "";
  const metric = metrics.some(([each]) => each === asked.metric) ? asked.metric : metrics[0][0];
  return { ...asked, task: name, metric, a, b };
}

/** A link keeps the reader's choices. One that chooses anything itself drops the filters. @param {View} link */
export function followed(link) {
  const now = completed(parseView(location.hash));
  if (Object.keys(link).length === 1) return { ...now, ...link };
  const kept = LASTING.filter((key) => key !== "metric" || !link.task || link.task === now.task);
  return completed({ ...Object.fromEntries(kept.map((key) => [key, now[key] ?? ""])), ...link });
}

/** After a control has changed. @param {string} key @param {string} value @param {string} [at] */
export function changed(key, value, at) {
  const now = completed(parseView(location.hash));
  // Choosing the other side's model swaps the two.
  const swapped = key === "a" && value === now.b ? { b: now.a } : key === "b" && value === now.a ? { a: now.b } : {};
  return completed(Object.assign(now, swapped, { [key]: value, shown: "", at: at ?? "" }));
}
