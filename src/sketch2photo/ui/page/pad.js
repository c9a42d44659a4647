// The drawing area: it shows the drawing, and turns a pointer's path into an edit.

import { $, position } from "./dom.js";
import { DRAWING, boxAround, drawing, edit, inFractions, redrawn } from "./drawing.js";
import { fill } from "./fill.js";
import { contextOf, paint, pixelsOf, render } from "./raster.js";
import { state, update, watch } from "./state.js";

const ERASER_WIDENING = 3;
const LEAST_BOX = 24; // px a side; a shorter drag is a tap
const PALM_TIME = 1000; // ms after a pen was near, in which a touch is taken for the hand that holds it

const canvas = $("pad");
let gesture = null; // { pointer, touch, points }
let penSeen = -Infinity;

function stroke(points) {
  const [colour, width] =
    state.tool === "eraser" ? ["#ffffff", state.width * ERASER_WIDENING] : [state.ink, state.width];
  return { colour, width, points, box: boxAround(points, width / 2) };
}

function place(points) {
  const box = boxAround([points[0], points.at(-1)]);
  return inFractions(Math.min(box[2] - box[0], box[3] - box[1]) < LEAST_BOX ? points[0] : box);
}

const pen = {
  move: (points) => paint(canvas, stroke(points.slice(-2))),
  end: (points) => edit({ mark: stroke(points) }),
};
const TOOLS = {
  pen,
  eraser: pen,
  fill: {
    move() {},
    end: ([at]) => edit({ mark: { colour: state.ink, at, box: fill(pixelsOf(canvas), at, state.ink) } }),
  },
  name: { move: (points) => update({ newPin: place(points) }), end() {} },
};

function extend({ clientX, clientY }) {
  const { left, top, width } = canvas.getBoundingClientRect();
  const scale = canvas.width / width;
  gesture.points.push([(clientX - left) * scale, (clientY - top) * scale]);
  TOOLS[state.tool].move(gesture.points);
}

/** Replaces the pieces that followed the pointer with the drawing itself. */
async function show() {
  const { version } = drawing();
  const rendered = await render(drawing());
  const { width, height } = rendered;
  if (version !== drawing().version) return;
  Object.assign(canvas, { width, height });
  $("sheet").style.setProperty("--aspect", width / height);
  contextOf(canvas).drawImage(rendered, 0, 0);
  if (gesture && TOOLS[state.tool] === pen) paint(canvas, stroke(gesture.points));
}

function notePen({ pointerType, timeStamp }) {
  if (pointerType === "pen") penSeen = timeStamp;
}

canvas.onpointerdown = (event) => {
  const touch = event.pointerType === "touch";
  notePen(event);
  if (event.button !== 0 || (touch && event.timeStamp - penSeen < PALM_TIME)) return;
  if (gesture && (touch || !gesture.touch)) return;
  if (gesture) show(); // that touch was a resting palm
  document.activeElement.blur(); // so that a name being typed is finished, and Ctrl-Z is the drawing's
  canvas.setPointerCapture(event.pointerId);
  gesture = { pointer: event.pointerId, touch, points: [] };
  update({ penDown: true });
  extend(event);
};
canvas.onpointermove = (event) => {
  notePen(event);
  if (event.pointerId !== gesture?.pointer) return;
  const between = event.getCoalescedEvents?.() ?? [];
  (between.length ? between : [event]).forEach(extend);
};
canvas.onpointerup = canvas.onpointercancel = (event) => {
  if (event.pointerId !== gesture?.pointer) return;
  const { points } = gesture;
  gesture = null;
  if (event.type === "pointerup") TOOLS[state.tool].end(points);
  else show();
  update({ penDown: false });
};
canvas.ontouchend = (event) => event.preventDefault(); // the click that follows would take the focus from a new pin

watch(DRAWING, () => {
  const region = redrawn();
  show();
  $("region").hidden = !region;
  if (region) position($("region"), region);
});
