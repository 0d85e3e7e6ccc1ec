// The colour of each cell. Codes and classes have colours that stay apart for colour-blind eyes.
import { isKnown } from "./grid.js";

// Five evenly spaced colours of viridis.
const STOPS = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];

export const RAMP = new ImageData(256, 1);
for (let i = 0; i < 256; i++) {
  const along = (i / 255) * (STOPS.length - 1);
  const stop = Math.min(Math.floor(along), STOPS.length - 2);
  const mixed = STOPS[stop].map((level, c) => level + (along - stop) * (STOPS[stop + 1][c] - level));
  RAMP.data.set([...mixed, 255], 4 * i);
}

export const UNKNOWN = "#161a22";
const [FREE, NEAR, NEAREST, INSCRIBED, BLOCKED] = ["#eef1f4", "#c3e0f5", "#3f8fd0", "#f0d442", "#c8400a"];
// Okabe and Ito's colours, and then some of Paul Tol's.
const CLASSES = [
  "#cc79a7", "#56b4e9", "#e69f00", "#009e73", "#f0e442", "#332288", "#d55e00", "#eeeeee", "#882255", "#0072b2",
];
const OTHER_CLASSES = "#777777";

const levelsOf = (color) => [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
const packed = ([red, green, blue]) => (0xff << 24) | (blue << 16) | (green << 8) | red;
const pixelOf = (color) => packed(levelsOf(color));

// A palette has pixel(value), and for the legend `range`, or `keys` as rows of a CSS background and a text.
function gradient(range) {
  const [low, high] = range;
  const ramp = new Uint32Array(RAMP.data.buffer);
  const scale = high > low ? 255 / (high - low) : 0;
  const pixel = (value) => ramp[scale ? Math.max(0, Math.min(255, Math.round((value - low) * scale))) : 128];
  return { pixel, range, keys: [] };
}

function occupancy() {
  const [free, blocked] = [FREE, BLOCKED].map(pixelOf);
  const keys = [[FREE, "free"], [BLOCKED, "blocked"], [UNKNOWN, "unknown"]];
  return { pixel: (value) => (value ? blocked : free), keys };
}

function cost() {
  const [from, to] = [NEAR, NEAREST].map(levelsOf);
  const inflated = (_, i) => packed(from.map((level, c) => Math.round(level + ((to[c] - level) * i) / 251)));
  const pixels = [pixelOf(FREE), ...Array.from({ length: 252 }, inflated), pixelOf(INSCRIBED), pixelOf(BLOCKED)];
  const keys = [
    [FREE, "0 free"],
    [`linear-gradient(to right, ${NEAR}, ${NEAREST})`, "1 to 252 inflated"],
    [INSCRIBED, "253 the robot would touch"],
    [BLOCKED, "254 blocked"],
    [UNKNOWN, "255 unknown"],
  ];
  return { pixel: (value) => pixels[value], keys };
}

// `given` has the classes that were met before, so that a living map keeps its colours.
function classes(values, given) {
  const present = [...new Set(values)].filter((value) => !Number.isNaN(value)).sort((a, b) => a - b);
  for (const value of present) {
    if (given.has(value) || given.size === CLASSES.length) continue;
    const taken = [...given.values()];
    given.set(value, [CLASSES[value % CLASSES.length], ...CLASSES].find((color) => color && !taken.includes(color)));
  }
  const keys = present.filter((value) => given.has(value)).map((value) => [given.get(value), `class ${value}`]);
  if (keys.length < present.length) keys.push([OTHER_CLASSES, `${present.length - keys.length} more`]);
  const pixels = new Map([...given].map(([value, color]) => [value, pixelOf(color)]));
  const other = pixelOf(OTHER_CLASSES);
  return { pixel: (value) => pixels.get(value) ?? other, keys };
}

export function paletteOf(grid, { name, isClass }, classColors) {
  if (isClass) return classes(grid.layers.get(name), classColors);
  if (name === "occupancy") return occupancy();
  if (name === "cost") return cost();
  if (name === "color") return { pixel: (rgb) => packed([rgb >> 16, (rgb >> 8) & 255, rgb & 255]), keys: [] };
  return gradient(grid.range(name));
}

// Images with a pixel for each cell, in the grid's order. In `image`, empty cells are transparent.
// `guessed` is opaque where a coloured cell was filled in, and is null if none was.
export function paint(grid, name, palette) {
  const [image, guessed] = [0, 1].map(() => new ImageData(grid.width, grid.height));
  const [pixels, mask] = [image, guessed].map(({ data }) => new Int32Array(data.buffer));
  grid.layers.get(name).forEach((value, cell) => {
    if (!isKnown(name, value)) return;
    pixels[cell] = palette.pixel(value);
    if (grid.isGuessed(cell)) mask[cell] = -1;
  });
  return { image, guessed: mask.includes(-1) ? guessed : null };
}
