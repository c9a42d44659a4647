// A drawing's pixels. They depend on its edits alone, however it came by them.

import { element } from "./dom.js";
import { fill } from "./fill.js";

const WHITE = 0xffffffff;
const bitmaps = new WeakMap();
let last = null; // { drawing, canvas }, to which the next drawing mostly adds one mark

/** A GPU would round the edges of strokes in its own way, so every canvas is kept in memory. */
export const contextOf = (canvas) => canvas.getContext("2d", { willReadFrequently: true });

export function pixelsOf(canvas) {
  return contextOf(canvas).getImageData(0, 0, canvas.width, canvas.height);
}

export function isBlank(canvas) {
  return new Uint32Array(pixelsOf(canvas).data.buffer).every((pixel) => pixel === WHITE);
}

export function bitmapOf(blob) {
  if (!bitmaps.has(blob)) bitmaps.set(blob, createImageBitmap(blob));
  return bitmaps.get(blob);
}

/** A canvas that must not be drawn on. */
export async function render(drawing) {
  const { image, marks, width, height } = drawing;
  const ground = image && (await bitmapOf(image));
  const continues = last?.drawing.image === image && last.drawing.marks.every((mark, index) => mark === marks[index]);
  const missing = continues ? marks.slice(last.drawing.marks.length) : marks;
  if (continues && !missing.length) return last.canvas;
  const canvas = copyOf(continues ? last.canvas : ground, width, height);
  for (const mark of missing) paint(canvas, mark);
  last = { drawing, canvas };
  return canvas;
}

export function paint(canvas, { colour, width, points, at }) {
  const context = contextOf(canvas);
  if (at) {
    const pixels = pixelsOf(canvas);
    fill(pixels, at, colour);
    return context.putImageData(pixels, 0, 0);
  }
  Object.assign(context, { strokeStyle: colour, lineWidth: width, lineCap: "round", lineJoin: "round" });
  context.beginPath();
  context.moveTo(points[0][0] + 0.01, points[0][1]); // a path of no length would leave no dot
  for (const point of points) context.lineTo(...point);
  context.stroke();
}

function copyOf(source, width, height) {
  const canvas = element("canvas", { width, height });
  const context = Object.assign(contextOf(canvas), { fillStyle: "#fff", imageSmoothingQuality: "high" });
  context.fillRect(0, 0, width, height);
  if (source) context.drawImage(source, 0, 0, width, height);
  return canvas;
}

/** A PNG of a canvas or a bitmap, at most `longest` px long. */
export function png(source, longest = Infinity) {
  const scale = Math.min(1, longest / Math.max(source.width, source.height));
  const canvas = copyOf(source, Math.ceil(source.width * scale), Math.ceil(source.height * scale));
  // `toBlob` would wait until the page is idle, which it is not while someone draws.
  const bytes = atob(canvas.toDataURL().split(",")[1]);
  return new Blob([Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))], { type: "image/png" });
}

/** The address of `picture` with one box of `patch`, in fractions, set into it. Both are blobs. */
export async function patched(picture, patch, [x0, y0, x1, y1]) {
  const [under, over] = await Promise.all([bitmapOf(picture), createImageBitmap(patch)]);
  const { width, height } = over;
  const canvas = element("canvas", { width, height });
  const context = contextOf(canvas);
  const box = [x0 * width, y0 * height, (x1 - x0) * width, (y1 - y0) * height].map(Math.round);
  context.drawImage(under, 0, 0, width, height);
  context.clearRect(...box);
  context.drawImage(over, ...box, ...box);
  return canvas.toDataURL();
}
