// The page's one state. Controls call `update`, and everything on screen follows from `watch`.

/** The user's work, which outlives the tab. */
export const WORK = {
  edits: [], // see drawing.js
  undone: 0, // how many of the last edits
  settings: {}, // the form's values, by name
  reference: null, // see photos.js
  background: null,
  live: true,
  stale: false, // Live owes the drawing a finished picture
  pictures: [], // the history, oldest first; see history.js
  shown: null, // { id, variant } of one of them
  count: 0, // of the names given to downloads
};

export let state = Object.freeze({
  ...WORK,
  methods: {}, // by name, what each can do
  tool: "pen",
  ink: "#111111",
  width: 7,
  penDown: false,
  newPin: null, // a place that is waiting for its name
  reading: Promise.resolve(true), // true once the files being read have been read well
  runs: [], // see runs.js
  turn: 0, // rises when the user moves on, and earlier runs then finish out of sight
  forming: null, // the addresses of unfinished pictures, which cover the one shown
  progress: 0,
  status: "",
  error: null,
});

const watchers = [];

/** `restored` changes come from storage or from another tab, so they are neither stored nor acted on again. */
export function update(changes, { restored = false } = {}) {
  const changed = Object.keys(changes).filter((key) => changes[key] !== state[key]);
  state = Object.freeze({ ...state, ...changes });
  for (const { keys, react } of watchers) {
    if (keys.some((key) => changed.includes(key))) react({ restored });
  }
}

/** Calls `react` now, and whenever one of `keys` changes. */
export function watch(keys, react) {
  watchers.push({ keys, react });
  react({ restored: true });
}

/** An id that sorts after those of `records`. The clock keeps it from being used twice. */
export function nextId(records) {
  return Math.max(Date.now(), (records.at(-1)?.id ?? 0) + 1);
}
