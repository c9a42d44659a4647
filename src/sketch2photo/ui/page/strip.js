// The history's strip of thumbnails, and under it the sketch and command of the picture on screen.

import { $, element, linkTo } from "./dom.js";
import { edit, withoutPast } from "./drawing.js";
import { ON_SCREEN, onScreen } from "./history.js";
import { state, update, watch } from "./state.js";

const INPUTS = {
  sketch: "this sketch",
  start_from: "the earlier picture",
  reference: "the reference",
  background: "the background",
};

function show(shown) {
  update({ shown, forming: null, stale: false, turn: state.turn + 1, status: "" });
}

/** Puts a picture's sketch on the canvas and its words in the form. Undo brings the drawing back. */
export async function goBack({ files, origin }, { base = null, settings = origin.settings } = {}) {
  const { shown } = state;
  const { reference, background, pins, raw, title } = origin;
  const { width, height } = await createImageBitmap(files.sketch);
  const name = title === settings.class_name ? "" : title;
  edit({ sheet: { image: files.sketch, width, height, pins, raw, name, base } }, { settings, reference, background });
  show(shown);
}

function thumbnail({ id, variants, origin, passing }) {
  const picture = element("img", { src: variants[0].thumbnail, alt: origin.title || "Untitled" });
  return element(
    "button",
    { className: passing ? "passing" : "", value: id, onclick: () => show({ id, variant: 0 }) },
    picture,
  );
}

$("restore").onclick = () => goBack(onScreen().picture);
$("delete").onclick = () => {
  update({ pictures: state.pictures.filter(({ id }) => id !== state.shown.id) });
  show(null);
};
$("forget").onclick = () => {
  if (!confirm("Delete every picture, and all that Undo could bring back? The drawing on the canvas stays.")) return;
  update({ pictures: [], ...withoutPast() });
  show(null);
};

watch(["pictures"], () => $("thumbnails").replaceChildren(...state.pictures.toReversed().map(thumbnail)));
watch(["pictures", "edits"], () => ($("history").hidden = !state.pictures.length && !state.edits.length));
watch(ON_SCREEN, () => {
  const { picture } = onScreen();
  for (const button of $("thumbnails").children) button.ariaPressed = Number(button.value) === picture?.id;
  $("history").classList.toggle("unfinished", !picture);
  if (!picture && state.forming) return; // the old text keeps its room, or the page would scroll under the pen
  const links = Object.entries(picture?.files ?? {}).map(([role, file]) => linkTo(file, INPUTS[role]));
  $("inputs").replaceChildren(...links.flatMap((link) => [", ", link]).slice(1));
  $("command").textContent = picture?.command ?? "";
});
