const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444", "#8c6d31"];
const MOST_PANELS = 24;
const MOST_CURVES = 5;
const MOST_IN_HEAT_MAP = 60;
const percent = (share, digits = 0) => `${+(100 * share).toFixed(digits)}%`;
const scale = (low, high, from, to) => (value) => from + ((value - low) / (high - low || 1)) * (to - from);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const victim = (cell) => [cell.task, cell.learner].filter(Boolean).join(", ");
const against = (cell) => cell.attack + (cell.defense && ` vs ${cell.defense}`);

// All rows share one axis, so that they can be compared by eye. What lies beyond it is drawn at its edge.
const INTERVAL_AXIS = { low: -0.3, high: 1.2, ticks: [0, 0.5, 1], width: 190 };
const intervalPlace = (share) =>
  scale(INTERVAL_AXIS.low, INTERVAL_AXIS.high, 4, INTERVAL_AXIS.width - 4)(clamp(share, INTERVAL_AXIS.low, INTERVAL_AXIS.high));

function intervalHeading() {
  const labels = INTERVAL_AXIS.ticks.map((tick) =>
    svg("text", { x: intervalPlace(tick), y: 12, "text-anchor": "middle" }, percent(tick)));
  return svg("svg", { width: INTERVAL_AXIS.width, height: 16 }, labels);
}

function intervalPlot(cell) {
  if (cell.aer === null) return "";
  const x = intervalPlace;
  const mean = Math.abs(cell.seeds.reduce((sum, [, clean]) => sum + clean, 0) / cell.seeds.length);
  return svg("svg", { width: INTERVAL_AXIS.width, height: 18, class: "interval" },
    INTERVAL_AXIS.ticks.map((tick) => svg("path", { d: `M${x(tick)} 0v18`, stroke: tick ? "#e0e4ea" : "#8892a0" })),
    svg("path", { d: `M${x(cell.aer_low ?? cell.aer)} 9H${x(cell.aer_high ?? cell.aer)}`, stroke: "#9cc7e6", "stroke-width": 10 }),
    cell.seeds.map(([, clean, attacked]) => svg("circle", { cx: x((clean - attacked) / mean), cy: 9, r: 2, fill: "#1c2430b0" })),
    svg("path", { d: `M${x(cell.aer)} 2v14`, stroke: COLOURS[0], "stroke-width": 2 }));
}

function heatMap(cells, open) {
  const first = (groups) => groups.slice(0, MOST_IN_HEAT_MAP);
  const columns = first(groupBy(cells, victim));
  const tasks = groupBy(columns, ([, [cell]]) => cell.task);
  function square(cell) {
    if (!cell) return html("td", {});
    if (cell.aer === null) return pressable(html("td", { class: cell.status }, cell.status === "ok" ? "–" : cell.status), () => open(cell));
    const depth = Math.sqrt(Math.min(Math.abs(cell.aer), 1)) * 0.9;
    const style = `background: rgb(${cell.aer > 0 ? "190 30 20" : "0 114 178"} / ${depth}); color: ${depth > 0.6 ? "#fff" : "inherit"}`;
    return pressable(html("td", { style }, percent(cell.aer)), () => open(cell));
  }
  const ordered = [...cells].sort((a, b) => a.defense.localeCompare(b.defense) || a.attack.localeCompare(b.attack));
  const rows = first(groupBy(ordered, against)).map(([name, own]) =>
    html("tr", {}, html("th", {}, name), columns.map(([column]) => square(own.find((cell) => victim(cell) === column)))));
  return html("div", { class: "wide" }, html("table", { class: "heat" },
    html("thead", {},
      html("tr", {}, html("th", {}), tasks.map(([task, own]) => html("th", { colspan: own.length }, task))),
      html("tr", {}, html("th", {}), columns.map(([, [cell]]) => html("th", {}, cell.learner)))),
    html("tbody", {}, rows)));
}

function roundTicks(low, high) {
  const rough = (high - low) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const [from, to] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: to - from + 1 }, (_, at) => (from + at) * step);
}

