// What is drawn over the cells: zones, the robot and its trail, the profile's line, and a shape in the making.

const [ROBOT, ZONE, LINE, OUTLINE] = ["#ff3cb4", "#9a6bff", "#ffffff", "#0f1217"];

function trace(context, pixels) {
  pixels.forEach((pixel, i) => (i ? context.lineTo(...pixel) : context.moveTo(...pixel)));
}

// With a dark edge, so that it shows on any colour.
function stroke(context, color) {
  for (const [strokeStyle, lineWidth] of [[OUTLINE, 4], [color, 2]])
    Object.assign(context, { strokeStyle, lineWidth }).stroke();
}

function label(context, text, [left, top]) {
  Object.assign(context, { font: "bold 12px system-ui", strokeStyle: OUTLINE, lineWidth: 4, fillStyle: LINE });
  context.strokeText(text, left + 6, top - 6);
  context.fillText(text, left + 6, top - 6);
}

function drawLine(context, pixels, color) {
  context.beginPath();
  trace(context, pixels);
  stroke(context, color);
}

function drawDot(context, pixel, radius, color) {
  context.beginPath();
  context.arc(...pixel, radius, 0, 2 * Math.PI);
  stroke(context, LINE);
  Object.assign(context, { fillStyle: color }).fill();
}

// The marks are in the map's frame, and pixelAt takes a place to the screen.
export function drawMarks(context, { zones, trail, line, sketch }, pixelAt) {
  context.lineJoin = "round";
  for (const { id, geometry } of zones) {
    context.beginPath();
    for (const ring of geometry.coordinates) trace(context, ring.map(pixelAt));
    Object.assign(context, { fillStyle: `${ZONE}40` }).fill("evenodd");
    stroke(context, ZONE);
    label(context, id, pixelAt(geometry.coordinates[0][0]));
  }
  if (trail.length) {
    drawLine(context, trail.map(pixelAt), ROBOT);
    drawDot(context, pixelAt(trail.at(-1)), 8, ROBOT);
  }
  if (line) {
    drawLine(context, line.map(pixelAt), LINE);
    line.forEach((end, i) => label(context, "AB"[i], pixelAt(end)));
  }
  drawLine(context, sketch.map(pixelAt), LINE);
  for (const corner of sketch) drawDot(context, pixelAt(corner), 3, ZONE);
}
