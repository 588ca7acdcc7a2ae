"use strict";

// Draws the charts that the page embeds, as apps/reports/document.py describes them.
const CHARTS = JSON.parse(document.getElementById("charts").textContent);
const LINK_SYMBOLS = { intrinsic: "circle", stated: "square", perceived: "diamond" };
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "cross", "triangle-down", "x"];
const TONES = { right: null, wrong: "edge", mastered: "intrinsic", confused: "stated", missing: "edge" };
const MOST_LABELS = 60;
const narrow = matchMedia("(max-width: 44rem)");
const dark = matchMedia("(prefers-color-scheme: dark)");

const tokensOf = (element) => {
  const style = getComputedStyle(element);
  return (name) => style.getPropertyValue(`--${name}`).trim();
};
const distinct = (points, field) => [...new Set(points.map((point) => point[field]))];
const column = (points, axis) => points.map((point) => point[axis.field]);
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const isPercent = (axis) => ["percent", "points"].includes(axis.style);
// Plotly reads tags in any text, and users' labels must stay text.
const plain = (text) => String(text).replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
// The middle goes, since labels of one file tend to differ at their ends.
const short = (text, most) => plain(text.length > most ? `${text.slice(0, most / 2)}…${text.slice(1 - most / 2)}` : text);

function written(value, axis) {
  if (value === null) return "none";
  if (axis.style === "label") return short(value, 80);
  if (isPercent(axis)) return `${(100 * value).toFixed(1)}%`;
  return ["count", "plain"].includes(axis.style) ? value.toLocaleString("en") : value.toFixed(3);
}

function hover(chart, point) {
  const axes = (chart.y.style === "label" ? [chart.y, chart.x, chart.value] : [chart.x, chart.y]).filter(Boolean);
  const names = [point.series, point.answers?.length && `${point.answers} answers`, chart.y.field !== "group" && point.group];
  const last = axes.at(-1);
  return [
    ...names.filter(Boolean).map((name) => `<b>${short(name, 80)}</b>`),
    ...axes.map((axis) => (axis.title ? `${plain(axis.title)}: ` : "") + written(point[axis.field], axis)),
    point.low != null && `95% interval ${written(point.low, last)} to ${written(point.high, last)}`,
    point.n && `n = ${(point.kept ?? point.n).toLocaleString("en")}`,
  ].filter(Boolean).join("<br>");
}

function trace(chart, points, rest) {
  const hovertext = points.map((point) => hover(chart, point));
  const customdata = points.map((point) => point.href);
  return { x: column(points, chart.x), y: column(points, chart.y), hovertext, customdata, ...rest };
}

function whiskers(points, axis, color) {
  const reach = (end) => points.map((point) => (point[end] == null ? 0 : Math.abs(point[end] - point[axis.field])));
  return { array: reach("high"), arrayminus: reach("low"), color, thickness: 1.2, width: 0 };
}

// Each series with its colour and symbol. A link of the chain keeps its own on every chart.
function seriesOf(chart, points, token) {
  const names = distinct(chart.points, "series");
  const palette = token("series").split(/\s+/);
  const isOurs = names.every((name) => name === undefined || Object.hasOwn({ ...TONES, ...LINK_SYMBOLS }, name));
  return names.map((name, index) => {
    const tone = name in LINK_SYMBOLS ? name : (TONES[name] ?? chart.link);
    return {
      points: points.filter((point) => point.series === name),
      name: name && short(isOurs ? capital(name) : name, 44),
      color: isOurs ? token(tone) : palette[index % palette.length],
      symbol: isOurs ? (LINK_SYMBOLS[tone] ?? "circle") : SYMBOLS[(index + Math.floor(index / 7)) % 7],
    };
  });
}

