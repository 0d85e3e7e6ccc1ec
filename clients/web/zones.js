// A map's keep-out zones: the list, and the requests that change it. The map's next event shows the result.
import { mapPath } from "./daemon.js";
import { make, on, page } from "./page.js";

const zonePath = (map, id) => `${mapPath(map)}/zones/${encodeURIComponent(id)}`;

export function addZone(daemon, map, corners) {
  // Random, as a counted id could replace the zone that someone else has just drawn.
  const id = `zone-${Math.random().toString(36).slice(2, 8)}`;
  const body = JSON.stringify({ type: "Polygon", coordinates: [[...corners, corners[0]]] });
  return daemon.send({ path: zonePath(map, id), method: "PUT", body });
}

export const removeZone = (daemon, map, id) => daemon.send({ path: zonePath(map, id), method: "DELETE" });

let listed = "";

// Leaves an unchanged list alone, as a button that is rebuilt loses its click.
export function listZones(zones, onRemove) {
  const ids = zones.map(({ id }) => id);
  if (String(ids) === listed) return;
  listed = String(ids);
  page.zones.replaceChildren(
    ...ids.map((id) => {
      const button = Object.assign(make("button", "Remove"), { ariaLabel: `Remove ${id}` });
      on(button, "click", () => onRemove(id));
      return make("li", id, button);
    }),
  );
}
