// Live: a quick picture after every change, refined once the pen rests.

import * as api from "./api.js";
import { $, blobAt } from "./dom.js";
import { DRAWING, drawing, redrawn } from "./drawing.js";
import { complain } from "./messages.js";
import { patched } from "./raster.js";
import { currentRequest, lack, signature } from "./requests.js";
import { guessed, run, stopRefining } from "./runs.js";
import { method } from "./settings.js";
import { state, update, watch } from "./state.js";

const REST = 700; // ms

let previewing = false; // one at a time, so that none waits behind a queue of stale ones
let resting;

const isLive = () => state.live && Boolean(method().live);

/** A live request makes one picture, with the method that is quick enough. */
async function liveRequest(options) {
  const request = await currentRequest(options);
  return { ...request, settings: { ...request.settings, method: method().live, variants: 1 } };
}

async function preview() {
  const { id, base } = drawing();
  const region = redrawn();
  const wanted = signature();
  const made = state.pictures.findLast(({ origin }) => origin.signature === wanted);
  if (made || (await lack())) {
    const shown = made ? { id: made.id, variant: 0 } : (base?.shown ?? null);
    return wanted === signature() && update({ shown, forming: null, stale: false, status: "" });
  }
  for await (const event of api.events("preview", await liveRequest({ quick: true }))) {
    const forming = region ? [await patched(base.file, await blobAt(event.previews[0]), region)] : event.previews;
    // It may be a stroke behind, which is still nearer than what is on screen.
    if (state.stale && id === drawing().id) update({ forming, status: guessed(event) });
  }
}

async function catchUp() {
  if (previewing) return;
  previewing = true;
  let seen;
  while (state.stale && seen !== signature()) {
    seen = signature();
    await preview().catch(() => {}); // half-typed words may fail; the refinement reports a fault that lasts
  }
  previewing = false;
  refineAtRest();
}

async function refine() {
  if (!state.stale || previewing || state.penDown) return;
  const { turn } = state;
  try {
    await run(await liveRequest(), { live: true });
  } catch (error) {
    if (error.name === "AbortError") return;
    complain(error);
  }
  if (state.turn === turn) update({ stale: false });
}

function refineAtRest() {
  clearTimeout(resting);
  resting = setTimeout(refine, REST);
}

export function follow() {
  stopRefining();
  update(isLive() ? { stale: true, turn: state.turn + 1 } : { stale: false });
  catchUp();
}

$("live").onchange = ({ target }) => update({ live: target.checked });
watch([...DRAWING, "settings", "reference", "background", "live"], ({ restored }) => restored || follow());
// Stopped as the pen comes down, a refinement has freed the models by the time the stroke ends.
watch(["penDown"], ({ restored }) => restored || (state.penDown ? stopRefining() : refineAtRest()));
watch(["live", "settings", "methods"], () => {
  Object.assign($("live"), { checked: isLive(), disabled: !method().live });
  $("live").parentElement.title = method().live
    ? "The picture follows the drawing"
    : "This method is too slow to follow the pen";
});
