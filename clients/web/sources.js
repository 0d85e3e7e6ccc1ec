// Where a grid comes from. Each source calls onGrid(grid, request), once or for every change, until aborted.
import { Refusal, mapPath } from "./daemon.js";
import { Grid } from "./grid.js";

const withOptions = (query, more) => new URLSearchParams({ ...Object.fromEntries(query), ...more });

async function fetchGrid(daemon, request, signal) {
  const query = withOptions(request.query, { format: "arrays", dtype: "float32" });
  const response = await daemon.send({ ...request, query }, signal);
  const grid = new Grid(await response.arrayBuffer());
  signal.throwIfAborted();
  return Object.assign(grid, { version: response.headers.get("Gridmapd-Version") });
}

export class FileSource {
  top = "max";
  kind = "rasterize";

  constructor(files) {
    this.files = files;
    this.name = files.map((file) => file.name).join(", ");
  }

  async run(daemon, query, { onGrid }, signal) {
    const request = { path: "v1/rasterize", query, files: this.files };
    if (!["bounds", "size", "center"].some((name) => query.has(name))) query.set("bounds", "auto");
    if (!query.has("resolution") && query.get("bounds") === "auto") query.set("resolution", "auto");
    onGrid(await fetchGrid(daemon, request, signal), request);
  }
}

const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

export class MapSource {
  top = "elevation";
  kind = "maps";

  constructor(name) {
    this.name = name;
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
          onGrid(await fetchGrid(daemon, request, signal), request);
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