const marks = (style) => (chart, all, token) =>
  seriesOf(chart, all, token).map(({ points, name, color, symbol }, index, every) => {
    const most = Math.max(...chart.points.map((point) => point.n ?? 1));
    const size = style.isSized ? points.map((point) => 6 + 16 * Math.sqrt(point.n / most)) : style.size;
    const places = column(chart.points, chart.x);
    const step = (Math.max(...places) - Math.min(...places)) / (20 * Math.max(4, every.length));
    const faint = `${color}66`;
    const hasWhiskers = style.isAlwaysBounded || every.length === 1;
    return trace(chart, points, {
      name,
      // Intervals at one place would hide each other.
      x: column(points, chart.x).map((x) => x + (style.isDodged ? (index - (every.length - 1) / 2) * step : 0)),
      mode: style.isJoined ? "lines+markers" : "markers",
      marker: { color, symbol, size, opacity: style.isSized ? 0.85 : 1, line: { width: 0 } },
      line: { color, width: 1.6 },
      error_y: hasWhiskers ? whiskers(points, chart.y, faint) : undefined,
    });
  });

function rocTraces(chart, points, token) {
  const curves = marks({ isJoined: true, size: 5 })(chart, points, token);
  const starts = curves.map(({ x, y, line }) => ({ x: [0, x[0]], y: [0, y[0]], mode: "lines", line }));
  return [...starts, ...curves];
}

// Between two thresholds the errors grow evenly with the answers given, so the error rate bends.
function riskTraces(chart, points, token) {
  const steps = marks({ size: 5 })(chart, points, token);
  const curves = steps.map(({ x, y, line }) => {
    const bends = x.slice(1).flatMap((end, at) =>
      Array.from({ length: 20 }, (_, part) => {
        const share = ((part + 1) / 20) ** 2;
        const coverage = x[at] + share * (end - x[at]);
        return [coverage, ((1 - share) * x[at] * y[at] + share * end * y[at + 1]) / coverage];
      }),
    );
    const all = [[0, y[0]], [x[0], y[0]], ...bends];
    return { x: all.map(([coverage]) => coverage), y: all.map(([, risk]) => risk), mode: "lines", line };
  });
  return [...curves, ...steps];
}

function barTraces(chart, points, token) {
  const places = distinct(points, chart.x.field).sort((a, b) => a - b);
  const span = chart.x.is_whole ? 1 : places.at(-1) - places[0] || 1;
  const gaps = places.slice(1).map((place, index) => place - places[index]);
  const width = Math.max(span / 120, Math.min(span / 12, ...gaps.map((gap) => 0.85 * gap)));
  const bars = ({ points, name, color }) => trace(chart, points, { type: "bar", name, width, marker: { color } });
  return seriesOf(chart, points, token).map(bars);
}

const rowsOf = (chart, points) => {
  const labels = distinct(chart.points, chart.y.field);
  return points.map((point) => labels.indexOf(point[chart.y.field]));
};

function stackTraces(chart, all, token) {
  return seriesOf(chart, all, token).map(({ points, name, color }) =>
    trace(chart, points, {
      ...{ type: "bar", orientation: "h", name, y: rowsOf(chart, points) },
      ...{ texttemplate: "%{x:.0%}", textposition: "inside", insidetextanchor: "middle", textangle: 0 },
      marker: { color, line: { color: token("surface"), width: 1 } },
    }),
  );
}

function forestTraces(chart, points, token) {
  const color = token(chart.link);
  const marker = { color, size: points.length > MOST_LABELS ? 4 : 8 };
  return [trace(chart, points, { y: points.map((_, row) => row), mode: "markers", marker, error_x: whiskers(points, chart.x, color) })];
}

