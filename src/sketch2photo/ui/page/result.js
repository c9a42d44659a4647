// The pictures on screen, what can be done with one, and its large view.

import { $, addressOf, element, linkTo } from "./dom.js";
import { ON_SCREEN, keep, onScreen } from "./history.js";
import { attempt } from "./messages.js";
import { enlargement } from "./requests.js";
import { run } from "./runs.js";
import { state, update, watch } from "./state.js";
import { goBack } from "./strip.js";

const large = $("large");
const largeImage = large.querySelector("img");

function fitted(image) {
  image.onload = () => image.style.setProperty("--aspect", image.naturalWidth / image.naturalHeight);
  return image;
}

function choose(variant) {
  const { length } = onScreen().picture.variants;
  update({ shown: { ...state.shown, variant: (variant + length) % length } });
}

function tile(_, variant) {
  const onclick = () => {
    choose(variant);
    large.showModal();
  };
  return element("button", { onclick, title: "Show it large" }, fitted(element("img", { alt: "Result" })));
}

/** Whoever does something with a picture wants to keep it. */
function onChosen(action) {
  return attempt(() => {
    keep(onScreen().picture);
    return action(onScreen());
  });
}

fitted(largeImage);
$("keep").onclick = () => keep(onScreen().picture);
$("download").onclick = $("download-large").onclick = onChosen(({ variant }) => linkTo(variant.file).click());
$("enlarge").onclick = onChosen(({ picture, variant }) => run(enlargement(picture, variant)));
$("change").onclick = onChosen(({ picture, variant }) => {
  const settings = { ...picture.origin.settings, seed: `${variant.seed}`, method: "auto", size: "", steps: "" };
  return goBack(picture, { base: { file: variant.file, shown: state.shown }, settings });
});
$("previous").onclick = () => choose(state.shown.variant - 1);
$("next").onclick = () => choose(state.shown.variant + 1);
large.onkeydown = ({ key }) => ({ ArrowLeft: $("previous"), ArrowRight: $("next") })[key]?.click();

watch(ON_SCREEN, () => {
  const { picture } = onScreen();
  const holder = $("pictures");
  const addresses = state.forming ?? picture?.variants.map(({ file }) => addressOf(file)) ?? [];
  // An image that is kept shows its old picture until the new one is decoded, so nothing flickers.
  if (holder.children.length !== addresses.length) holder.replaceChildren(...addresses.map(tile));
  holder.style.gridTemplateColumns = `repeat(${Math.ceil(Math.sqrt(addresses.length)) || 1}, 1fr)`;
  [...holder.children].forEach((button, index) => {
    Object.assign(button, { disabled: !picture, className: picture && index === state.shown.variant ? "chosen" : "" });
    if (button.firstChild.src !== addresses[index]) button.firstChild.src = addresses[index];
  });
});
watch(ON_SCREEN, () => {
  const { picture, variant } = onScreen();
  $("download").disabled = $("change").disabled = !picture;
  $("keep").disabled = !picture?.passing;
  $("enlarge").disabled = !variant?.larger;
  $("enlarge").title = variant?.larger ? `To ${variant.larger} px, with new detail` : "";
  if (!picture) return large.close();
  largeImage.src = addressOf(variant.file);
  $("previous").hidden = $("next").hidden = picture.variants.length < 2;
  large.querySelector("p").textContent = `${variant.width} × ${variant.height}, seed ${variant.seed}`;
});
