// Drawing on the flat view by clicks: a line for the profile, or the corners of a zone. Dragging still pans.
import { on, page } from "./page.js";

const NEAR = 6; // Pixels within which a press is a click, and a click is on a corner.
const INSTRUCTIONS = {
  measure: "Click the two ends of a line. Esc cancels.",
  fence: "Click each corner, and then the first again. Esc cancels.",
};

const isNear = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]) <= NEAR;
const pixelOf = (event) => [event.offsetX, event.offsetY];

export class Tools {
  #tool = null;
  #corners = [];

  // `finishers` has a function for each tool, which gets the places that were clicked.
  constructor(flat, finishers) {
    Object.assign(this, { flat, finishers });
    let pressed = null;
    for (const tool in INSTRUCTIONS) on(page[tool], "click", () => this.take(this.#tool === tool ? null : tool));
    on(flat.canvas, "pointerdown", (event) => (pressed = event.button === 0 ? pixelOf(event) : null));
    on(flat.canvas, "pointerup", (event) => {
      if (this.#tool && pressed && isNear(pressed, pixelOf(event))) this.#click(pixelOf(event));
    });
    on(flat.canvas, "pointermove", (event) => {
      if (this.#corners.length) this.#sketch([...this.#corners, flat.placeAt(pixelOf(event))]);
    });
    on(document, "keydown", ({ key }) => key === "Escape" && this.take(null));
  }

  take(tool) {
    this.#tool = tool;
    this.#corners = [];
    for (const each in INSTRUCTIONS) page[each].setAttribute("aria-pressed", each === tool);
    page.instruction.textContent = INSTRUCTIONS[tool] ?? "";
    this.#sketch([]);
  }

  #sketch(places) {
    this.flat.marks.sketch = places;
    this.flat.draw();
  }

  #click(pixel) {
    const [tool, corners] = [this.#tool, this.#corners];
    // On the last corner too, so that a double click closes a zone.
    const closes = [corners[0], corners.at(-1)].some((corner) => corner && isNear(this.flat.pixelAt(corner), pixel));
    if (!closes) corners.push(this.flat.placeAt(pixel));
    if (tool === "measure" ? corners.length < 2 : !closes || corners.length < 3) return this.#sketch(corners);
    this.take(null);
    this.finishers[tool](corners);
  }
}
