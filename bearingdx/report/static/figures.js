// Draws plotly figures and their controls, with no server and no network.
// A "drawing" is a plotly figure, {data, layout}, or else {html}. A "panel" shows one at a time.
// Colab may run this script more than once on a page, so it declares nothing but functions.

function bdxIsHtml(drawing) {
  return "html" in drawing;
}

function bdxIsDark() {
  const inBook = document.documentElement.dataset.theme === "dark";
  const inColab = document.documentElement.getAttribute("theme") === "dark";
  const inLab = document.body.dataset.jpThemeLight === "false";
  return inBook || inColab || inLab;
}

// How many subplots stand side by side.
function bdxColumns({ layout }) {
  const axes = Object.keys(layout).filter((key) => key.startsWith("xaxis"));
  return new Set(axes.map((key) => layout[key].domain?.[0] ?? 0)).size;
}

// Gives a panel its size before it is drawn, so that the page does not jump.
function bdxSize(box, drawing) {
  const COLUMN_PX = 230; // Subplots in a row keep a readable width, and scroll on a phone.
  const WIDEST_PX = 660;
  const DEFAULT_HEIGHT_PX = 340;
  const { layout } = drawing;
  const columns = layout ? bdxColumns(drawing) : 0;
  box.parentElement.classList.toggle("wide", !layout || columns > 1 || Boolean(layout.meta?.wide));
  box.classList.toggle("narrow", Boolean(layout?.meta?.narrow));
  box.style.minWidth = columns > 1 ? `${Math.min(COLUMN_PX * columns, WIDEST_PX)}px` : "";
  box.style.height = layout ? `${(layout.height ??= DEFAULT_HEIGHT_PX)}px` : "";
}

