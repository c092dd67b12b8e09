// A click or a choice changes the address, and the page is drawn from the address.

import { addressOf, changed, completed, followed, parseView } from "./address.js";
import { all, byId, dataOf } from "./dom.js";
import { moveByArrow, oneStopEach } from "./keys.js";
import { PAGE, showList } from "./list.js";
import { showPairs } from "./pairs.js";
import { followReader, showSections } from "./sections.js";

/** @param {boolean} arriving Whether to go to where the reader left this view, or else to its section. */
async function draw(arriving) {
  const address = location.hash;
  const view = completed(parseView(address));
  document.body.setAttribute("aria-busy", "true");
  showSections(view);
  const [pairs, items] = await Promise.all([dataOf("pairs"), dataOf("items")]);
  if (address !== location.hash) return;
  if (pairs) showPairs(pairs, view);
  if (items) showList(items, view);
  document.getElementById("to-items")?.toggleAttribute("hidden", !items);
  oneStopEach();
  const section = arriving ? document.getElementById(`at=${view.at}`) : null;
  if (arriving && history.state) scrollTo(0, history.state.top);
  else section?.scrollIntoView();
  section?.querySelector("h2")?.focus({ preventScroll: true });
  document.body.setAttribute("aria-busy", "false");
}

/** @param {View} view */
function go(view, { arriving = false, replacing = false } = {}) {
  const address = addressOf(view);
  if (!replacing) history.replaceState({ top: scrollY }, "");
  history[replacing || address === location.hash ? "replaceState" : "pushState"](null, "", address);
  return draw(arriving);
}

document.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  const link = target.closest("a[href^='#']");
  if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    go(followed(parseView(link.getAttribute("href") ?? "")), { arriving: true });
  } else if (target.id === "more") {
    go({ ...parseView(location.hash), shown: `${byId("shown").childElementCount + PAGE}` }, { replacing: true });
  }
});
document.addEventListener("input", async (event) => {
  const control = /** @type {HTMLInputElement} */ (event.target);
  const key = control.dataset.key ?? "";
  const typing = key === "q" && "q" in parseView(location.hash);
  if (key === "task") {
    const reading = parseView(document.querySelector("nav [aria-current]")?.getAttribute("href") ?? "").at;
    const lasting =
      reading !== "decision" &&
      all("[data-task]", byId(`at=${reading}`)).some((part) => part.dataset.task === control.value);
    await go(followed({ task: control.value, at: lasting ? reading : "board" }), { arriving: true });
    control.focus();
    return;
  }
  // The sections above may change their height, and the control must stay under the reader's hand.
  const top = control.getBoundingClientRect().top;
  await go(changed(key, control.value, control.closest("section")?.id.replace("at=", "")), { replacing: typing });
  scrollBy(0, control.getBoundingClientRect().top - top);
});
document.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("keydown", moveByArrow);
addEventListener("popstate", () => draw(true));
addEventListener("beforeprint", () => {
  for (const each of all("details")) each.setAttribute("open", "");
});
history.scrollRestoration = "manual";
draw(true).then(followReader);
