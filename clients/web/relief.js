// The heights in 3D: a box for each cell, from its lowest point to its top, in the layer's colour.
import { attach, resize } from "./gestures.js";

const MOST_BOXES = 1e6;
// Colours are the bytes red, green, blue and alpha, from the lowest.
const [NO_VALUE, TRAIL] = [0xff606060, 0xffb43cff];
const halved = (color) => ((color >> 1) & 0x7f7f7f) | 0xff000000;
const START = { yaw: -0.5, pitch: 0.65, distance: 1.25, x: 0, y: 0 };

// Lengths are in units of the grid's longer side, from its middle.
const VERTEX = `#version 300 es
layout(location = 0) in vec4 box; // x, y, bottom, top
layout(location = 1) in vec4 color;
uniform vec2 target, turn;
uniform float distance, aspect, side;
out vec3 place;
flat out vec3 paint;
void main() {
  // A cube as one strip of 14 corners; each mask has a bit for each.
  vec3 corner = vec3((ivec3(0x287a, 0x02af, 0x31e3) >> gl_VertexID) & 1);
  place = vec3(box.xy + corner.xy * side - target, mix(box.z - side, box.w, corner.z));
  paint = color.rgb;
  vec2 c = cos(turn), s = sin(turn);
  float right = c.x * place.x + s.x * place.y, ahead = c.x * place.y - s.x * place.x;
  float up = s.y * ahead + c.y * place.z, depth = distance + c.y * ahead - s.y * place.z;
  gl_Position = vec4(2.0 * right / aspect, 2.0 * up, depth - distance * 0.02, depth);
}`;

const FRAGMENT = `#version 300 es
precision highp float;
in vec3 place;
flat in vec3 paint;
out vec4 pixel;
void main() {
  vec3 normal = normalize(cross(normalize(dFdx(place)), normalize(dFdy(place))));
  pixel = vec4(paint * dot(normal * normal, vec3(0.6, 0.78, 1.0)), 1.0);
}`;

function programOf(gl) {
  const program = gl.createProgram();
  for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program));
  return program;
}

// In a large grid, a box stands for a square of cells, and shows the highest.
function boxesOf({ grid, image, guessed, top }, trail) {
  const { width, height, resolution } = grid;
  const maxZ = grid.layers.get(top);
  const minZ = grid.layers.get("min");
  const pixels = new Uint32Array(image.data.buffer);
  const step = Math.ceil(Math.sqrt(maxZ.reduce((sum, z) => sum + !Number.isNaN(z), 1) / MOST_BOXES));
  const across = Math.ceil(width / step);
  const highest = new Int32Array(across * Math.ceil(height / step)).fill(-1);
  maxZ.forEach((z, cell) => {
    const square = Math.floor(cell / width / step) * across + Math.floor((cell % width) / step);
    if (!Number.isNaN(z) && (highest[square] < 0 || z > maxZ[highest[square]])) highest[square] = cell;
  });

  const cells = highest.filter((cell) => cell >= 0);
  const [longer, [floor]] = [Math.max(width, height), grid.range(top)];
  const scaled = (z) => (z - floor) / resolution / longer;
  const boxes = new Float32Array(4 * (cells.length + trail.length));
  const colors = new Uint32Array(cells.length + trail.length);
  cells.forEach((cell, i) => {
    const [col, row] = [cell % width, Math.floor(cell / width)];
    boxes[4 * i] = (col - (col % step) - width / 2) / longer;
    boxes[4 * i + 1] = (row - (row % step) - height / 2) / longer;
    boxes[4 * i + 2] = scaled(minZ[cell] < maxZ[cell] ? minZ[cell] : maxZ[cell]);
    boxes[4 * i + 3] = scaled(maxZ[cell]);
    const color = pixels[cell] || NO_VALUE;
    colors[i] = guessed && grid.isGuessed(cell) ? halved(color) : color;
  });
  // The trail floats at the sensor's height, and ends in a post for the robot.
  trail.forEach(([x, y, z], i) => {
    const [col, row] = [(x - grid.origin[0]) / resolution, (y - grid.origin[1]) / resolution];
    const post = i === trail.length - 1 ? 0.04 : 0;
    const box = [(col - width / 2) / longer, (row - height / 2) / longer, scaled(z), scaled(z) + post];
    boxes.set(box, 4 * (cells.length + i));
    colors[cells.length + i] = TRAIL;
  });
  return { boxes, colors, side: step / longer };
}

export class ReliefView {
  #camera = { ...START };
  #count = 0;

  constructor(canvas, marks) {
    const gl = canvas.getContext("webgl2");
    if (!gl) throw new Error("The 3D view needs WebGL 2, which this browser does not offer.");
    Object.assign(this, { canvas, marks, gl, program: programOf(gl) });
    this.buffers = [gl.createBuffer(), gl.createBuffer()];
    gl.useProgram(this.program);
    gl.enable(gl.DEPTH_TEST);
    attach(canvas, this);
  }

  #uniform(name, ...values) {
    this.gl[`uniform${values.length}f`](this.gl.getUniformLocation(this.program, name), ...values);
  }

  show(scene) {
    const { gl } = this;
    this.#count = 0;
    if (scene) {
      const { boxes, colors, side } = boxesOf(scene, this.marks.trail);
      [[boxes, gl.FLOAT], [colors, gl.UNSIGNED_BYTE]].forEach(([values, type], location) => {
        gl.bindBuffer(gl.ARRAY_BUFFER, this.buffers[location]);
        gl.bufferData(gl.ARRAY_BUFFER, values, gl.DYNAMIC_DRAW);
        gl.enableVertexAttribArray(location);
        gl.vertexAttribPointer(location, 4, type, type !== gl.FLOAT, 0, 0);
        gl.vertexAttribDivisor(location, 1);
      });
      this.#uniform("side", side);
      this.#count = colors.length;
    }
    this.draw();
  }

  fit() {
    this.#camera = { ...START };
    this.draw();
  }

  drag(right, down, pans) {
    const camera = this.#camera;
    if (pans) {
      const unit = camera.distance / this.canvas.clientHeight;
      const [cos, sin] = [Math.cos(camera.yaw), Math.sin(camera.yaw)];
      camera.x -= unit * (cos * right + sin * down);
      camera.y -= unit * (sin * right - cos * down);
    } else {
      camera.yaw -= right / 200;
      camera.pitch = Math.max(0, Math.min(Math.PI / 2, camera.pitch + down / 200));
    }
    this.draw();
  }

  zoom(factor) {
    this.#camera.distance /= factor;
    this.draw();
  }

  draw() {
    const { gl, canvas } = this;
    if (!resize(canvas)) return;
    const { yaw, pitch, distance, x, y } = this.#camera;
    this.#uniform("target", x, y);
    this.#uniform("turn", yaw, pitch);
    this.#uniform("distance", distance);
    this.#uniform("aspect", canvas.width / canvas.height);
    gl.viewport(0, 0, canvas.width, canvas.height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    if (this.#count) gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 14, this.#count);
  }
}
