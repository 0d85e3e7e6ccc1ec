// How alive a map is: where its robot has been, how often it changes, and how old its newest batch is.

const LONGEST_TRAIL = 5000;
const RATE_SECONDS = 5;
const STALE_SECONDS = 3;

const now = () => performance.now() / 1000;

function spoken(seconds) {
  const [size, unit] = [[86400, "days"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${(seconds / size).toFixed(seconds < 10 ? 1 : 0)} ${unit}`;
}

export class Pulse {
  trail = [];
  #versions = []; // Pairs of a time and a version.
  #fedAt = null;

  note({ version, age, last_sensor: place, grid }) {
    if (version < this.#versions.at(-1)?.[1]) this.#versions.length = this.trail.length = 0; // It was made anew.
    this.#versions = [...this.#recent, [now(), version]];
    this.#fedAt = age === null ? null : now() - age;
    // Batches with no pose are said to come from the origin, where there is no robot.
    if (!place || (!this.trail.length && place.every((value) => value === 0))) return;
    // The last place is the robot's, and stays in the trail only if it is a cell from the one before.
    const [before, last] = this.trail.slice(-2);
    if (last && Math.hypot(last[0] - before[0], last[1] - before[1]) < grid.resolution) this.trail.pop();
    if (this.trail.push(place) > LONGEST_TRAIL) this.trail.shift();
  }

  get #recent() {
    return this.#versions.filter(([time]) => time > now() - RATE_SECONDS);
  }

  get isStale() {
    return this.#fedAt !== null && now() - this.#fedAt > STALE_SECONDS;
  }

  get text() {
    if (this.#fedAt === null) return this.#versions.length ? "No batch yet" : "";
    const recent = this.#recent;
    const [[start, first], [end, last]] = recent.length ? [recent[0], recent.at(-1)] : [[], []];
    const rate = last > first ? `, ${((last - first) / (end - start)).toFixed(1)} changes a second` : "";
    return `Last batch ${spoken(now() - this.#fedAt)} ago${rate}`;
  }
}
