// What the colours and lengths on the screen mean.
import { RAMP } from "./colors.js";
import { legendEnds } from "./grid.js";
import { make, page } from "./page.js";

const STRIPES = "repeating-linear-gradient(135deg, #eef1f4 0 3px, #82868b 3px 4.5px)";
const LONGEST_BAR = 160; // Pixels.

page.ramp.getContext("2d").putImageData(RAMP, 0, 0);

let shownKeys = "";

export function showLegend(scene) {
  page.legend.hidden = !scene || scene.layer.name === "color";
  if (!scene) return;
  const { grid, layer, palette, guessed } = scene;
  page.caption.textContent = layer.unit ? `${layer.name} (${grid.unitOf(layer)})` : layer.name;
  page.gradient.hidden = !palette.range;
  if (palette.range) [page.low.textContent, page.high.textContent] = legendEnds(palette.range);
  const keys = [...palette.keys, ...(guessed ? [[STRIPES, "guessed, not seen"]] : [])];
  if (String(keys) === shownKeys) return;
  shownKeys = String(keys);
  page.keys.replaceChildren(
    ...keys.map(([background, text]) => {
      const swatch = make("i");
      swatch.style.background = background;
      return make("li", swatch, text);
    }),
  );
}

// A bar of 1, 2 or 5 times a power of ten. `scale` is the pixels to a unit, or null for no bar.
export function showScale(scale, unit) {
  page.scale.hidden = !scale;
  if (!scale) return;
  const power = 10 ** Math.floor(Math.log10(LONGEST_BAR / scale));
  const length = power * ([5, 2].find((times) => times * power * scale <= LONGEST_BAR) ?? 1);
  page.scale.textContent = `${Number(length.toPrecision(1))} ${unit}`;
  page.scale.style.width = `${length * scale}px`;
}
