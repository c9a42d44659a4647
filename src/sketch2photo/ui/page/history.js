// The finished pictures. Each is { id, variants, command, files, origin, passing }.
// What Live made is `passing` until it is kept: it has a few places of its own, and never pushes a kept picture out.

import { blobAt } from "./dom.js";
import { nextId, state, update } from "./state.js";

const KEPT = { most: 50, bytes: 500e6 };
const PASSING = { most: 6, bytes: 100e6 };

export async function pictureFrom({ files, origin }, { results, command }, passing) {
  const variants = await Promise.all(
    results.map(async ({ name, url, ...variant }) => {
      return { ...variant, file: new File([await blobAt(url)], name, { type: "image/png" }) };
    }),
  );
  return { variants, command, files, origin, passing };
}

function bytesOf({ variants, files }) {
  return [...variants.map(({ file }) => file), ...Object.values(files)].reduce((sum, { size }) => sum + size, 0);
}

/** The newest that fit, and always the last. */
function newest(pictures, { most, bytes }) {
  let total = 0;
  return pictures.toReversed().filter((picture, index) => {
    total += bytesOf(picture);
    return index === 0 || (index < most && total <= bytes);
  });
}

function bounded(pictures) {
  const kept = pictures.filter(({ passing }) => !passing);
  const passing = pictures.filter(({ passing }) => passing);
  const staying = [...newest(kept, KEPT), ...newest(passing, PASSING)];
  return pictures.filter((picture) => staying.includes(picture));
}

/** The history with one more. It replaces what Live last made of the same drawing. */
export function withPicture(picture) {
  const same = picture.passing ? "drawing" : "signature";
  const others = state.pictures.filter(({ passing, origin }) => !passing || origin[same] !== picture.origin[same]);
  return bounded([...others, { ...picture, id: nextId(state.pictures) }]);
}

/** It becomes the newest, so that it is the last to be pushed out. */
export function keep(picture) {
  if (!picture.passing) return;
  const pictures = withPicture({ ...picture, passing: false });
  update({ pictures, shown: { ...state.shown, id: pictures.at(-1).id } });
}

/** The finished picture on screen and its chosen variant, if there is one. */
export function onScreen() {
  const picture = state.forming ? undefined : state.pictures.find(({ id }) => id === state.shown?.id);
  return { picture, variant: picture?.variants[state.shown.variant] };
}

export const ON_SCREEN = ["pictures", "shown", "forming"]; // the keys of the state to watch
