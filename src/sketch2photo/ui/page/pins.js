// Names pinned on the drawing. They can be changed while the Name tool is held, and are in no other tool's way.

import { $, element, position } from "./dom.js";
import { DRAWING, drawing, edit } from "./drawing.js";
import { state, update, watch } from "./state.js";

const TAG_TURNS = { right: 0.6, low: 0.85 }; // past these fractions, a tag would leave the sheet

function rename(pin, text) {
  const name = text.replace(/\s*@\s*/g, " at ").trim(); // in a command, @ parts a name from its place
  const { pins } = drawing();
  const named = name ? [{ ...pin, name }] : [];
  if (pins.includes(pin)) edit({ pins: pins.flatMap((other) => (other === pin ? named : other)) });
  else if (named.length) edit({ pins: [...pins, ...named] }, { newPin: null });
  else update({ newPin: null });
}

function tagged(pin) {
  const { name, place } = pin;
  const input = element("input", {
    value: name,
    placeholder: "What is it?",
    maxLength: 1000,
    ariaLabel: "Name of this thing",
  });
  const remove = element("button", { ariaLabel: `Remove ${name || "this name"}`, onclick: () => rename(pin, "") }, "×");
  const tag = element("div", { className: "tag" }, input, remove);
  const node = element("div", { className: place.length > 2 ? "box" : "point" }, tag);
  input.onblur = () => (!name || input.value !== name) && rename(pin, input.value);
  input.onkeydown = ({ key }) => {
    if (key === "Escape") input.value = name;
    if (key === "Enter" || key === "Escape") input.blur();
  };
  remove.onpointerdown = (event) => event.preventDefault(); // leaving the name would save it first
  node.classList.toggle("right", place[0] > TAG_TURNS.right);
  node.classList.toggle("low", place[1] > TAG_TURNS.low);
  position(node, place);
  return node;
}

watch([...DRAWING, "newPin"], () => {
  const pins = [...drawing().pins, ...(state.newPin ? [{ name: "", place: state.newPin }] : [])];
  for (const input of $("pins").querySelectorAll("input")) input.onblur = null; // being removed is not being left
  $("pins").replaceChildren(...pins.map(tagged));
});
watch(["penDown"], () => state.newPin && !state.penDown && $("pins").lastChild.querySelector("input").focus());
watch(["tool"], () => $("pins").classList.toggle("naming", state.tool === "name"));
