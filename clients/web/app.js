// Ties the controls to a source and a view.
import { readAddress, writeAddress } from "./address.js";
import { paint, paletteOf } from "./colors.js";
import { Daemon } from "./daemon.js";
import { download, save } from "./downloads.js";
import { FlatView } from "./flat.js";
import { printed } from "./grid.js";
import { layersDefinedBy, layersToRead, profiledOf, topOf } from "./layers.js";
import { showLegend, showScale } from "./legend.js";
import { offer, on, page, showError, showProgress } from "./page.js";
import { showProfile } from "./profile.js";
import { Pulse } from "./pulse.js";
import { ReliefView } from "./relief.js";
import { ExampleSource, FileSource, MapSource } from "./sources.js";
import { Tools } from "./tools.js";
import { addZone, listZones, removeZone } from "./zones.js";

const TYPED = ["resolution", "fields", "options"];

const daemon = new Daemon();
const marks = { zones: [], trail: [], line: null, sketch: [] };
const flat = new FlatView(page.flat, marks, (scale) => showScale(scale, scene?.grid.lengthUnit));
const tools = new Tools(flat, {
  measure: setLine,
  fence: (corners) => act(addZone(daemon, source.name, corners)),
});
let relief = null;
let view = flat;
let builtInLayers = [];
let presets = [];
let chosenLayer = "";
let chosenPreset = "";
let source = null;
let scene = null;
let pointer = null;
let pulse = new Pulse();
let running = new AbortController();
let actionFailed = false;

// The error of something that the user did stays until their next try, though a living map goes on drawing.
async function act(work) {
  try {
    await work;
    actionFailed = false;
    showError(null);
  } catch (error) {
    actionFailed = true;
    showError(error);
  }
}

