// Ties the controls to a source and a view. Text from files, maps and the daemon is only ever textContent.
import { RAMP, paint } from "./colors.js";
import { Daemon } from "./daemon.js";
import { FlatView } from "./flat.js";
import { legendEnds, printed } from "./grid.js";
import { ReliefView } from "./relief.js";
import { FileSource, MapSource } from "./sources.js";

const page = Object.fromEntries([...document.querySelectorAll("[id]")].map((element) => [element.id, element]));
const daemon = new Daemon();
const flat = new FlatView(page.flat);
let relief = null;
let view = flat;
let layers = [];
let source = null;
let scene = null;
let pointer = null;
let running = new AbortController();

function showError(error) {
  // fetch() says no more than that it failed.
  const away = error instanceof TypeError ? "Cannot reach the daemon: " : "";
  page.error.textContent = error ? away + error.message : "";
}

function showReadout() {
  const [x, y] = scene && pointer ? flat.placeAt(pointer) : [NaN, NaN];
  const cell = scene?.grid.cellAt(x, y) ?? -1;
  page.readout.textContent = "";
  if (cell < 0) return;
  const digits = Math.max(0, 1 - Math.floor(Math.log10(scene.grid.resolution)));
  const values = [...scene.grid.layers].map(([name, layer]) => `${name} ${printed(name, layer[cell])}`);
  page.readout.textContent = [`x ${x.toFixed(digits)}, y ${y.toFixed(digits)}`, ...values].join("\n");
}

function showScene(next) {
  scene = next;
  view.show(scene);
  page.invitation.hidden = Boolean(source);
  page.request.hidden = !scene;
  page.legend.hidden = !scene || scene.layer.name === "color";
  page.warnings.textContent = scene?.grid.warnings.join("\n") ?? "";
  showReadout();
}

function showGrid(layer, grid, request) {
  const range = grid.range(layer.name);
  showScene({ grid, layer, top: source.top, image: paint(grid, layer.name, range) });
  showError(null);
  page.caption.textContent = layer.unit ? `${layer.name} (${grid.unitOf(layer)})` : layer.name;
  [page.low.textContent, page.high.textContent] = legendEnds(range);
  const about = grid.points ? `${grid.points.binned} of ${grid.points.received} points` : `version ${grid.version}`;
  page.status.textContent = `${source.name}\n${grid.width} x ${grid.height} cells of ${grid.resolution}, ${about}`;
  // Setting the same text would undo a selection at each update of a map.
  if (page.curl.textContent !== daemon.curl(request)) page.curl.textContent = daemon.curl(request);
}

function queryFor(layer) {
  const query = new URLSearchParams(page.options.value.trim());
  for (const input of source.files ? [page.resolution, page.fields] : [])
    if (input.value.trim()) query.set(input.id, input.value.trim());
  query.set("layers", [...new Set([layer.name, source.top, "min", "count"])]);
  query.delete("format");
  return query;
}

async function load() {
  running.abort();
  running = new AbortController();
  const { signal } = running;
  const layer = layers.find(({ name }) => name === page.layer.value);
  page.meaning.textContent = layer?.meaning ?? "";
  if (!source || !layer) return;
  page.status.textContent = `${source.name}\nLoading...`;
  const onGrid = (grid, request) => showGrid(layer, grid, request);
  const onTrouble = (error) => signal.aborted || showError(error);
  try {
    await source.run(daemon, queryFor(layer), { onGrid, onTrouble }, signal);
  } catch (error) {
    if (signal.aborted) return;
    running.abort();
    page.status.textContent = source.name;
    showScene(null);
    showError(error);
  }
}

// Leaves an unchanged list alone, as rebuilding would close it under the user's pointer.
function offer(select, names, chosen) {
  if (String([...select.options].map((option) => option.value)) !== String(names))
    select.replaceChildren(...names.map((name) => new Option(name, name)));
  select.value = chosen;
}

function offerLayers() {
  const names = layers.filter((layer) => layer[source?.kind ?? "rasterize"]).map(({ name }) => name);
  const kept = page.layer.dataset.chosen;
  offer(page.layer, names, names.includes(kept) ? kept : (source?.top ?? "max"));
}

async function offerMaps() {
  const { maps } = await daemon.document({ path: "v1/maps" });
  // Behind a load balancer the list is one daemon's, and may lack the map that the address names.
  const watched = source instanceof MapSource ? source.name : "";
  offer(page.maps, [...new Set(["", ...maps.map(({ name }) => name), watched])], watched);
}

function choose(next) {
  source = next;
  const watched = source instanceof MapSource;
  history.replaceState(null, "", watched ? `#${new URLSearchParams({ map: source.name })}` : location.pathname);
  page["file-options"].hidden = watched;
  if (!watched) page.maps.value = "";
  page.status.textContent = "";
  showScene(null);
  flat.fit();
  relief?.fit();
  offerLayers();
  load();
}

async function connect() {
  daemon.token = page.token.value.trim();
  try {
    ({ layers } = await daemon.document({ path: "v1/layers" }));
    showError(null);
    offerLayers();
    load();
    const { backend, device } = await daemon.document({ path: "healthz" });
    page.backend.textContent = backend === "gpu" ? (device ?? backend) : backend;
    await offerMaps();
  } catch (error) {
    showError(error);
  }
}

function toggleRelief() {
  try {
    relief ??= new ReliefView(page.relief);
  } catch (error) {
    return showError(error);
  }
  view.canvas.hidden = true;
  view = view === flat ? relief : flat;
  view.canvas.hidden = false;
  page.solid.setAttribute("aria-pressed", view === relief);
  view.show(scene);
}

async function copyCommand() {
  getSelection().selectAllChildren(page.curl);
  // The clipboard's own interface exists only on HTTPS and localhost.
  if (navigator.clipboard) await navigator.clipboard.writeText(page.curl.textContent).catch(showError);
  else document.execCommand("copy");
}

function on(target, event, handler) {
  target.addEventListener(event, handler);
}

on(page.files, "change", () => {
  if (page.files.files.length) choose(new FileSource([...page.files.files]));
  page.files.value = ""; // So that the same file can be chosen again.
});
on(document, "dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
on(document, "dragleave", () => document.body.classList.remove("dragging"));
on(document, "drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  if (event.dataTransfer.files.length) choose(new FileSource([...event.dataTransfer.files]));
});
on(page.maps, "change", () => choose(page.maps.value ? new MapSource(page.maps.value) : null));
for (const event of ["pointerenter", "focus"]) on(page.maps, event, () => offerMaps().catch(showError));
on(page.layer, "change", () => (page.layer.dataset.chosen = page.layer.value));
for (const control of [page.layer, page.resolution, page.fields, page.options]) on(control, "change", load);
on(page.token, "change", connect);
on(page.solid, "click", toggleRelief);
on(page.closer, "click", () => view.zoom(1.5));
on(page.farther, "click", () => view.zoom(1 / 1.5));
on(page.fit, "click", () => view.fit());
on(page.copy, "click", copyCommand);
for (const event of ["pointermove", "pointerdown", "pointerleave"])
  on(page.flat, event, ({ offsetX, offsetY }) => {
    pointer = event === "pointerleave" ? null : [offsetX, offsetY];
    showReadout();
  });

page.ramp.getContext("2d").putImageData(RAMP, 0, 0);
const linked = new URLSearchParams(location.hash.slice(1)).get("map");
if (linked) choose(new MapSource(linked));
connect();
