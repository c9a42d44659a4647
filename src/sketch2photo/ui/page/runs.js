// Full-quality runs. `state.runs` holds { stop, live } for each that is running or waiting.

import * as api from "./api.js";
import { $ } from "./dom.js";
import { pictureFrom, withPicture } from "./history.js";
import { attempt } from "./messages.js";
import { currentRequest, lack } from "./requests.js";
import { state, update, watch } from "./state.js";

const askedRuns = () => state.runs.filter(({ live }) => !live);

function stop(runs) {
  runs.toReversed().forEach((run) => run.stop.abort()); // the last first, or it would start when the first stops
}

export const stopRefining = () => stop(state.runs.filter(({ live }) => live));

export function guessed({ guess }) {
  return guess ? `Taken to be: ${guess}.` : "";
}

/** Makes the pictures and adds them to the history. A `live` run leaves its preview up until it has finished. */
export async function run(request, { live = false } = {}) {
  if (!live) {
    stopRefining();
    update({ stale: false, status: askedRuns().length ? "Queued behind the picture being made." : "Starting." });
    if (!askedRuns().length) update({ turn: state.turn + 1 });
  }
  const self = { stop: new AbortController(), live };
  const { turn } = state;
  const show = (changes) => state.turn === turn && update(changes);
  update({ runs: [...state.runs, self] });
  try {
    for await (const event of api.events(live ? "refine" : "translate", request, self.stop.signal)) {
      if (event.method && !live) show({ status: event.method });
      if (event.progress) update({ progress: event.progress });
      if (event.previews) show({ forming: event.previews });
      if (event.results) {
        const picture = await pictureFrom(request, event, live);
        self.stop.signal.throwIfAborted();
        update({ pictures: withPicture(picture) });
        const shown = { id: state.pictures.at(-1).id, variant: 0 };
        show({ shown, forming: null, status: `Done. ${guessed(event)}`.trim() });
      }
    }
  } finally {
    update({ runs: state.runs.filter((other) => other !== self), progress: 0 });
    if (!live) show({ forming: null });
  }
}

const translate = attempt(async () => {
  if (!(await state.reading)) return;
  const lacking = await lack();
  if (lacking) throw new Error(lacking);
  $("pictures").scrollIntoView({ block: "nearest", behavior: "smooth" });
  await run(await currentRequest());
});

$("settings").onsubmit = (event) => {
  event.preventDefault();
  translate();
};
$("stop").onclick = () => {
  stop(state.runs);
  update({ stale: false, status: "Stopped." });
};
addEventListener("beforeunload", (event) => askedRuns().length && event.preventDefault());
watch(["runs", "progress"], () => {
  $("stop").disabled = $("progress").hidden = !state.runs.length;
  $("progress").value = state.progress;
});