function remember() {
  writeAddress({
    map: source instanceof MapSource && source.name,
    example: source instanceof ExampleSource && "garden",
    layer: chosenLayer,
    preset: chosenPreset,
    ...Object.fromEntries(TYPED.map((name) => [name, page[name].value.trim()])),
    view: view === relief && "3d",
    at: flat.chosen,
    line: marks.line?.flat(),
  });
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

function showPulse() {
  page.pulse.textContent = pulse.text;
  page.pulse.classList.toggle("stale", pulse.isStale);
}

function showScene(next) {
  scene = next;
  marks.zones = scene?.zones ?? [];
  page.tools.hidden = !scene || view !== flat;
  if (page.tools.hidden) tools.take(null);
  showProfile(scene, marks.line);
  view.show(scene);
  page.invitation.hidden = Boolean(source);
  page.request.hidden = !scene;
  page.warnings.textContent = scene?.grid.warnings.join("\n") ?? "";
  listZones(marks.zones, (id) => act(removeZone(daemon, source.name, id)));
  showLegend(scene);
  showReadout();
  showPulse();
}

function showGrid(layer, classColors, grid, request, living) {
  if (living) pulse.note(living.description);
  else showProgress(null);
  const palette = paletteOf(grid, layer, classColors);
  const heights = { top: topOf(layer, source), profiled: profiledOf(layer, source) };
  showScene({ grid, layer, request, palette, zones: living?.zones, ...heights, ...paint(grid, layer.name, palette) });
  if (!actionFailed) showError(null);
  const about = grid.points ? `${grid.points.binned} of ${grid.points.received} points` : `version ${grid.version}`;
  page.status.textContent = `${source.name}\n${grid.width} x ${grid.height} cells of ${grid.resolution}, ${about}`;
  // Setting the same text would undo a selection at each update of a map.
  if (page.curl.textContent !== daemon.curl(request)) page.curl.textContent = daemon.curl(request);
}

function setLine(line) {
  marks.line = line;
  showScene(scene);
  remember();
}

function typedQuery() {
  const query = new URLSearchParams(page.options.value.trim());
  if (chosenPreset) query.set("preset", chosenPreset);
  for (const input of source?.files ? [page.resolution, page.fields] : [])
    if (input.value.trim()) query.set(input.id, input.value.trim());
  query.delete("format");
  return query;
}

// Offers the source's layers, and gives the chosen one.
function offerLayers() {
  const own = layersDefinedBy({ ...source?.options, ...Object.fromEntries(typedQuery()) });
  const layers = [...own, ...builtInLayers.filter((layer) => layer[source?.kind ?? "rasterize"])];
  const named = (wanted) => layers.find(({ name }) => name === wanted);
  const layer = named(chosenLayer) ?? named(source?.top ?? "max");
  offer(page.layer, [...new Set(layers.map(({ name }) => name))], layer?.name);
  page.meaning.textContent = layer?.meaning ?? "";
  return layer;
}

// Shows the preset in use. A source's own is not the user's choice, so the next source does not get it.
function offerPresets() {
  const own = source?.options.preset ?? "";
  const used = typedQuery().get("preset") ?? own;
  offer(page.preset, [...new Set([own, ...presets, used])], used);
}

async function load() {
  running.abort();
  running = new AbortController();
  const { signal } = running;
  actionFailed = false;
  showProgress(null);
  remember();
  offerLayers();
  offerPresets();
  if (!source || !builtInLayers.length) return;
  page.status.textContent = `${source.name}\nLoading...`;
  const onTrouble = (error) => signal.aborted || showError(error);
  try {
    // For the map's own layers. If the daemon is away, run() waits for it.
    await source.describe?.(daemon, signal).catch(onTrouble);
    signal.throwIfAborted();
    const [layer, query, classColors] = [offerLayers(), typedQuery(), new Map()];
    query.set("layers", layersToRead(layer, source));
    const onGrid = (...answer) => showGrid(layer, classColors, ...answer);
    await source.run(daemon, query, { onGrid, onTrouble, onProgress: showProgress }, signal);
  } catch (error) {
    if (signal.aborted) return;
    running.abort();
    page.status.textContent = source.name;
    showProgress(null);
    showScene(null);
    showError(error);
  }
}

async function offerMaps() {
  const { maps } = await daemon.document({ path: "v1/maps" });
  // Behind a load balancer the list is one daemon's, and may lack the map that the address names.
  const watched = source instanceof MapSource ? source.name : "";
  offer(page.maps, [...new Set(["", ...maps.map(({ name }) => name), watched])], watched);
}

// `at` and `line` are as in the address.
function choose(next, { at, line } = {}) {
  source = next;
  const watched = source instanceof MapSource;
  page["file-options"].hidden = watched;
  page.fence.hidden = !watched;
  page.points.hidden = !(source instanceof ExampleSource);
  page.maps.value = watched ? source.name : "";
  page.status.textContent = "";
  pulse = new Pulse();
  Object.assign(marks, { trail: pulse.trail, line: line ? [line.slice(0, 2), line.slice(2)] : null });
  flat.chosen = at;
  showScene(null);
  relief?.fit();
  load();
}

async function connect() {
  daemon.token = page.token.value.trim();
  try {
    ({ presets } = await daemon.document({ path: "v1/options" }));
    offerPresets();
    ({ layers: builtInLayers } = await daemon.document({ path: "v1/layers" }));
    showError(null);
    load();
    const { backend, device } = await daemon.document({ path: "healthz" });
    page.backend.textContent = backend === "gpu" ? (device ?? backend) : backend;
    await offerMaps();
  } catch (error) {
    showError(error);
  }
}

function showRelief(wanted) {
  try {
    if (wanted) relief ??= new ReliefView(page.relief, marks);
  } catch (error) {
    return showError(error);
  }
  view.canvas.hidden = true;
  view = wanted ? relief : flat;
  view.canvas.hidden = false;
  page.solid.setAttribute("aria-pressed", wanted);
  showScale(null);
  showScene(scene);
}

function followAddress() {
  const state = readAddress();
  for (const name of TYPED) page[name].value = state[name];
  chosenLayer = state.layer;
  chosenPreset = state.preset;
  showRelief(state.view === "3d");
  choose(state.map ? new MapSource(state.map) : state.example ? new ExampleSource() : null, state);
}

async function copyCommand() {
  getSelection().selectAllChildren(page.curl);
  // The clipboard's own interface exists only on HTTPS and localhost.
  if (navigator.clipboard) await navigator.clipboard.writeText(page.curl.textContent).catch(showError);
  else document.execCommand("copy");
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
on(page.example, "click", () => choose(new ExampleSource()));
on(page.maps, "change", () => choose(page.maps.value ? new MapSource(page.maps.value) : null));
for (const event of ["pointerenter", "focus"]) on(page.maps, event, () => offerMaps().catch(showError));
on(page.layer, "change", () => (chosenLayer = page.layer.value));
on(page.preset, "change", () => (chosenPreset = page.preset.value));
for (const name of ["layer", "preset", ...TYPED]) on(page[name], "change", load);
on(page.token, "change", connect);
on(page.solid, "click", () => showRelief(view === flat));
on(page.closer, "click", () => view.zoom(1.5));
on(page.farther, "click", () => view.zoom(1 / 1.5));
on(page.fit, "click", () => view.fit());
on(page.dismiss, "click", () => setLine(null));
on(page.copy, "click", copyCommand);
for (const kind of ["geotiff", "png", "nav2"]) on(page[kind], "click", () => act(download(kind, daemon, source, scene)));
on(page.points, "click", () => save(source.files[0], source.name));
for (const event of ["pointermove", "pointerdown", "pointerleave"])
  on(page.flat, event, ({ offsetX, offsetY }) => {
    pointer = event === "pointerleave" ? null : [offsetX, offsetY];
    showReadout();
  });
// Once a gesture has ended, as browsers limit how often an address may change.
let settling = null;
for (const event of ["click", "pointerup", "wheel", "keyup"])
  on(page.flat.parentElement, event, () => {
    clearTimeout(settling);
    settling = setTimeout(remember, 200);
  });
on(window, "hashchange", followAddress);
on(window, "resize", () => showProfile(scene, marks.line));
setInterval(showPulse, 250);

followAddress();
connect();
