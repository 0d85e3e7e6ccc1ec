// The heights along a line, as a chart under the map.
import { resize } from "./gestures.js";
import { legendEnds } from "./grid.js";
import { page } from "./page.js";

const MOST_SAMPLES = 4000;
const MARGIN = { left: 56, right: 8, top: 8, bottom: 18 };
const [SEEN, GUESSED, TEXT] = ["#56b4e9", "#e69f00", "#9aa5b5"];

// Two samples a cell. A height is NaN where there is none.
function samplesOf({ grid, profiled }, [[x0, y0], [x1, y1]], length) {
  const count = Math.min(MOST_SAMPLES, Math.ceil((2 * length) / grid.resolution) + 1);
  return Array.from({ length: count }, (_, i) => {
    const share = (i + 0.5) / count;
    const cell = grid.cellAt(x0 + share * (x1 - x0), y0 + share * (y1 - y0));
    return { z: grid.layers.get(profiled)[cell] ?? NaN, guessed: grid.isGuessed(cell) };
  });
}

function drawChart(samples, [low, high]) {
  if (!resize(page.chart)) return;
  const context = page.chart.getContext("2d");
  const { clientWidth, clientHeight } = page.chart;
  const [right, bottom] = [clientWidth - MARGIN.right, clientHeight - MARGIN.bottom];
  const step = (right - MARGIN.left) / samples.length;
  const topOf = (z) => bottom - (high > low ? (z - low) / (high - low) : 0.5) * (bottom - MARGIN.top);
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, clientWidth, clientHeight);
  samples.forEach(({ z, guessed }, i) => {
    if (Number.isNaN(z)) return;
    const [left, next] = [i, i + 1].map((k) => Math.round(MARGIN.left + k * step));
    context.fillStyle = `${guessed ? GUESSED : SEEN}40`;
    context.fillRect(left, topOf(z), next - left, bottom + 4 - topOf(z));
    context.fillStyle = guessed ? GUESSED : SEEN;
    context.fillRect(left, topOf(z) - 1, Math.max(1, next - left), 2);
  });
  Object.assign(context, { fillStyle: TEXT, font: "12px system-ui", textAlign: "right" });
  if (high >= low)
    legendEnds([low, high]).forEach((text, i) => context.fillText(text, MARGIN.left - 6, topOf(i ? high : low) + 4));
  context.fillText("B", right, clientHeight - 1);
  context.fillText("A", MARGIN.left + 8, clientHeight - 1);
}

export function showProfile(scene, line) {
  page.profile.hidden = !scene || !line;
  if (page.profile.hidden) return;
  const { grid, profiled } = scene;
  const length = Math.hypot(line[1][0] - line[0][0], line[1][1] - line[0][1]);
  const samples = samplesOf(scene, line, length);
  const heights = samples.map(({ z }) => z).filter((z) => !Number.isNaN(z));
  const range = [Math.min(...heights), Math.max(...heights)];
  const span = `${legendEnds(range).join(" to ")} ${grid.unitOf({ name: profiled, unit: "m" })}`;
  page.summary.textContent =
    `${profiled} along ${Number(length.toPrecision(3))} ${grid.lengthUnit}: ${heights.length ? span : "nothing known"}` +
    (samples.some(({ guessed }) => guessed) ? " (orange is guessed)" : "");
  drawChart(samples, range);
}