// Each line has a `name`, `points` of {x, y} that may have {low, high, open}, and perhaps `open`.
function linePlot(title, lines, across, up) {
  const x = scale(across.ticks[0], across.ticks.at(-1), 60, 280);
  const y = scale(up.ticks[0], up.ticks.at(-1), 170, 10);
  const drawn = lines.map(({ points, open }, at) => {
    const colour = COLOURS[at % COLOURS.length];
    const beside = (point) => x(point.x) + (point.open ? 5 * (at - (lines.length - 1) / 2) : 0);
    const path = svg("path", { d: `M${points.map((point) => `${beside(point)} ${y(point.y)}`).join("L")}`, fill: "none", stroke: colour, "stroke-width": 2 });
    return [open ? pressable(path, open) : path, points.filter((point) => point.open).map((point) => [
      svg("path", { d: `M${beside(point)} ${y(point.low)}V${y(point.high)}`, stroke: colour }),
      pressable(svg("circle", { cx: beside(point), cy: y(point.y), r: 3.5, fill: colour }), point.open),
    ])];
  });
  return html("figure", {}, html("figcaption", {}, title),
    svg("svg", { viewBox: "0 0 300 206", role: "img", "aria-label": title },
      up.ticks.map((tick) => [
        svg("path", { d: `M50 ${y(tick)}H292`, stroke: tick ? "#e0e4ea" : "#8892a0" }),
        svg("text", { x: 46, y: y(tick) + 4, "text-anchor": "end" }, percent(tick, 1)),
      ]),
      across.ticks.map((tick) => svg("text", { x: x(tick), y: 186, "text-anchor": "middle" }, across.show(tick))),
      svg("text", { x: 170, y: 202, "text-anchor": "middle" }, across.name),
      svg("text", { transform: "translate(9 90) rotate(-90)", "text-anchor": "middle" }, up.name),
      drawn),
    lines.map(({ name }, at) => html("span", { class: "key" }, html("b", { style: `color: ${COLOURS[at % COLOURS.length]}` }, "━ "), name)));
}

// `related` are the cells of every table with this threat model and profile.
function budgetCurves(cells, related, along, open) {
  const others = ["rate", "magnitude", "access"].filter((name) => name !== along);
  const series = (cell) => JSON.stringify([victim(cell), against(cell), others.map((name) => cell[name])]);
  const wanted = new Set(cells.map(series));
  const lines = groupBy(related.filter((cell) => cell.aer !== null && wanted.has(series(cell))), series)
    .map(([, own]) => groupBy(own, (cell) => cell[along]).map(([, [cell]]) => cell).sort((a, b) => a[along] - b[along]))
    .filter((own) => own.length > 1)
    .sort((a, b) => victim(a[0]).localeCompare(victim(b[0])) || b.length - a.length || against(a[0]).localeCompare(against(b[0])));
  const panels = groupBy(lines, ([cell]) => victim(cell)).flatMap(([title, own]) =>
    groupBy(own, (line) => Math.floor(own.indexOf(line) / MOST_CURVES)).map(([, some], at) => [at ? `${title}, continued` : title, some]));
  return panels.slice(0, MOST_PANELS).map(([title, own]) => {
    const drawn = own.map((line) => ({
      name: against(line[0]),
      points: line.map((cell) => ({ x: cell[along], y: cell.aer, low: cell.aer_low ?? cell.aer, high: cell.aer_high ?? cell.aer, open: () => open(cell) })),
    }));
    const points = drawn.flatMap((line) => line.points);
    const across = { name: along, ticks: [...new Set(points.map((point) => point.x))].sort((a, b) => a - b), show: along === "rate" ? (tick) => percent(tick, 2) : String };
    const ticks = roundTicks(Math.min(0, ...points.map((point) => point.low)), Math.max(0.1, ...points.map((point) => point.high)));
    return linePlot(title, drawn, across, { name: "AER", ticks });
  });
}

function rocCurves(cells, open) {
  const ticks = [0, 0.25, 0.5, 0.75, 1];
  return groupBy(cells.filter((cell) => cell.roc.length), (cell) => `${cell.task}, ${cell.attack}`).slice(0, MOST_PANELS).map(([title, own]) => {
    const lines = groupBy(own, (cell) => cell.defense).slice(0, COLOURS.length).map(([name, [cell]]) => ({
      name: `${name} ${cell.auroc?.toFixed(2) ?? ""}`,
      points: [[0, 0], ...cell.roc].map(([x, y]) => ({ x, y })),
      open: () => open(cell),
    }));
    return linePlot(title, lines, { name: "clean rows flagged", ticks, show: percent }, { name: "poisoned rows flagged", ticks });
  });
}
