// The status line, and the error, which floats so that it is seen on any screen.

import { $ } from "./dom.js";
import { state, update, watch } from "./state.js";

export function complain(error) {
  if (error.name !== "AbortError") update({ error: error.message, status: "" });
}

/** An event handler that shows its failure. */
export function attempt(action) {
  return async (...values) => {
    update({ error: null });
    try {
      await action(...values);
    } catch (error) {
      complain(error);
    }
  };
}

const dismiss = () => update({ error: null });

$("error").querySelector("button").onclick = dismiss;
// Any of these may mend the fault. If it does not, the next run says so again.
watch(["settings", "edits", "undone", "reference", "background"], ({ restored }) => restored || dismiss());
watch(["status"], () => ($("status").textContent = state.status));
watch(["error"], () => {
  $("error").hidden = !state.error;
  $("error").querySelector("p").textContent = state.error;
});
