// What both views do alike: follow their size, and turn the pointer and keys into view.drag and view.zoom.

const ARROWS = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] };
const ZOOMS = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 };

export function attach(canvas, view) {
  let last = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary) return;
    canvas.setPointerCapture(event.pointerId);
    last = event;
  });
  canvas.addEventListener("lostpointercapture", () => (last = null));
  canvas.addEventListener("pointermove", (event) => {
    if (event.pointerId !== last?.pointerId) return;
    view.drag(event.clientX - last.clientX, event.clientY - last.clientY, event.shiftKey);
    last = event;
  });
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : 30);
    view.zoom(2 ** (-pixels / 400), [event.offsetX, event.offsetY]);
  }, { passive: false });
  canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) view.drag(...ARROWS[event.key], event.shiftKey);
    if (event.key in ZOOMS) view.zoom(ZOOMS[event.key]);
  });
  new ResizeObserver(() => view.draw()).observe(canvas);
}

// Gives the canvas a pixel for each of the screen's. False while it is hidden.
export function resize(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((n) => Math.round(n * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  return width > 0 && height > 0;
}
