// What is on the screen, as files. Not links to the daemon, which could not carry a token or the points.
import { make, showProgress } from "./page.js";
import { withOptions } from "./sources.js";

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(make("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function encoded(daemon, request, options) {
  try {
    showProgress("Preparing the download");
    const query = withOptions(request.query, options);
    return await (await daemon.send({ ...request, query }, undefined, showProgress)).blob();
  } finally {
    showProgress(null);
  }
}

// Made here, so that it has the legend's colours.
async function picture(image) {
  const canvas = Object.assign(make("canvas"), { width: image.width, height: image.height });
  const context = canvas.getContext("2d");
  context.setTransform(1, 0, 0, -1, 0, image.height);
  context.drawImage(await createImageBitmap(image), 0, 0);
  const blob = await new Promise((resolve) => canvas.toBlob(resolve));
  if (!blob) throw new Error("This grid is too large for the browser to save as a PNG.");
  return blob;
}

export async function download(kind, daemon, source, { request, layer, image }) {
  const stem = source.files?.[0].name.replace(/\.\w+$/, "") ?? source.name;
  if (kind === "png") save(await picture(image), `${stem}-${layer.name}.png`);
  if (kind === "geotiff")
    save(await encoded(daemon, request, { format: kind, layers: layer.name }), `${stem}-${layer.name}.tif`);
  if (kind === "nav2") save(await encoded(daemon, request, { format: kind, layers: "occupancy" }), `${stem}-nav2.tar`);
}
