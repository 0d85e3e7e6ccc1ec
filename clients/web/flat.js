// The grid from above, north up.
import { attach, resize } from "./gestures.js";

export class FlatView {
  #picture = document.createElement("canvas");
  #grid = null;
  #chosen = null; // {x, y, scale} once the user has panned or zoomed. Until then the view follows the grid.

  constructor(canvas) {
    this.canvas = canvas;
    attach(canvas, this);
  }

  show(scene) {
    this.#grid = scene?.grid;
    if (scene) {
      Object.assign(this.#picture, { width: scene.image.width, height: scene.image.height });
      this.#picture.getContext("2d").putImageData(scene.image, 0, 0);
    }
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
    if (!this.#grid) return;
    const { origin, resolution, width, height } = this.#grid;
    const { x, y, scale } = this.#camera;
    const unit = scale * devicePixelRatio;
    const cell = unit * resolution;
    // Differences first: a canvas has float32, which cannot hold UTM coordinates.
    const left = this.canvas.width / 2 + (origin[0] - x) * unit;
    const bottom = this.canvas.height / 2 - (origin[1] - y) * unit;
    context.setTransform(cell, 0, 0, -cell, left, bottom);
    context.fillStyle = "#161a22";
    context.fillRect(0, 0, width, height);
    context.imageSmoothingEnabled = cell < 1;
    context.drawImage(this.#picture, 0, 0);
  }
}
