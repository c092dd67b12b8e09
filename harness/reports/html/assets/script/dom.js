// Users' text reaches the page only as text nodes.

/** @type {Facts} */
export const facts = JSON.parse(byId("facts").textContent ?? "");

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} selector @param {ParentNode} within */
export function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/** @param {string} tag @param {(Node | string)[]} children @param {Record<string, string>} attributes */
export function element(tag, children = [], attributes = {}) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** @param {string} key @param {Record<string, string | number>} values */
export function say(key, values = {}) {
  return facts.words[key].replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString("en-US"));
}

/** @param {number} value @param {number} digits */
export function figure(value, digits, signed = false) {
  const size = Math.abs(value).toFixed(digits);
  const grouped = Math.abs(value) >= 1e4 ? size.replace(/\B(?=(\d{3})+(?!\d))(?<!\.\d*)/g, ",") : size;
  return (value < 0 && Number(size) ? "-" : signed ? "+" : "") + grouped;
}

/**
 * Gives every list for this key its options and its value. A list with nothing to choose is hidden.
 * @param {string} key @param {string} value @param {[value: string, label: string][]} [options]
 */
export function setChoice(key, value, options) {
  const spelt = JSON.stringify(options);
  for (const select of /** @type {HTMLSelectElement[]} */ (all(`select[data-key=${key}]`))) {
    if (select.closest("[data-task]:not(.on)")) continue;
    if (options && select.dataset.options !== spelt) {
      select.dataset.options = spelt;
      select.replaceChildren(...options.map(([each, label]) => new Option(label, each)));
    }
    select.value = value;
    select.parentElement?.toggleAttribute("hidden", select.length < 2);
  }
}

/** @type {WeakMap<Element, Promise<any>>} */
const unpacked = new WeakMap();

/** The data of the task that a section shows, or null. @param {string} section */
export function dataOf(section) {
  const holder = document.getElementById(`at=${section}`)?.querySelector("[data-task].on > script");
  if (!holder) return null;
  if (!unpacked.has(holder)) {
    const spelt = atob(holder.textContent ?? "");
    const bytes = new Uint8Array(spelt.length);
    for (let at = 0; at < spelt.length; at++) bytes[at] = spelt.charCodeAt(at);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    unpacked.set(holder, new Response(stream).json());
  }
  return unpacked.get(holder);
}
