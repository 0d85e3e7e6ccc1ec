// An answer in the `arrays` format. Row 0 is the lowest y.

const NPY_HEADER_SIZE = 128;
// What stands for "nothing here" in layers that have no NaN.
const UNKNOWN = { count: 0, occupancy: -1, cost: 255 };

export class Grid {
  constructor(bytes) {
    const text = (start, end) => new TextDecoder().decode(bytes.slice(start, end));
    const [count, height, width] = /\((\d+), (\d+), (\d+)\)/.exec(text(10, NPY_HEADER_SIZE)).slice(1).map(Number);
    const start = (layer) => NPY_HEADER_SIZE + 4 * layer * width * height;
    const { grid, stats, points, warnings, units } = JSON.parse(text(start(count)));
    Object.assign(this, grid, { points, warnings, units });
    this.layers = new Map(
      Object.keys(stats).map((name, i) => [name, new Float32Array(bytes, start(i), width * height)]),
    );
  }

  get lengthUnit() {
    return this.unitOf({ name: "distance", unit: "m" });
  }

  // Whether a cell's height was filled in. Only an answer with `seen` can tell.
  isGuessed(cell) {
    return this.layers.get("seen")?.[cell] === 0;
  }

  // A layer's unit. The daemon lists lengths as metres, and answers in those of the points.
  unitOf({ name, unit }) {
    const length = name === "distance" ? this.units?.xy : this.units?.z;
    if (!length || length === 1) return unit;
    return unit.replace(/^m(?=$|\^)/, length === 0.3048 ? "ft" : length === 1200 / 3937 ? "US ft" : `${length} m`);
  }

  // The index of the cell at a place, or -1.
  cellAt(x, y) {
    const col = Math.floor((x - this.origin[0]) / this.resolution);
    const row = Math.floor((y - this.origin[1]) / this.resolution);
    return col >= 0 && col < this.width && row >= 0 && row < this.height ? row * this.width + col : -1;
  }

  // The least and greatest value, but for the outer 1% on each side, so that strays do not flatten the picture.
  range(name) {
    const known = this.layers.get(name).filter((value) => isKnown(name, value));
    const step = Math.ceil(known.length / 50000);
    const sample = known.filter((_, i) => i % step === 0).sort();
    const cut = Math.floor(sample.length / 100);
    const [low, high] = [sample[cut], sample.at(-1 - cut)];
    return low < high ? [low, high] : [sample[0] ?? NaN, sample.at(-1) ?? NaN];
  }
}

export const isKnown = (name, value) => !Number.isNaN(value) && value !== UNKNOWN[name];

export function printed(name, value) {
  if (Number.isNaN(value)) return "empty";
  if (name === "color") return `#${value.toString(16).padStart(6, "0")}`;
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(6)));
}

// With the digits that the span needs.
export function legendEnds([low, high]) {
  if (!(high > low)) return [low, high].map((end) => printed("", end));
  const decimals = Math.max(0, Math.min(20, 2 - Math.floor(Math.log10(high - low))));
  return [low, high].map((end) => String(Number(end.toFixed(decimals))));
}
