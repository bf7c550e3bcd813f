"use strict";
// Text only ever becomes a text node, so no name can become markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function pressable(node, action) {
  node.setAttribute("tabindex", 0);
  node.addEventListener("click", action);
  node.addEventListener("keydown", (event) => {
    if (event.key === "Enter") {
      event.preventDefault();
      action();
    }
  });
  return node;
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) (groups.get(key(item)) ?? groups.set(key(item), []).get(key(item))).push(item);
  return [...groups];
}

const MOST_ROWS = 400;
const TEXT_COLUMNS = new Set(["task", "attack", "defense", "learner", "verdict", "note", "worst attack", "needs RL", "fields changed"]);

// Each row has `texts`, and may have `open`, and `plot` to draw after the column `plotAfter`.
function sortableTable(columns, rows, plotAfter, plotHeading) {
  const body = html("tbody", {});
  const withPlot = (cells, plot) => cells.flatMap((cell, at) => (columns[at] === plotAfter ? [cell, plot()] : [cell]));
  const classOf = (name, text) => (name === "verdict" ? text : TEXT_COLUMNS.has(name) ? name : "number");

  function line(row) {
    const cells = row.texts.map((text, at) => html("td", { class: classOf(columns[at], text) }, text));
    const node = html("tr", {}, withPlot(cells, () => html("td", {}, row.plot())));
    return row.open ? pressable(node, row.open) : node;
  }

  function sort(at) {
    const sign = heads[at].getAttribute("aria-sort") === "ascending" ? -1 : 1;
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[at].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const compare = TEXT_COLUMNS.has(columns[at]) ? (a, b) => a.localeCompare(b) : (a, b) => parseFloat(a) - parseFloat(b);
    rows.sort(({ texts: a }, { texts: b }) => !a[at] - !b[at] || sign * compare(a[at], b[at]) || 0);
    draw();
  }

  const draw = () => body.replaceChildren(...rows.slice(0, MOST_ROWS).map(line));
  const heads = columns.map((name, at) => {
    const head = html("th", { class: classOf(name, "") }, html("button", {}, name));
    head.addEventListener("click", () => sort(at));
    return head;
  });
  draw();
  const header = html("thead", {}, html("tr", {}, withPlot(heads, () => html("th", {}, plotHeading))));
  const cut = rows.length > MOST_ROWS && html("p", {}, `The first ${MOST_ROWS} of ${rows.length}. Sort or filter for others.`);
  return html("div", { class: "wide" }, html("table", {}, header, body), cut);
}
