// The drawing is a list of edits, so that Undo, Redo and storage treat them all alike. An edit has one of:
//   sheet  a new ground, blank or a picture, with nothing drawn on it
//   amend  changes to the sheet, under what is drawn
//   mark   a stroke { colour, width, points } or a fill { colour, at }, each with its box, in the canvas's pixels
//   pins   all the names: [{ name, place }], in fractions of the sheet

import { nextId, state, update } from "./state.js";

const LONGEST = 1024; // px, of the canvas
const MOST_SHEETS = 20; // that Undo can go back through
const REDO_MARGIN = 32; // px around the new marks, in which the new part meets the old
const BLANK = {
  width: 4,
  height: 3,
  image: null, // as the models see it
  file: null, // what it was read from, with `raw` and `crop`
  raw: false,
  crop: false,
  notes: [],
  name: "",
  subject: "", // an example's, which comes and goes with it
  pins: [],
  base: null, // { file, shown }: the picture of which a part is being changed
};

export const DRAWING = ["edits", "undone"]; // the keys of the state to watch

const done = ({ edits, undone }) => edits.slice(0, edits.length - undone);

/** What the edits add up to. Its `id` is that of its sheet, and its `version` that of its last edit. */
export function drawing(of = state) {
  const edits = done(of);
  const start = edits.findLastIndex((edit) => edit.sheet);
  const current = edits.slice(Math.max(start, 0));
  const sheet = { ...BLANK };
  for (const edit of current) Object.assign(sheet, edit.sheet, edit.amend, edit.pins && { pins: edit.pins });
  const scale = LONGEST / Math.max(sheet.width, sheet.height);
  return {
    ...sheet,
    id: edits[start]?.id ?? 0,
    version: edits.at(-1)?.id ?? 0,
    width: Math.round(sheet.width * scale),
    height: Math.round(sheet.height * scale),
    marks: current.flatMap(({ mark }) => mark ?? []),
  };
}

/** Adds an edit, and makes the other `changes` to the state with it. */
export function edit(change, changes = {}) {
  const edits = [...done(state), { ...change, id: nextId(state.edits) }];
  const oldest = edits.filter(({ sheet }) => sheet).at(-MOST_SHEETS);
  move({ edits: oldest ? edits.slice(edits.indexOf(oldest)) : edits, undone: 0 }, changes);
}

export const canUndo = () => state.undone < state.edits.length;
export const canRedo = () => state.undone > 0;
export const undo = () => canUndo() && move({ undone: state.undone + 1 });
export const redo = () => canRedo() && move({ undone: state.undone - 1 });

/** The state's edits without the earlier sheets, and without what was undone. */
export function withoutPast() {
  const { id } = drawing();
  return { edits: done(state).filter((edit) => edit.id >= id), undone: 0 };
}

export function isUntouched({ image, marks, pins } = drawing()) {
  return !image && !marks.length && !pins.length;
}

function move(step, changes = {}) {
  const before = drawing().subject;
  const after = drawing({ ...state, ...step }).subject;
  const leaves = before !== after && [before, ""].includes(state.settings.class_name ?? "");
  update({ ...step, ...(leaves && { settings: { ...state.settings, class_name: after } }), ...changes });
}

/** The box [x0, y0, x1, y1] around some points. */
export function boxAround(points, margin = 0) {
  const ends = (pick, by) => [0, 1].map((axis) => points.map((point) => point[axis]).reduce((a, b) => pick(a, b)) + by);
  return [...ends(Math.min, -margin), ...ends(Math.max, margin)];
}

/** A point or a box of the canvas, in fractions that are short enough for a command. */
export function inFractions(place, { width, height } = drawing()) {
  const fractions = place.map((pixels, index) => pixels / (index % 2 ? height : width));
  return fractions.map((fraction) => Number(Math.min(Math.max(fraction, 0), 1).toFixed(3)));
}

/** The part of the base picture that has been redrawn, if any has. */
export function redrawn(of = drawing()) {
  if (!of.base || !of.marks.length) return null;
  return inFractions(
    boxAround(
      of.marks.flatMap(({ box }) => [box.slice(0, 2), box.slice(2)]),
      REDO_MARGIN,
    ),
    of,
  );
}
