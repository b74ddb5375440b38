// What the theme leaves undone: formulas that fit, links that land, a drawer that closes,
// a download that works from disk, and a search that knows the numbered statements.

function fitFormulas() {
  for (const formula of document.querySelectorAll("article mjx-container")) {
    const box = formula.closest("div.math, p, li, td"), math = formula.querySelector("mjx-math");
    if (!box || !math) continue;
    math.style.fontSize = "";
    const share = box.clientWidth / (math.getBoundingClientRect().width + 4);
    // Below 70% it would be hard to read, and scrolls instead.
    if (share && share < 1) math.style.fontSize = `${100 * Math.max(share, 0.7)}%`;
  }
}

// Reload and Back bring the reader to the same place, with the same folds open.
const place = () => `place of ${location.href}`;
const folds = () => [...document.querySelectorAll("article details")];
addEventListener("pagehide", () => {
  const open = folds().map((fold) => fold.open);
  sessionStorage.setItem(place(), JSON.stringify({ top: scrollY, open }));
});

function showTarget() {
  const returning = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  const { top, open } = JSON.parse(sessionStorage.getItem(place())) ?? {};
  if (returning && open) {
    folds().forEach((fold, i) => (fold.open = open[i]));
    fitFormulas();
    return scrollTo({ top, behavior: "instant" });
  }
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  target?.scrollIntoView({ behavior: "instant" });
}

addEventListener("load", async () => {
  const start = scrollY;
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  fitFormulas();
  // Typesetting moves the page under a link's target. A reader who has moved on is left alone.
  if (!window.readerMoved || scrollY === start) showTarget();
  document.documentElement.dataset.typeset = "done";
  // A list of search results grows after the page has loaded.
  const results = document.getElementById("search-results");
  if (results) new ResizeObserver(() => window.readerMoved || showTarget()).observe(results);
});
for (const event of ["wheel", "touchmove", "keydown", "pointerdown"]) {
  addEventListener(event, () => (window.readerMoved = true), { passive: true });
}
addEventListener("resize", fitFormulas);
addEventListener("toggle", fitFormulas, true);

addEventListener("click", (event) => {
  if (!event.target.closest(".bd-sidebar-secondary a, .bd-sidebar-primary a")) return;
  for (const toggle of document.querySelectorAll("input.sidebar-toggle")) toggle.checked = false;
});

// A drawer that closes gives the focus back to its button, which must not scroll the page.
addEventListener("DOMContentLoaded", () => {
  for (const button of document.querySelectorAll(".primary-toggle, .secondary-toggle")) {
    button.focus = () => HTMLElement.prototype.focus.call(button, { preventScroll: true });
  }
});

// From disk, a browser would show a notebook as text. So a script beside it brings its contents.
addEventListener("click", (event) => {
  const link = event.target.closest("a.btn-download-notebook");
  if (!link) return;
  event.preventDefault();
  const src = link.href.replace(/ipynb$/, "js");
  const onerror = () => alert("The notebook could not be fetched. Check your connection.");
  document.head.append(Object.assign(document.createElement("script"), { src, onerror }));
});

function saveNotebook(name, text) {
  // A site that was built with no address learns it here, so that the saved links still work.
  const site = new URL(document.documentElement.dataset.content_root, location).href.slice(0, -1);
  // Jupyter cannot follow a link to a file on disk, so there a link becomes its words.
  if (location.protocol === "file:") text = text.replace(/\[([^[\]]*)\]\(\.\.\/[^)]*\)/g, "$1");
  text = text.replaceAll("](../", `](${site}/`).replace('wheel = \\"..\\"', `wheel = \\"${site}\\"`);
  const href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

// Sphinx drops the number from "Theorem 4.3", and quotes formulas as TeX.
addEventListener("DOMContentLoaded", () => {
  if (typeof Search === "undefined") return;
  const { _performSearch, htmlToText } = Search;
  const key = (text) => text.toLowerCase()
    .replace(/\b(the|paper['’]?s?|inverse)\b/g, "")
    .replace(/\bthm\b/, "theorem")
    .replace(/\beq\b/, "equation")
    .replace(/\b(fig|prop|def|cor|lem)(ure|osition|inition|ollary|ma)\b/, "$1")
    .replace(/(?<!\d)\.|\.(?!\d)|[^\p{L}\d.§]/gu, "");
  Search._performSearch = (query, ...rest) => {
    const named = STATEMENTS.filter(([name]) => key(query) && key(name) === key(query));
    const first = named.map(([, title, page, anchor]) => [page, title, `#${anchor}`, null, 99, ""]);
    return [..._performSearch(query, ...rest), ...first]; // the last is shown first
  };
  const readable = (_, tex) => (/[\\^_]/.test(tex) ? "…" : tex);
  // An excerpt quotes the prose, and no code, output, table or control.
  Search.htmlToText = (html, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    const other = ".cell_input, .elm-drawing, .elm-controls, .cell_output:not(:has(figure)), table, pre, details, .bd-header-article, .onlyprint";
    for (const part of page.querySelectorAll(other)) part.remove();
    return htmlToText(page.body.innerHTML, anchor).replace(/\\[([]([^]*?)\\[)\]]/g, readable);
  };
}, { capture: true });

// Paper is white, and has no folds to open.
let restore = () => {};
addEventListener("beforeprint", () => {
  const page = document.documentElement.dataset, theme = page.theme;
  const shut = document.querySelectorAll("details.elm-fold:not([open])");
  page.theme = "light";
  shut.forEach((fold) => (fold.open = true));
  restore = () => {
    page.theme = theme;
    shut.forEach((fold) => (fold.open = false));
  };
});
addEventListener("afterprint", () => restore());
