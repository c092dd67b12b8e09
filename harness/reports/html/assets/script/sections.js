// Showing the parts of the page that belong to the view.

import { taskOf } from "./address.js";
import { all, facts, setChoice } from "./dom.js";

/** @param {View} view */
export function showSections(view) {
  for (const part of all("[data-task]")) part.classList.toggle("on", part.dataset.task === view.task);
  for (const key of ["metric", "a"]) {
    for (const part of all(`[data-task].on [data-${key}]`))
      part.classList.toggle("on", part.dataset[key] === view[key]);
  }
  for (const link of all("nav a")) {
    const section = document.getElementById(link.getAttribute("href")?.slice(1) ?? "");
    link.hidden = Boolean(section?.querySelector("[data-task]") && !section.querySelector("[data-task].on"));
    section?.classList.toggle("idle", link.hidden);
  }
  for (const name of all("[data-name=task]")) name.textContent = view.task;
  const { models, metrics } = taskOf(view);
  setChoice(
    "task",
    view.task,
    facts.tasks.map(({ name }) => [name, name]),
  );
  setChoice("metric", view.metric, metrics);
  for (const side of ["b", "a"]) {
    setChoice(
      side,
      view[side],
      models.map((model) => [model, model]),
    );
    for (const name of all(`[data-task].on [data-name=${side}]`)) name.textContent = view[side];
    for (const line of all("[data-task].on [data-line]")) {
      if (line.classList.toggle(side, line.dataset.line === view[side])) line.parentNode?.append(line);
    }
  }
}

/** Marks the section that is being read, and keeps its link in sight. */
export function followReader() {
  const links = all("nav a");
  const mark = () => {
    const reached = links.filter((link) => {
      const section = document.getElementById(link.getAttribute("href")?.slice(1) ?? "");
      return !link.hidden && section && section.getBoundingClientRect().top < innerHeight / 3;
    });
    const current = reached.at(-1) ?? links[0];
    if (current.hasAttribute("aria-current")) return;
    for (const link of links) link.removeAttribute("aria-current");
    current.setAttribute("aria-current", "location");
    current.parentElement?.scrollTo({ left: current.offsetLeft - 60 });
  };
  addEventListener("scroll", mark, { passive: true });
  mark();
}
