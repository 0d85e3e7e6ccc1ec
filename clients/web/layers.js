// Which layers there are to choose from, and which others the page reads with each.

const HEIGHTS = ["min", "max", "mean", "elevation", "filled", "floor", "ground", "upper_bound"];

// The channels and formulas that these options define, as rows like those of /v1/layers.
export function layersDefinedBy(options) {
  const channels = [...(options.channels ?? "").matchAll(/(?:([^,=]+)=)?([^,=]+):(\w+)/g)];
  const formulas = Object.entries(options).filter(([name]) => name.startsWith("layer."));
  return [
    ...channels.map(([, name, field, rule]) => ({
      name: (name ?? field).trim(),
      meaning: `The field ${field.trim()}, by the rule ${rule}.`,
      isClass: rule === "vote",
    })),
    ...formulas.map(([name, formula]) => ({ name: name.slice("layer.".length), meaning: formula })),
  ];
}

const isFilledIn = (layer) => layer.options?.includes("fill");

// The layer that gives the 3D view its heights. Guessed cells have one only in `filled`.
export const topOf = (layer, source) => (isFilledIn(layer) ? "filled" : source.top);

export const profiledOf = (layer, source) => (HEIGHTS.includes(layer.name) ? layer.name : topOf(layer, source));

export function layersToRead(layer, source) {
  return [...new Set([layer.name, topOf(layer, source), "min", "count", ...(isFilledIn(layer) ? ["seen"] : [])])];
}
