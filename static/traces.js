"use strict";

// Plotly's traces for each kind of chart that apps/reports/document.py describes.
const LINK_SYMBOLS = { intrinsic: "circle", stated: "square", perceived: "diamond" };
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "cross", "triangle-down", "x"];
const TONES = { right: null, wrong: "edge", mastered: "intrinsic", confused: "stated", missing: "edge" };
const MOST_LABELS = 60;

const distinct = (points, field) => [...new Set(points.map((point) => point[field]))];
const column = (points, axis) => points.map((point) => point[axis.field]);
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const isPercent = (axis) => ["percent", "points", "whole"].includes(axis.style);
// Plotly reads tags in any text, and users' labels must stay text.
const plain = (text) => String(text).replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
// The middle goes, since labels of one file tend to differ at their ends.
const short = (text, most) => plain(text.length > most ? `${text.slice(0, most / 2)}…${text.slice(1 - most / 2)}` : text);

function written(value, axis) {
  if (value === null) return "none";
  if (axis.style === "label") return short(value, 80);
  if (axis.style === "whole") return `${(100 * value).toFixed(0)}%`;
  if (isPercent(axis)) return `${(100 * value).toFixed(1)}%`;
  return ["count", "plain"].includes(axis.style) ? value.toLocaleString("en") : value.toFixed(3);
}

function hover(chart, point) {
  const axes = (chart.y.style === "label" ? [chart.y, chart.x, chart.value] : [chart.x, chart.y]).filter(Boolean);
  const names = [point.series, point.answers?.length && `${point.answers} answers`, chart.y.field !== "group" && point.group];
  const last = axes.at(-1);
  return [
    ...names.filter(Boolean).map((name) => short(name, 80)),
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

// Each row's shares rise from its own line. Rows count downward, so up is minus.
function ridgeTraces(chart, all, token) {
  return seriesOf(chart, all, token).flatMap(({ points, name, color }) =>
    distinct(points, chart.y.field).map((label, place) => {
      const own = points.filter((point) => point[chart.y.field] === label);
      const [row] = rowsOf(chart, own.slice(0, 1));
      const tallest = Math.max(...all.filter((point) => point[chart.y.field] === label).map((point) => point[chart.value.field]));
      const ridge = trace(chart, own, { y: own.map((point) => row - (1.15 * point[chart.value.field]) / tallest) });
      return {
        ...{ x: [0, ...ridge.x, 1], y: [row, ...ridge.y, row], hovertext: ["", ...ridge.hovertext, ""], hoveron: "points" },
        ...{ mode: "lines", fill: "toself", fillcolor: `${color}40`, line: { color, width: 1.2 }, name: place ? undefined : name },
      };
    }),
  );
}

// A band that is meant, behind the middle half and the median of what readers understood.
function bandTraces(chart, points, token) {
  const rows = rowsOf(chart, points);
  const base = points.map((point) => point.from - 0.004);
  const x = points.map((point) => point.to - point.from + 0.008);
  const color = token("perceived");
  const halves = points.map((point) => ({ ...point, low: point.q1, high: point.q3 }));
  return [
    { type: "bar", orientation: "h", base, x, y: rows, width: 0.7, name: "Meant", marker: { color: `${token("stated")}77` } },
    trace(chart, points, { y: rows, mode: "markers", name: "Read: median and middle half", marker: { color, size: 9, symbol: "diamond" }, error_x: whiskers(halves, chart.x, color) }),
  ];
}

function heatTraces(chart, points) {
  const [columns, rows] = [distinct(points, chart.x.field), distinct(points, chart.y.field)];
  if (!chart.x.keeps_order) columns.sort();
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
  ridge: ridgeTraces,
  bands: bandTraces,
  heat: heatTraces,
  chain: chainTraces,
};
