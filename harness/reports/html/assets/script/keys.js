// A grid or a cloud of points is one stop for the Tab key, and the arrow keys move within it.

import { all } from "./dom.js";

const GROUPS = ".matrix, .heat, svg[role=group]";
/** @type {Record<string, [across: number, down: number]>} */
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function oneStopEach() {
  for (const group of all(GROUPS).filter((each) => !each.dataset.roving && !each.closest("[data-task]:not(.on)"))) {
    group.dataset.roving = "yes";
    for (const [at, link] of all("a", group).entries()) link.tabIndex = at ? -1 : 0;
  }
}

/** @param {KeyboardEvent} event */
export function moveByArrow(event) {
  const from = /** @type {HTMLElement} */ (event.target);
  const group = from.closest(GROUPS);
  if (!group || !(event.key in STEPS) || event.altKey || event.metaKey) return;
  const [across, down] = STEPS[event.key];
  const column = from.closest("td")?.cellIndex;
  const links = all("a", group).filter((link) => across || link.closest("td")?.cellIndex === column);
  const next = links[links.indexOf(from) + across + down];
  event.preventDefault();
  if (!next) return;
  [from.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
}
