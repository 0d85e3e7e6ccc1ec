// A cloud to try, made here so that the daemon carries no data: a garden, as a drone would scan it.

const [WIDTH, DEPTH, SPACING] = [24, 16, 0.05];
// The classes of LAS.
const [PAVING, GRASS, BUSH, BUILDING, WATER] = [2, 3, 4, 6, 9];
const BUSHES = [[3, 13, 1.1], [6, 14.2, 0.7], [21, 2.5, 1.2], [13.5, 2, 0.6]];

// The height and class at a place, or null where nothing returns. `share` is how far up a wall the point lies.
function surface(x, y, share) {
  const within = (west, south, east, north) => x >= west && x < east && y >= south && y < north;
  const pond = Math.hypot((x - 6) / 1.5, y - 3.4);
  if (pond < 1.5 || within(9, 5.6, 9.4, 10) || within(16, 3, 18.5, 3.4)) return null; // Deep water, and two gaps.
  if (pond < 2) return [-0.3, WATER];
  for (const [east, north, radius] of BUSHES) {
    const inside = radius ** 2 - (x - east) ** 2 - (y - north) ** 2;
    if (inside > 0) return [0.3 + Math.sqrt(inside), BUSH];
  }
  const roof = 2.6 - 0.4 * Math.abs(y - 13.25);
  if (within(19.2, 11.7, 22.8, 14.8)) return [roof, BUILDING];
  if (within(19, 11.5, 23, 15)) return [0.75 + share * (roof - 0.75), BUILDING];
  if (within(16, 9, 24, 16)) return [0.75, PAVING];
  if (within(14.5, 9.5, 16, 12)) return [0.15 * Math.ceil((x - 14.5) / 0.3), PAVING];
  if (within(11, 13.5, 16, 15.5)) return [0.15 * (x - 11), PAVING];
  if (Math.abs(y - 7.5 - 0.8 * Math.sin(x / 3.5)) < 1) return [0, PAVING];
  return [0.03 + 0.7 * Math.exp(-((x - 8) ** 2 + (y - 12) ** 2) / 5), GRASS];
}

export function exampleFile() {
  let seed = 1; // The same cloud each time, so that an address shows everyone the same map.
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const values = [];
  for (let row = 0; row < DEPTH / SPACING; row++)
    for (let col = 0; col < WIDTH / SPACING; col++) {
      const [x, y] = [col, row].map((index) => (index + 0.1 + 0.8 * random()) * SPACING);
      const found = surface(x, y, random());
      if (found) values.push(x, y, found[0] + 0.01 * (random() - 0.5), found[1]);
    }
  const properties = ["x", "y", "z", "label"].map((name) => `property float ${name}\n`).join("");
  const header = `ply\nformat binary_little_endian 1.0\nelement vertex ${values.length / 4}\n${properties}end_header\n`;
  return new File([header, new Float32Array(values)], "garden.ply");
}
