const { introduction, sections } = JSON.parse(document.getElementById("data").textContent);
const [chooser, filter, main, dialog] = ["#table", "#filter", "main", "dialog"].map((name) => document.querySelector(name));
for (const section of sections) for (const cell of section.cells) cell.section = section;

function showDialog(title, ...content) {
  const close = html("button", { class: "close" }, "Close");
  close.addEventListener("click", () => dialog.close());
  dialog.replaceChildren();
  fill(dialog, {}, [close, html("h2", {}, title), content]);
  if (!dialog.open) dialog.showModal();
}

function showCell(cell) {
  history.replaceState(null, "", `#${encodeURIComponent(cell.name)}`);
  const audit = (fields) => Object.entries(fields).map(([name, rows]) => `${name} ${rows}`).join(", ");
  const seeds = cell.seeds.map((seed) => ({ texts: [...seed.slice(0, 5).map((value) => String(value ?? "")), audit(seed[5])] }));
  const shown = Object.fromEntries(cell.section.columns.map((name, at) => [name, cell.shown[at]]));
  const facts = { table: cell.section.title, ...shown, ...cell.facts, note: [shown.note, cell.status === "ok" && cell.facts.note].filter(Boolean).join(". "), record: `${cell.name}.json` };
  showDialog(`${against(cell)}: ${victim(cell)}`,
    html("h3", {}, "Reproduce it"), html("pre", {}, cell.command),
    seeds.length > 0 && [html("h3", {}, "Seeds and audit"), sortableTable(["seed", "clean", "attacked", "control", "rows changed", "fields changed"], seeds)],
    html("dl", {}, Object.entries(facts).filter(([, text]) => text).map(([name, text]) => [html("dt", {}, name), html("dd", {}, text)])));
}

function cellTable(section, cells) {
  const rows = cells.map((cell) => ({ texts: cell.shown, open: () => showCell(cell), plot: () => intervalPlot(cell) }));
  return sortableTable(section.columns, rows, "AER [95%]", intervalHeading());
}

function rankingTable(section, ranking) {
  const rows = ranking.rows.map((row, at) => ({
    texts: Object.values(row),
    open: () => showDialog(`The cells behind ${row[ranking.kind]}`, cellTable(section, ranking.cells[at].map((place) => section.cells[place]))),
  }));
  const title = `${ranking.kind[0].toUpperCase()}${ranking.kind.slice(1)}s`;
  return html("div", { id: `${ranking.kind}s` }, html("h3", {}, title), sortableTable(Object.keys(ranking.rows[0]), rows));
}

function draw() {
  const section = sections[chooser.selectedIndex];
  const words = filter.value.toLowerCase().split(/\s+/);
  const cells = section.cells.filter((cell) => words.every((word) => cell.shown.join(" ").toLowerCase().includes(word)));
  const related = sections.filter((other) => String(other.family) === String(section.family)).flatMap((other) => other.cells);
  const part = (id, title, note, content) => html("section", { id }, html("h2", {}, title), html("p", {}, note), content);
  const panels = (id, title, note, content) => content.length > 0 && part(id, title, note, html("div", { class: "panels" }, content));
  main.replaceChildren();
  fill(main, {}, [
    part("rankings", "Rankings", `${section.basis} Choose any row or number for what is behind it.`,
      html("div", { class: "panels" }, section.rankings.map((ranking) => rankingTable(section, ranking)))),
    cells.length ? [
      cells.some((cell) => cell.attack !== "none") && part("heat", "Attacks × learners", "AER: the share of the return that is lost.", heatMap(cells, showCell)),
      part("cells", "Cells", "The bar is the AER's 95% interval, and each dot one seed's loss.", cellTable(section, cells)),
    ] : part("cells", "Cells", "No cell of this table matches the filter."),
    ["rate", "magnitude"].map((along) =>
      panels(along, `As the ${along} grows`, "With 95% intervals, across the tables of this threat model.", budgetCurves(cells, related, along, showCell))),
    panels("roc", "Detectors", "ROC curves, averaged over seeds. The key gives each one's area.", rocCurves(cells, showCell)),
  ]);
}

function followAddress() {
  const linked = sections.flatMap((section) => section.cells).find((cell) => `#${encodeURIComponent(cell.name)}` === location.hash);
  if (linked) chooser.selectedIndex = sections.indexOf(linked.section);
  draw();
  if (linked) showCell(linked);
}

document.getElementById("introduction").append(introduction);
fill(chooser, {}, sections.map((section) => html("option", {}, `${section.title} (${section.cells.length})`)));
chooser.addEventListener("change", draw);
filter.addEventListener("input", draw);
dialog.addEventListener("close", () => history.replaceState(null, "", location.href.split("#")[0]));
addEventListener("hashchange", followAddress);
followAddress();
