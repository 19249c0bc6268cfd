// What the HTML book adds to its theme: a drawer that closes, and a search that finds and shows more.

// On a phone the contents are a dialog, which would stay over the section that was chosen.
document.addEventListener("click", (event) => event.target.closest("a[href]")?.closest("dialog")?.close());

// Sphinx lets a site split the query itself. It then drops every bare number, such as a bearing's
// 6205, but keeps the number's plural, which its stemmer turns back into the number.
window.splitQuery = (query) => query
  .split(/[^\p{Letter}\p{Number}_]+/u)
  .filter(Boolean)
  .map((word) => (/^\d+$/.test(word) ? `${word}s` : word));

// The passage under a search result: the paragraph with most of the words, or failing that, code.
function bdxSnippet(html, stems, anchor) {
  const LENGTH = 240;
  const LEAD_IN = 80;
  const FURNITURE = ".headerlink, .bdx-anchor, summary, script, style, .bdx-controls, .bdx-note";
  const article = new DOMParser().parseFromString(html, "text/html").querySelector(".bd-article");
  article.querySelectorAll(FURNITURE).forEach((element) => element.remove());
  const section = (anchor && article.querySelector(`[id="${anchor.slice(1)}"]`)) || article;
  const passages = ["p:not(tr p)", "tr", "pre"]
    .flatMap((kind) => [...section.querySelectorAll(kind)])
    .map((element) => element.textContent.replace(/\s+/g, " ").trim());
  const words = [...stems].map((stem) => stem.replace(/i$/, "")); // "accuracy" stems to "accuraci"
  const found = (text) => words.map((word) => text.toLowerCase().indexOf(word)).filter((at) => at >= 0);
  const best = passages.reduce((a, b) => (found(b).length > found(a).length ? b : a), passages[0] ?? "");
  const firstHit = found(best)[0] ?? 0;
  const start = firstHit > LEAD_IN ? best.lastIndexOf(" ", firstHit - LEAD_IN) + 1 : 0;
  const before = start > 0 ? "…" : "";
  const after = start + LENGTH < best.length ? "…" : "";
  const textContent = before + best.slice(start, start + LENGTH) + after;
  return Object.assign(document.createElement("p"), { className: "context", textContent });
}

if (typeof Search !== "undefined") Search.makeSearchSummary = bdxSnippet; // on the search page alone
