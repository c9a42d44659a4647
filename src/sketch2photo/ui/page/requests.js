// From the state to what the server is asked: { settings, files }, and the `origin` that the history keeps with it.

import { drawing, redrawn } from "./drawing.js";
import { isBlank, png, render } from "./raster.js";
import { settings } from "./settings.js";
import { state, update } from "./state.js";

const PREVIEW_SIDE = 512; // px of the sketch, which is read several times as fast as the whole canvas
const LONGEST_STEM = 40;

/** Such as "red-teapot-7.png". No two downloads get one name. */
function newName(words) {
  const stem =
    words
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join("-") ?? "sketch";
  update({ count: state.count + 1 });
  return `${[...stem].slice(0, LONGEST_STEM).join("")}-${state.count}.png`;
}

const title = () => drawing().name || settings().class_name || drawing().pins[0]?.name || "";

export async function sketchFile() {
  return new File([png(await render(drawing()))], newName(title()));
}

/** The same for two states that ask for the same picture. */
export function signature() {
  return JSON.stringify([drawing().version, settings(), state.reference?.id, state.background?.id]);
}

/** Why there is nothing to translate yet, or else null. */
export async function lack() {
  const current = drawing();
  if (current.base && !redrawn(current)) return "Redraw the part that should change.";
  return isBlank(await render(current)) ? "The canvas is empty. Draw something, or open a sketch." : null;
}

/** What the canvas and the form show now. A `quick` request has small files, and is for the whole picture. */
export async function currentRequest({ quick = false } = {}) {
  const current = drawing();
  const { id, raw, pins, base } = current;
  const { background, colour, ...asked } = settings();
  const photos = { reference: state.reference, background: background === "photo" ? state.background : null };
  const origin = {
    drawing: id,
    signature: signature(),
    title: title(),
    settings: state.settings,
    pins,
    raw,
    ...photos,
  };
  const name = quick ? "The drawing" : newName(origin.title);

  const files = { sketch: new File([png(await render(current), quick ? PREVIEW_SIDE : Infinity)], name) };
  for (const [role, photo] of Object.entries(photos)) {
    if (photo) files[role] = quick ? photo.small : photo.file;
  }
  const redo = quick ? null : redrawn(current);
  const plain = { transparent: "transparent", colour }[background] ?? "";
  if (redo) files.start_from = base.file;
  return { settings: { ...asked, raw, objects: pins, background: plain, redo }, files, origin };
}

/** A picture of the history again, larger. Its other settings are inside its file. */
export function enlargement({ files, origin }, { file, larger }) {
  const sketch = new File([files.sketch], newName(origin.title));
  return {
    settings: { size: larger },
    files: { ...files, sketch, start_from: file },
    origin: { ...origin, signature: null },
  };
}
