"use strict";

// Lays out, draws and saves the charts that the page embeds. It needs traces.js.
const CHARTS = JSON.parse(document.getElementById("charts").textContent);
const narrow = matchMedia("(max-width: 44rem)");
const dark = matchMedia("(prefers-color-scheme: dark)");

const tokensOf = (element) => {
  const style = getComputedStyle(element);
  return (name) => style.getPropertyValue(`--${name}`).trim();
};

function axisLayout(chart, axis, token, isNarrow) {
  const common = { gridcolor: token("line"), zeroline: false, fixedrange: true, automargin: true };
  if (axis.style !== "label") {
    const whole = chart.kind === "stack" ? [0, 1] : [-0.05, 1.05];
    const scale = axis.is_whole ? { range: whole, dtick: 0.25 } : { rangemode: axis.field === "risk" ? "tozero" : "normal" };
    return { ...common, ...scale, title: { text: plain(axis.title), standoff: 8 }, tickformat: isPercent(axis) ? ".1~%" : "" };
  }
  const isRows = axis === chart.y;
  const labels = chart.kind === "forest" ? column(chart.points, axis) : distinct(chart.points, axis.field);
  if (chart.kind === "heat" && !isRows && !axis.keeps_order) labels.sort();
  const ends = [chart.kind === "ridge" ? -1.5 : -0.5, labels.length - 0.5];
  const most = isNarrow ? 18 : !isRows ? 22 : chart.is_wide ? 56 : 32;
  const wraps = isNarrow && chart.kind === "forest" && labels.length <= 12;
  const lines = (label) => (wraps ? label.split(/: (.*)/s, 2) : [chart.kind === "chain" ? capital(label) : label]);
  return {
    ...common,
    tickvals: labels.length > MOST_LABELS ? [] : labels.map((_, index) => index),
    ticktext: labels.map((label) => lines(label).map((line) => short(line, most)).join("<br>")),
    tickfont: { size: 12 },
    ticklabelstandoff: 6,
    ticks: "",
    range: isRows ? ends.reverse() : ends,
    side: chart.kind === "heat" && !isRows ? "top" : undefined,
    showgrid: ["forest", "ridge", "bands"].includes(chart.kind),
  };
}

function guides(chart, id, token) {
  const line = { color: token("muted"), width: 1, dash: "dot" };
  const base = { type: "line", layer: "below", line, xref: `x${id}`, yref: `y${id}` };
  const down = { yref: `y${id} domain`, y0: 0, y1: 1 };
  const band = { ...base, ...down, type: "rect", x0: -chart.band, x1: chart.band, fillcolor: token("wash"), line: { width: 0 } };
  if (chart.guide === null || chart.kind === "heat") return [];
  if (chart.kind === "forest") return [...(chart.band ? [band] : []), { ...base, ...down, x0: chart.guide, x1: chart.guide }];
  if (chart.guide !== "diagonal") return [{ ...base, xref: `x${id} domain`, x0: 0, x1: 1, y0: chart.guide, y1: chart.guide }];
  const values = chart.x.is_whole ? [0, 1] : [...column(chart.points, chart.x), ...column(chart.points, chart.y)];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return [{ ...base, x0: low, y0: low, x1: high, y1: high }];
}

