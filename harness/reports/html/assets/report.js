"use strict";
// Users' text reaches the page only as text nodes.

function element(tag, children = [], properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function makeSortable(table) {
  const headings = [...table.tHead.querySelectorAll("th")];
  for (const heading of headings) {
    const button = element("button", [...heading.childNodes], { type: "button" });
    heading.append(button);
    button.addEventListener("click", () => {
      const current = heading.getAttribute("aria-sort");
      const falling = current ? current === "ascending" : "falling" in heading.dataset;
      headings.forEach((each) => each.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", falling ? "descending" : "ascending");
      const rows = [...table.tBodies[0].rows];
      const cell = (row) => row.cells[heading.cellIndex];
      const numeric = rows.some((row) => "value" in cell(row).dataset);
      const blank = (row) => numeric && !("value" in cell(row).dataset);
      const rising = (a, b) =>
        numeric ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
      rows.sort((a, b) => blank(a) - blank(b) || (falling ? -1 : 1) * rising(cell(a), cell(b)));
      table.tBodies[0].append(...rows);
    });
  }
}

function startBrowser({ tasks, words }) {
  const PAGE = 10;
  const get = (id) => document.getElementById(id);
  const fold = (text) => text.normalize("NFKC").toLowerCase();
  const fill = (id, names, chosen = 0) => {
    get(id).replaceChildren(...names.map((name, index) => new Option(name, index, false, index === chosen)));
    get(id).parentElement.hidden = names.length < 2;
  };
  let task, segmenter, slices, found, pair;

  function pieces(text) {
    // The browser's own word breaker finds words in Japanese, Chinese and Thai too.
    if (segmenter) return [...segmenter.segment(text)];
    return text.split(/([^\p{L}\p{M}\p{N}]+)/u).map((segment, index) => ({ segment, isWordLike: index % 2 === 0 }));
  }

  function paragraph(text, known = new Set()) {
    const parts = known.size ? pieces(text) : [{ segment: text }];
    const nodes = parts.map(({ segment, isWordLike }) =>
      isWordLike && known.has(fold(segment)) ? element("mark", [segment]) : segment,
    );
    return element("p", text ? nodes : [element("small", [words.empty_text])], { dir: "auto" });
  }

  function answer(item, model, known) {
    const scores = task.metrics
      .map(({ name, digits }, index) => [name, item.scores[index][model]?.toFixed(digits)])
      .filter(([, score]) => score !== undefined)
      .map((each) => each.join("\u00a0"));
    const output = Object.assign(paragraph(item.outputs[model], known), { lang: task.language ?? "" });
    const remarks = [scores.join(" · "), ...Object.entries(item.reasons).map(([judge, own]) => own[model] && `${task.quoting.includes(judge) ? words.unsupported : judge}: ${own[model]}`)];
    const captions = remarks.filter(Boolean).map((remark) => element("p", [remark], { className: "caption" }));
    return element("div", [element("h5", [task.models[model]]), output, ...captions]);
  }

  function example(item) {
    const known = new Set(item.references.flatMap(pieces).map(({ segment }) => fold(segment)));
    const given = [[words.input, item.input], ...item.references.map((text) => [words.reference, text])];
    return element("article", [
      element("strong", [[item.id, ...item.slices].join(" · ")]),
      ...given.filter(([, text]) => text).flatMap(([label, text]) => [element("h5", [label]), paragraph(text)]),
      element("div", [...new Set(pair)].map((model) => answer(item, model, known)), { className: "pair" }),
    ]);
  }

  function showMore() {
    const count = get("shown").childElementCount;
    get("shown").append(...found.slice(count, count + PAGE).map(example));
    get("more").hidden = count + PAGE >= found.length;
  }

  function select() {
    pair = [+get("first").value, +get("second").value];
    const metric = +get("metric").value, slice = slices[get("slice").value - 1], query = fold(get("search").value.trim());
    const weight = (item) => {
      const [a, b] = pair.map((model) => item.scores[metric]?.[model]);
      if (a == null || b == null) return -Number.MAX_VALUE;
      const gap = task.metrics[metric].sign * (a - b);
      return { gap: Math.abs(gap), a: gap, b: -gap }[get("order").value];
    };
    const texts = (item) => [item.id, item.input, ...item.references, ...pair.map((model) => item.outputs[model])];
    found = task.items
      .filter((item) => !slice || item.slices[slice.column] === slice.value)
      .filter((item) => !query || texts(item).some((text) => fold(text).includes(query)))
      .sort((a, b) => weight(b) - weight(a));
    get("found").textContent = `${words.matching} ${found.length}`;
    get("shown").replaceChildren();
    showMore();
  }

  function openTask() {
    task = tasks[get("task").value];
    segmenter = Intl.Segmenter && new Intl.Segmenter(undefined, { granularity: "word" });
    slices = task.slices.flatMap((name, column) =>
      [...new Set(task.items.map((item) => item.slices[column]))].sort().map((value) => ({ name, column, value })),
    );
    fill("first", task.models);
    fill("second", task.models, Math.min(1, task.models.length - 1));
    fill("metric", task.metrics.map(({ name }) => name));
    fill("slice", [words.all_slices, ...slices.map(({ name, value }) => `${name}: ${value}`)]);
    get("about").textContent = task.about;
    select();
  }

  fill("task", tasks.map(({ name }) => name));
  get("controls").hidden = false;
  get("controls").addEventListener("input", ({ target }) => (target.id === "task" ? openTask() : select()));
  get("controls").addEventListener("submit", (event) => event.preventDefault());
  get("more").addEventListener("click", showMore);
  openTask();
}

document.querySelectorAll("table.board").forEach(makeSortable);
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((each) => (each.open = true)));
const stored = document.getElementById("browser");
if (stored) startBrowser(JSON.parse(stored.textContent));
