// The page is whole without this script, which adds colour to diffs, a filter and the zoom.
"use strict";
const $ = (id) => document.getElementById(id);
document.body.classList.add("script");

// A diff stays one text node until it is seen, which keeps thousands of iterations light.
function colour(pre) {
  let inHunk = false;
  const lines = pre.textContent.replace(/\n$/, "").split("\n").flatMap((text) => {
    inHunk ||= text.startsWith("@@");
    if (!inHunk && /^(---|\+\+\+) /.test(text)) return [];
    const line = document.createElement("span");
    line.className = inHunk ? { "+": "added", "-": "removed", "@": "hunk" }[text[0]] ?? "" : "hunk";
    line.textContent = text + "\n";
    return [line];
  });
  pre.replaceChildren(...lines);
  pre.classList.add("coloured");
}

function colourWithin(element) {
  if (element.closest("details:not([open])")) return;
  element.querySelectorAll("details[open] > .diff:not(.coloured)").forEach(colour);
}
document.addEventListener("toggle", (event) => colourWithin(event.target), true);
if ($("flagged")) colourWithin($("flagged"));

const rows = [...document.querySelectorAll(".iteration")];
const texts = new Map();
for (const result of new Set(rows.map((row) => row.dataset.result))) $("result").add(new Option(result));

function holds(row, words) {
  if (!texts.has(row)) texts.set(row, row.textContent.toLowerCase());
  return texts.get(row).includes(words);
}

function filter() {
  const words = $("search").value.trim().toLowerCase();
  const result = $("result").value;
  for (const row of rows) {
    row.hidden = Boolean((result && row.dataset.result !== result) || (words && !holds(row, words)));
  }
  $("shown").textContent = words || result ? `${rows.filter((row) => !row.hidden).length} of ${rows.length}` : "";
}
$("search").addEventListener("input", filter);
$("result").addEventListener("input", filter);

function reveal() {
  const row = $(location.hash.slice(1));
  if (!row?.matches(".iteration")) return;
  row.hidden = false;
  row.open = true;
  row.scrollIntoView();
}
addEventListener("hashchange", reveal);
reveal();

$("zoom")?.addEventListener("input", (event) => {
  const frame = $("track").parentElement;
  const middle = (frame.scrollLeft + frame.clientWidth / 2) / frame.scrollWidth;
  $("track").style.width = `${100 * 2 ** event.target.value}%`;
  frame.scrollLeft = middle * frame.scrollWidth - frame.clientWidth / 2;
});
