// The grid from above, north up.
import { UNKNOWN } from "./colors.js";
import { attach, resize } from "./gestures.js";
import { drawMarks } from "./marks.js";

// Stripes of a fixed size on the screen, so that they never look like cells.
function hatching() {
  const side = 2 * Math.round(3 * devicePixelRatio);
  const tile = Object.assign(document.createElement("canvas"), { width: side, height: side });
  const context = tile.getContext("2d");
  context.fillStyle = "#161a2280";
  for (let row = 0; row < side; row++)
    for (let col = 0; col < side; col++) if ((row + col) % side < side / 3) context.fillRect(col, row, 1, 1);
  return context.createPattern(tile, "repeat");
}

function put(canvas, image) {
  Object.assign(canvas, { width: image.width, height: image.height }).getContext("2d").putImageData(image, 0, 0);
}

export class FlatView {
  #picture = document.createElement("canvas");
  #guessed = document.createElement("canvas");
  #stripes = document.createElement("canvas");
  #hatching = hatching();
  #scene = null;
  #grid = null;
  #chosen = null; // {x, y, scale} once the user has panned or zoomed. Until then the view follows the grid.

  // `marks` is what drawMarks takes. After each drawing, onDraw gets the pixels to a unit, or null.
  constructor(canvas, marks, onDraw) {
    Object.assign(this, { canvas, marks, onDraw });
    attach(canvas, this);
  }

  show(scene) {
    this.#grid = scene?.grid;
    this.#scene = scene;
    if (scene) put(this.#picture, scene.image);
    if (scene?.guessed) put(this.#guessed, scene.guessed);
    this.draw();
  }

  // The place in the middle, and the pixels to a unit.
  get #camera() {
    const { origin, resolution, width, height } = this.#grid;
    const scale = (0.94 * Math.min(this.canvas.clientWidth / width, this.canvas.clientHeight / height)) / resolution;
    return this.#chosen ?? { x: origin[0] + (width * resolution) / 2, y: origin[1] + (height * resolution) / 2, scale };
  }

  placeAt([left, top]) {
    const { x, y, scale } = this.#camera;
    return [x + (left - this.canvas.clientWidth / 2) / scale, y - (top - this.canvas.clientHeight / 2) / scale];
  }

  pixelAt([east, north]) {
    const { x, y, scale } = this.#camera;
    return [this.canvas.clientWidth / 2 + (east - x) * scale, this.canvas.clientHeight / 2 - (north - y) * scale];
  }

  // [x, y, scale], or null while the view follows the grid.
  get chosen() {
    return this.#chosen && [this.#chosen.x, this.#chosen.y, this.#chosen.scale];
  }

  set chosen(numbers) {
    this.#chosen = numbers?.[2] > 0 ? { x: numbers[0], y: numbers[1], scale: numbers[2] } : null;
  }

  fit() {
    this.#chosen = null;
    this.draw();
  }

  drag(right, down) {
    if (!this.#grid) return;
    const { x, y, scale } = this.#camera;
    this.#chosen = { x: x - right / scale, y: y + down / scale, scale };
    this.draw();
  }

  // The place under `pixel` stays there.
  zoom(factor, pixel) {
    if (!this.#grid) return;
    const { x, y, scale } = this.#camera;
    const [fixedX, fixedY] = pixel ? this.placeAt(pixel) : [x, y];
    this.#chosen = { x: fixedX + (x - fixedX) / factor, y: fixedY + (y - fixedY) / factor, scale: scale * factor };
    this.draw();
  }

  draw() {
    if (!resize(this.canvas)) return;
    const context = this.canvas.getContext("2d");
    context.resetTransform();
    context.clearRect(0, 0, this.canvas.width, this.canvas.height);
    if (!this.#grid) return this.onDraw(null);
    const { origin, resolution, width, height } = this.#grid;
    const { x, y, scale } = this.#camera;
    const unit = scale * devicePixelRatio;
    const cell = unit * resolution;
    // Differences first: a canvas has float32, which cannot hold UTM coordinates.
    const left = this.canvas.width / 2 + (origin[0] - x) * unit;
    const bottom = this.canvas.height / 2 - (origin[1] - y) * unit;
    context.setTransform(cell, 0, 0, -cell, left, bottom);
    context.fillStyle = UNKNOWN;
    context.fillRect(0, 0, width, height);
    context.imageSmoothingEnabled = cell < 1;
    context.drawImage(this.#picture, 0, 0);
    if (this.#scene.guessed) this.#hatch(context);
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    drawMarks(context, this.marks, (place) => this.pixelAt(place));
    this.onDraw(scale);
  }

  // The context has the cells' transform.
  #hatch(context) {
    const { width, height } = this.canvas;
    const stripes = Object.assign(this.#stripes, { width, height }).getContext("2d");
    stripes.setTransform(context.getTransform());
    stripes.imageSmoothingEnabled = context.imageSmoothingEnabled;
    stripes.drawImage(this.#guessed, 0, 0);
    stripes.resetTransform();
    Object.assign(stripes, { globalCompositeOperation: "source-in", fillStyle: this.#hatching });
    stripes.fillRect(0, 0, width, height);
    context.resetTransform();
    context.drawImage(this.#stripes, 0, 0);
  }
}
