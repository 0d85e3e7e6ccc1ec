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

// A pixel for each cell, in the grid's order. Empty cells are transparent.
export function paint(grid, name, [low, high]) {
  const image = new ImageData(grid.width, grid.height);
  const pixels = new Uint32Array(image.data.buffer);
  const ramp = new Uint32Array(RAMP.data.buffer);
  const scale = high > low ? 255 / (high - low) : 0;
  grid.layers.get(name).forEach((value, cell) => {
    if (!isKnown(name, value)) return;
    if (name === "color") image.data.set([value >> 16, (value >> 8) & 255, value & 255, 255], 4 * cell);
    else pixels[cell] = ramp[scale ? Math.max(0, Math.min(255, Math.round((value - low) * scale))) : 128];
  });
  return image;
}
