// The page's state in its address, after the #, which a browser sends to no server.

const TEXTS = ["map", "example", "layer", "preset", "resolution", "fields", "options", "view"];
const NUMBER_COUNTS = { at: 3, line: 4 };

// A text that is missing is "", and a list of numbers that is missing or wrong is null.
export function readAddress() {
  const found = new URLSearchParams(location.hash.slice(1));
  const state = Object.fromEntries(TEXTS.map((name) => [name, found.get(name) ?? ""]));
  for (const [name, count] of Object.entries(NUMBER_COUNTS)) {
    const numbers = found.get(name)?.split(",").map(Number);
    state[name] = numbers?.length === count && numbers.every(Number.isFinite) ? numbers : null;
  }
  return state;
}

export function writeAddress(state) {
  const kept = new URLSearchParams();
  for (const name of TEXTS) if (state[name]) kept.set(name, state[name]);
  for (const name in NUMBER_COUNTS) if (state[name]) kept.set(name, state[name].map((n) => Number(n.toFixed(6))));
  const text = String(kept).replaceAll("%2C", ",");
  if (text !== location.hash.slice(1)) history.replaceState(null, "", text ? `#${text}` : location.pathname);
}
