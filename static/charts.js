"use strict";

// Draws the points that the page embeds. Each chart has a panel for each wording, and each link of the
// chain keeps one colour and one symbol.
const POINTS = JSON.parse(document.getElementById("points").textContent);
const SYMBOLS = { intrinsic: "circle", stated: "square", perceived: "diamond" };
const LINKS = Object.keys(SYMBOLS);
const narrow = matchMedia("(max-width: 44rem)");
const dark = matchMedia("(prefers-color-scheme: dark)");

const tokensOf = (element) => (name) => getComputedStyle(element).getPropertyValue(`--${name}`).trim();
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const percent = (value) => `${(100 * value).toFixed(1)}%`;
const detail = (point) =>
  `${point.low === null ? "No interval" : `95% interval ${percent(point.low)} to ${percent(point.high)}`}<br>n = ${point.n}`;

function percentAxis(title) {
  return { title: { text: title }, range: [-0.06, 1.06], dtick: 0.25, tickformat: ".0%" };
}

function chainTraces(points, token) {
  return ["right", "wrong"].flatMap((answers) => {
    const own = points.filter((point) => point.answers === answers);
    const isRight = answers === "right";
    const line = { color: token("muted"), width: 1.5, dash: isRight ? "solid" : "dot" };
    const x = (point) => LINKS.indexOf(point.link) + (isRight ? -0.04 : 0.04);
    const marks = own.map((point) => ({
      x: [x(point)],
      y: [point.confidence],
      mode: "markers",
      marker: {
        symbol: SYMBOLS[point.link],
        size: 12,
        color: token(isRight ? point.link : "surface"),
        line: { color: token(point.link), width: 2 },
      },
      error_y: {
        visible: point.low !== null,
        array: [point.high - point.confidence],
        arrayminus: [point.confidence - point.low],
        color: token(point.link),
        thickness: 1.5,
        width: 0,
      },
      hovertext: `${capital(point.link)} confidence in ${answers} answers: ${percent(point.confidence)}<br>${detail(point)}`,
    }));
    const name = isRight ? "Right answers (filled)" : "Wrong answers (hollow)";
    return [{ x: own.map(x), y: own.map((p) => p.confidence), mode: "lines", line, name }, ...marks];
  });
}

function reliabilityTraces(points, token) {
  const diagonal = { x: [0, 1], y: [0, 1], mode: "lines", line: { color: token("muted"), width: 1, dash: "dot" } };
  const links = LINKS.map((link) => {
    const own = points.filter((point) => point.link === link);
    const all = own.reduce((sum, point) => sum + point.n, 0);
    return {
      x: own.map((point) => point.confidence),
      y: own.map((point) => point.accuracy),
      name: capital(link),
      mode: "markers",
      marker: {
        color: token(link),
        symbol: SYMBOLS[link],
        size: own.map((point) => 5 + 20 * Math.sqrt(point.n / all)),
        opacity: 0.8,
      },
      hovertext: own.map(
        (p) => `${capital(link)} confidence ${percent(p.confidence)}: ${percent(p.accuracy)} right<br>${detail(p)}`,
      ),
    };
  });
  return [diagonal, ...links];
}

const CHARTS = {
  chain: {
    traces: chainTraces,
    x: (points) => {
      const shown = LINKS.filter((link) => points.some((point) => point.link === link));
      const range = [-0.4, shown.length - 0.6];
      return { tickvals: shown.map((_, index) => index), ticktext: shown.map(capital), range, showgrid: false };
    },
    y: "Mean confidence",
    legendSizing: "trace",
  },
  reliability: { traces: reliabilityTraces, x: () => percentAxis("Confidence"), y: "Share right", legendSizing: "constant" },
};

function figure(name, token, isStacked) {
  const chart = CHARTS[name];
  const points = POINTS[name];
  const wordings = [...new Set(points.map((point) => point.wording))];
  const [rows, columns] = isStacked ? [wordings.length, 1] : [1, wordings.length];
  const axis = { gridcolor: token("line"), zeroline: false, fixedrange: true, automargin: true };
  const layout = {
    height: 70 + 290 * rows,
    grid: { rows, columns, pattern: "independent", xgap: 0.14, ygap: 0.3 },
    margin: { l: 56, r: 8, t: 34, b: 40 },
    font: { family: token("sans"), size: 13, color: token("ink") },
    paper_bgcolor: token("surface"),
    plot_bgcolor: token("surface"),
    legend: {
      ...{ orientation: "h", x: 0.5, xanchor: "center", yref: "container", y: 0 },
      ...{ itemclick: false, itemdoubleclick: false, itemsizing: chart.legendSizing },
    },
    hovermode: "closest",
    dragmode: false,
    annotations: [],
  };
  const traces = wordings.flatMap((wording, index) => {
    const id = index ? index + 1 : "";
    layout[`xaxis${id}`] = { ...axis, ...chart.x(points) };
    layout[`yaxis${id}`] = { ...axis, ...percentAxis(chart.y) };
    const place = { xref: `x${id} domain`, yref: `y${id} domain`, x: 0.5, y: 1, yanchor: "bottom" };
    layout.annotations.push({ text: `<b>${capital(wording)} wording</b>`, showarrow: false, ...place });
    return chart.traces(points.filter((point) => point.wording === wording), token).map((trace) => ({
      ...trace,
      xaxis: `x${id}`,
      yaxis: `y${id}`,
      showlegend: index === 0 && Boolean(trace.name),
      hoverinfo: trace.hovertext ? "text" : "skip",
    }));
  });
  return { data: traces, layout };
}

function draw(element) {
  const { data, layout } = figure(element.id, tokensOf(element), narrow.matches);
  // On a resize Plotly takes its height from the element.
  element.style.height = `${layout.height}px`;
  Plotly.react(element, data, layout, { displayModeBar: false, responsive: true });
}

const drawAll = () => document.querySelectorAll("[data-chart]").forEach(draw);
narrow.addEventListener("change", drawAll);
dark.addEventListener("change", drawAll);
drawAll();

// A saved chart is for a paper, so it is wide and light whatever the screen is like.
for (const button of document.querySelectorAll("[data-save]")) {
  button.addEventListener("click", () => {
    const saved = figure(button.dataset.save, tokensOf(document.querySelector(".paper")), false);
    const size = { width: 900, height: saved.layout.height };
    Plotly.downloadImage(saved, { format: "svg", filename: button.dataset.filename, ...size });
  });
}