async function bdxPlot(box, figure, hasOwnLegend) {
  const FOLDED_WIDTH_PX = 600; // A folded solution has no width until it is opened.
  const CLEAR = "rgba(0,0,0,0)";
  const { data, layout, frames } = structuredClone(figure); // plotly changes its input
  layout.template ??= {};
  const look = (layout.template.layout ??= {});
  look.paper_bgcolor = CLEAR;
  look.font = { ...look.font, color: bdxIsDark() ? "#ced6dd" : "#2a313b" };
  // Upright, the toolbar stays clear of the title.
  look.modebar = { orientation: "v", bgcolor: CLEAR, color: "#8b95a1", activecolor: "#2b83c6" };
  layout.uirevision ??= "keep";
  layout.width = box.clientWidth || FOLDED_WIDTH_PX;
  if (!hasOwnLegend) layout.showlegend = false;
  const isPhone = matchMedia("(pointer: coarse), (max-width: 600px)").matches;
  if (isPhone) layout.dragmode = false; // a finger scrolls
  const config = {
    displayModeBar: isPhone ? false : "hover",
    displaylogo: false,
    showSendToCloud: false,
    modeBarButtonsToRemove: ["select2d", "lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
  };
  if (!box.data) box.replaceChildren();
  await Plotly.react(box, { data, layout, frames, config });
  // The toolbar chooses what the mouse does, so the Tab key passes it by.
  box.querySelectorAll(".modebar-btn").forEach((button) => (button.tabIndex = -1));
}

// Replaces a panel's HTML. Its folds stay open, and its tables stay where they were scrolled to.
function bdxWrite(box, html) {
  if (box.data) Plotly.purge(box);
  const wasOpen = [...box.querySelectorAll("details")].map((fold) => fold.open);
  const scrolledTo = [...box.querySelectorAll(".bdx-table")].map((table) => table.scrollLeft);
  box.innerHTML = html;
  box.querySelectorAll("details").forEach((fold, i) => (fold.open = wasOpen[i] ?? fold.open));
  box.querySelectorAll(".bdx-table").forEach((table, i) => (table.scrollLeft = scrolledTo[i] ?? 0));
}

function bdxLegendEntries({ data = [], layout }) {
  return data
    .filter((trace) => layout.showlegend !== false && trace.name && trace.showlegend !== false)
    .map((trace) => ({
      name: trace.name,
      colour: trace.line?.color ?? trace.marker?.color,
      dash: trace.line?.dash ?? "solid",
    }));
}

// The entries of one legend that serves all the figures, or none.
function bdxSharedLegend(drawings) {
  const [longest, ...others] = drawings.map(bdxLegendEntries).sort((a, b) => b.length - a.length);
  const known = new Set(longest.map((entry) => JSON.stringify(entry)));
  const repeated = others.flat();
  const isShared = repeated.length > 0 && repeated.every((entry) => known.has(JSON.stringify(entry)));
  const swatchesWillDo = longest.every(({ colour, dash }) => typeof colour === "string" && dash === "solid");
  return isShared && swatchesWillDo && longest.length > 1 ? longest : [];
}

function bdxSwatch({ name, colour }) {
  const swatch = Object.assign(document.createElement("span"), { textContent: name });
  swatch.style.setProperty("--swatch", colour);
  return swatch;
}

// Fills the frame that page.frame made with the drawings that `current()` gives.
// Returns a function that redraws what has changed.
function bdxPanels(root, current) {
  const legend = root.querySelector(".bdx-legend");
  const grid = root.querySelector(".bdx-panels");
  const boxes = [...grid.children].map((cell) => cell.firstElementChild);
  // In the book, the frame already holds each panel's first HTML.
  const shown = current().map((drawing, i) => (boxes[i].hasChildNodes() ? drawing.html : null));

  function arrange(drawings) {
    drawings.forEach((drawing, i) => bdxSize(boxes[i], drawing));
    legend.replaceChildren(...bdxSharedLegend(drawings).map(bdxSwatch));
  }

  function draw(drawing, i) {
    const hasOwnLegend = !legend.hasChildNodes();
    const wanted = drawing.html ?? JSON.stringify([drawing, hasOwnLegend, boxes[i].clientWidth, bdxIsDark()]);
    if (wanted === shown[i]) return null;
    shown[i] = wanted;
    return bdxIsHtml(drawing) ? bdxWrite(boxes[i], drawing.html) : bdxPlot(boxes[i], drawing, hasOwnLegend);
  }

  async function redraw() {
    const drawings = current();
    arrange(drawings);
    await Promise.all(drawings.map(draw));
    root.dataset.drawn = "true";
    root.dispatchEvent(new Event("bdx-drawn"));
  }

  function redrawIfVisible() {
    if (root.dataset.drawn && grid.clientWidth) setTimeout(redraw);
  }

  arrange(current());
  new ResizeObserver(redrawIfVisible).observe(grid);
  const themeMarks = { attributeFilter: ["data-theme", "theme", "data-jp-theme-light"], subtree: true };
  new MutationObserver(redrawIfVisible).observe(document.documentElement, themeMarks);
  return redraw;
}

// Brings to life a view, which holds every state of its panels, as made by controls.precomputed.
function bdxMount(root) {
  root.dataset.mounted = "true";
  const { panels, controls, pool } = JSON.parse(root.querySelector("script").textContent);
  const inputs = [...root.querySelectorAll(":scope > .bdx-controls :is(select, input)")];
  const unpool = (part) => Object.fromEntries(Object.entries(part).map(([key, i]) => [key, pool[i]]));

  // A panel's states are in the order of nested loops over the controls that it uses.
  function drawingOf({ uses, states }) {
    let position = 0;
    for (const used of uses) position = position * controls[used].length + Number(inputs[used].value);
    const state = states[position];
    if (!controls.length || bdxIsHtml(state)) return state;
    return { ...state, data: state.data.map(unpool), layout: unpool(state.layout) };
  }

  const redraw = bdxPanels(root, () => panels.map(drawingOf));
  inputs.forEach((input, i) => {
    input.disabled = false;
    input.addEventListener("input", () => {
      if (input.type === "range") {
        input.nextElementSibling.value = controls[i][input.value];
        input.setAttribute("aria-valuetext", controls[i][input.value]);
      }
      redraw();
    });
  });
  return redraw;
}

(async () => {
  for (const redraw of [...document.querySelectorAll(".bdx-view:not([data-mounted])")].map(bdxMount)) {
    await redraw();
    await new Promise((resume) => setTimeout(resume)); // the page stays usable meanwhile
  }
})();