function heatTraces(chart, points) {
  const [columns, rows] = [distinct(points, chart.x.field).sort(), distinct(points, chart.y.field)];
  const grid = (pick) => {
    const cells = rows.map(() => columns.map(() => null));
    for (const point of points) cells[rows.indexOf(point[chart.y.field])][columns.indexOf(point[chart.x.field])] = pick(point);
    return cells;
  };
  const text = (point) => {
    const value = point[chart.value.field];
    return value === null ? "" : point.few_answers ? `(${written(value, chart.value)})` : written(value, chart.value);
  };
  const hasRoom = rows.length <= MOST_LABELS;
  const isTwoSided = points.some((point) => chart.guide !== null && point[chart.value.field] < chart.guide);
  const colorscale = isTwoSided ? [[0, "#f0934f"], [0.5, "#f4f8fb"], [1, "#3d9fd6"]] : [[0, "#f4f8fb"], [1, "#3d9fd6"]];
  return [{
    ...{ type: "heatmap", colorscale, zmid: isTwoSided ? chart.guide : undefined, xgap: 1, ygap: 1, hoverongaps: false },
    z: grid((point) => point[chart.value.field]),
    text: grid(text).map((cells) => cells.map((cell) => cell ?? "")),
    texttemplate: hasRoom ? "%{text}" : undefined,
    textfont: { size: 12, color: "#10161c" },
    hovertext: grid((point) => hover(chart, point)),
    customdata: grid((point) => point.href),
    colorbar: { thickness: 10, outlinewidth: 0, tickformat: isPercent(chart.value) ? ".0%" : "", lenmode: "pixels", len: 140, y: 1, yanchor: "top" },
  }];
}

function chainTraces(chart, points, token) {
  const links = distinct(chart.points, "link");
  return ["right", "wrong"].flatMap((answers) => {
    const own = points.filter((point) => point.answers === answers);
    const isRight = answers === "right";
    const x = (point) => links.indexOf(point.link) + (isRight ? -0.04 : 0.04);
    const line = { color: token("muted"), width: 1.5, dash: isRight ? "solid" : "dot" };
    const name = isRight ? "Right answers (filled)" : "Wrong answers (hollow)";
    const mark = (point) => {
      const color = token(point.link);
      const marker = { symbol: LINK_SYMBOLS[point.link], size: 12, color: isRight ? color : token("surface"), line: { color, width: 2 } };
      return trace(chart, [point], { x: [x(point)], mode: "markers", marker, error_y: whiskers([point], chart.y, color) });
    };
    return [{ x: own.map(x), y: column(own, chart.y), mode: "lines", line, name }, ...own.map(mark)];
  });
}

const KINDS = {
  bubbles: marks({ isSized: true }),
  dots: marks({ size: 8, isAlwaysBounded: true }),
  lines: marks({ isJoined: true, size: 5 }),
  steps: marks({ isJoined: true, size: 8, isAlwaysBounded: true, isDodged: true }),
  roc: rocTraces,
  risk: riskTraces,
  bars: barTraces,
  stack: stackTraces,
  forest: forestTraces,
  heat: heatTraces,
  chain: chainTraces,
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
  if (chart.kind === "heat" && !isRows) labels.sort();
  const ends = [-0.5, labels.length - 0.5];
  const most = isNarrow ? 18 : !isRows ? 22 : chart.is_wide ? 56 : 32;
  return {
    ...common,
    tickvals: labels.length > MOST_LABELS ? [] : labels.map((_, index) => index),
    ticktext: labels.map((label) => short(chart.kind === "chain" ? capital(label) : label, most)),
    tickfont: { size: 12 },
    ticklabelstandoff: 6,
    ticks: "",
    range: isRows ? ends.reverse() : ends,
    side: chart.kind === "heat" && !isRows ? "top" : undefined,
    showgrid: chart.kind === "forest",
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
  const legend = chart.kind === "chain" ? 10 : series ? 12 + 20 * Math.min(8, Math.ceil(series / across)) : 0;
  const byRows = labels > MOST_LABELS ? 600 : 90 + labels * (labels > 12 ? 21 : 34) + (chart.kind === "heat" ? 60 : 0);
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
    if (panel) layout.annotations.push({ text: `<b>${plain(panel)}</b>`, showarrow: false, ...place });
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
    if (chart.kind === "heat") element.style.minWidth = `${220 + 62 * distinct(chart.points, chart.x.field).length}px`;
  }
  const distance = (element) => Math.abs(element.getBoundingClientRect().top);
  for (const element of elements.sort((a, b) => distance(a) - distance(b))) {
    await draw(element);
    await new Promise((resolve) => setTimeout(resolve));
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
