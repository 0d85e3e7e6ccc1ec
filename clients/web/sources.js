// Where a grid comes from. A file calls onGrid(grid, request) once. A map calls it for every change until it is
// aborted, and adds {description, zones}.
import { Refusal, mapPath } from "./daemon.js";
import { exampleFile } from "./example.js";
import { Grid } from "./grid.js";

export const withOptions = (query, more) => new URLSearchParams({ ...Object.fromEntries(query), ...more });

async function fetchGrid(daemon, request, signal, onProgress) {
  const query = withOptions(request.query, { format: "arrays", dtype: "float32" });
  const response = await daemon.send({ ...request, query }, signal, onProgress);
  const grid = new Grid(await response.arrayBuffer());
  signal.throwIfAborted();
  return Object.assign(grid, { version: response.headers.get("Gridmapd-Version") });
}

export class FileSource {
  top = "max";
  kind = "rasterize";
  options = {}; // Those that hold unless the user gives others.

  constructor(files) {
    this.files = files;
    this.name = files.map((file) => file.name).join(", ");
  }

  async run(daemon, query, { onGrid, onProgress }, signal) {
    const request = { path: "v1/rasterize", query, files: this.files };
    for (const [name, value] of Object.entries(this.options)) if (!query.has(name)) query.set(name, value);
    if (!["bounds", "size", "center"].some((name) => query.has(name))) query.set("bounds", "auto");
    if (!query.has("resolution") && query.get("bounds") === "auto") query.set("resolution", "auto");
    onGrid(await fetchGrid(daemon, request, signal, onProgress), request);
  }
}

export class ExampleSource extends FileSource {
  options = { preset: "wheeled", min_range: "0", resolution: "0.1", fill: "0.6", channels: "label:vote" };

  constructor() {
    super([exampleFile()]);
  }
}

const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

export class MapSource {
  top = "elevation";
  kind = "maps";
  options = {}; // The map's own, once it has been described.

  constructor(name) {
    this.name = name;
  }

  // With `age` in seconds, or null before the first batch.
  async describe(daemon, signal) {
    const response = await daemon.send({ path: mapPath(this.name) }, signal);
    const description = await response.json();
    this.options = description.options;
    const age = response.headers.get("Gridmapd-Age");
    return { ...description, age: age && Number(age) };
  }

  async run(daemon, query, { onGrid, onTrouble }, signal) {
    const request = { path: `${mapPath(this.name)}/cells`, query };
    const passes = (error) => !(error instanceof Refusal) || error.status >= 500;
    let stale = false;
    let busy = false;
    // One fetch at a time: changes that come meanwhile are shown together.
    const refresh = async () => {
      stale = true;
      if (busy) return;
      busy = true;
      while (stale && !signal.aborted) {
        stale = false;
        try {
          const [grid, description, { features }] = await Promise.all([
            fetchGrid(daemon, request, signal),
            this.describe(daemon, signal),
            daemon.document({ path: `${mapPath(this.name)}/zones` }, signal),
          ]);
          signal.throwIfAborted();
          onGrid(grid, request, { description, zones: features });
          await pause(50);
        } catch (error) {
          onTrouble(error);
          stale ||= passes(error);
          await pause(1000);
        }
      }
      busy = false;
    };
    while (!signal.aborted) {
      await daemon.listen(this.name, refresh, signal).catch((error) => {
        if (!passes(error)) throw error;
        onTrouble(error);
      });
      await pause(1000);
    }
  }
}
