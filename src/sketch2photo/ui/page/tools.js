// The controls around the drawing area.

import { $, element, linkTo } from "./dom.js";
import { DRAWING, canRedo, canUndo, drawing, edit, isUntouched, redo, undo } from "./drawing.js";
import { attempt } from "./messages.js";
import { sketchFile } from "./requests.js";
import { state, update, watch } from "./state.js";

const INKS = {
  black: "#111111",
  grey: "#8c8c8c",
  red: "#d62f26",
  orange: "#ef8a1f",
  yellow: "#f2cf2b",
  green: "#3f9b3a",
  blue: "#2f6fd0",
  brown: "#7d4e27",
};
const fields = $("tools").elements;

for (const [name, value] of Object.entries(INKS)) {
  const ink = $("inks").appendChild(
    element("input", { type: "radio", name: "ink", value, title: name, ariaLabel: name }),
  );
  ink.style.setProperty("--ink", value);
  ink.onclick = () => update({ ink: value, tool: state.tool === "fill" ? "fill" : "pen" });
}
$("tools").oninput = () => update({ tool: fields.tool.value, width: fields.width.valueAsNumber });
$("undo").onclick = undo;
$("redo").onclick = redo;
$("clear").onclick = () => edit({ sheet: {} });
$("save").onclick = attempt(async () => linkTo(await sketchFile()).click());
$("whole").onclick = () => edit({ amend: { base: null } });
document.addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  const typing = event.target.matches("input:not([type]), [type=number]");
  if (typing || state.penDown || !(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key)) return;
  event.preventDefault();
  (key === "y" || event.shiftKey ? redo : undo)();
});

watch(["tool", "ink", "width"], () => ["tool", "ink", "width"].forEach((name) => (fields[name].value = state[name])));
watch(DRAWING, () => {
  const { notes, base } = drawing();
  $("undo").disabled = !canUndo();
  $("redo").disabled = !canRedo();
  $("clear").disabled = $("crop").disabled = $("save").disabled = isUntouched();
  $("changing").hidden = !base;
  Object.assign($("note"), { textContent: notes.join(" "), hidden: !notes.length });
});