function figure(chart, token, isNarrow) {
  const panels = distinct(chart.points, "panel");
  const [rows, columns] = isNarrow ? [panels.length, 1] : [1, panels.length];
  const labels = chart.y.style === "label" ? distinct(chart.points, chart.y.field).length : 0;
  const series = distinct(chart.points, "series").filter(Boolean).length;
  const longest = Math.min(44, Math.max(...chart.points.map((point) => point.series?.length ?? 0)));
  const across = Math.max(1, Math.floor((isNarrow ? 300 : chart.is_wide ? 850 : 450) / (50 + 7 * longest)));
  const legend = ["chain", "bands"].includes(chart.kind) ? 14 : series ? 12 + 20 * Math.min(8, Math.ceil(series / across)) : 0;
  const byRows = labels > MOST_LABELS ? 600 : 90 + labels * (labels > 12 && chart.kind !== "ridge" ? 21 : 34) + (chart.kind === "heat" ? 60 : 0);
  const layout = {
    height: (labels ? byRows : 50 + 290 * rows) + legend,
    grid: { rows, columns, pattern: "independent", xgap: 0.14, ygap: 0.3 },
    margin: { l: 56, r: 12, t: panels[0] ? 30 : 10, b: 46 + legend },
    font: { family: token("sans"), size: 13, color: token("ink") },
    paper_bgcolor: token("surface"),
    plot_bgcolor: token("surface"),
    legend: {
      ...{ orientation: "h", x: 0.5, xanchor: "center", xref: "container", yref: "container", y: 0, traceorder: "normal" },
      ...{ itemclick: false, itemdoubleclick: false, itemsizing: chart.kind === "chain" ? "trace" : "constant" },
    },
    hoverlabel: { bgcolor: token("surface"), bordercolor: token("edge"), font: { color: token("ink") }, align: "left" },
    ...{ barmode: "stack", hovermode: "closest", dragmode: false, annotations: [], shapes: [] },
  };
  const data = panels.flatMap((panel, index) => {
    const id = index ? index + 1 : "";
    layout[`xaxis${id}`] = axisLayout(chart, chart.x, token, isNarrow);
    layout[`yaxis${id}`] = axisLayout(chart, chart.y, token, isNarrow);
    layout.shapes.push(...guides(chart, id, token));
    const place = { xref: `x${id} domain`, yref: `y${id} domain`, x: 0.5, y: 1, yanchor: "bottom" };
    if (panel) layout.annotations.push({ text: plain(panel), font: { weight: 700 }, showarrow: false, ...place });
    return KINDS[chart.kind](chart, chart.points.filter((point) => point.panel === panel), token).map((each) => ({
      ...each,
      xaxis: `x${id}`,
      yaxis: `y${id}`,
      showlegend: index === 0 && Boolean(each.name),
      hoverinfo: each.hovertext ? "text" : "skip",
    }));
  });
  layout.showlegend = data.some((each) => each.showlegend);
  return { data, layout };
}

async function draw(element) {
  const { data, layout } = figure(CHARTS[element.dataset.chart], tokensOf(element), narrow.matches);
  const isNew = !element.data;
  await Plotly.react(element, data, layout, { displayModeBar: false, responsive: true });
  if (!isNew) return;
  element.on("plotly_click", ({ points }) => points[0].customdata && location.assign(points[0].customdata));
  element.on("plotly_hover", ({ points }) => element.classList.toggle("is-linked", Boolean(points[0].customdata)));
  element.on("plotly_unhover", () => element.classList.remove("is-linked"));
}

// All heights are set first, so that nothing jumps. Then charts are drawn one at a time, the nearest first.
async function drawAll() {
  const elements = [...document.querySelectorAll("[data-chart]")];
  const token = tokensOf(document.body);
  for (const element of elements) {
    const chart = CHARTS[element.dataset.chart];
    element.style.height = `${figure(chart, token, narrow.matches).layout.height}px`;
    if (chart.kind === "heat") element.style.minWidth = `${220 + (chart.x.keeps_order ? 40 : 62) * distinct(chart.points, chart.x.field).length}px`;
  }
  const distance = (element) => Math.abs(element.getBoundingClientRect().top);
  for (const element of elements.sort((a, b) => distance(a) - distance(b))) {
    await draw(element);
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  }
}
narrow.addEventListener("change", drawAll);
dark.addEventListener("change", drawAll);
drawAll();

// A saved chart is for a paper, so it is light and of one size whatever the screen is like.
for (const button of document.querySelectorAll("[data-save]")) {
  button.addEventListener("click", () => {
    const chart = CHARTS[button.dataset.save];
    const saved = figure(chart, tokensOf(document.querySelector(".paper")), false);
    saved.layout.title = { text: plain(chart.title), font: { size: 15 }, y: 1, yref: "container", yanchor: "top", pad: { t: 14 } };
    saved.layout.margin.t += chart.kind === "heat" ? 70 : 34;
    const size = { width: chart.is_wide ? 900 : 520, height: saved.layout.height + 34 };
    Plotly.downloadImage(saved, { format: "svg", filename: button.dataset.filename, ...size });
  });
}
