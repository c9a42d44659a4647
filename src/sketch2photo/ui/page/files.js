// Files that become the sheet: opened, dropped, pasted or an example. Crop and "as it is" read them again.

import * as api from "./api.js";
import { $, element } from "./dom.js";
import { DRAWING, drawing, edit } from "./drawing.js";
import { complain } from "./messages.js";
import { png, render } from "./raster.js";
import { state, update, watch } from "./state.js";

const MOST_BYTES = 2 ** 30;

/** Readings take turns, and a run waits for them. */
export function inTurn(read) {
  const reading = state.reading.then(read).then(() => true, complain);
  update({ reading, error: null });
  reading.then(() => state.reading === reading && update({ reading: Promise.resolve(true) }));
  return reading;
}

/** A browser's File is only a pointer, which fails once the file is changed or renamed. */
export async function copied(file) {
  if (file.size > MOST_BYTES) throw new Error(`${file.name} is over 1 GB; save a smaller copy.`);
  const bytes = await new Response(file.stream()).blob().catch(() => {
    throw new Error(`${file.name} cannot be read.`);
  });
  return new File([bytes], file.name);
}

async function read(file, { raw, crop, pins = [] }) {
  update({ status: `Reading ${file.name}.` });
  const sheet = await api.prepare(file, { raw, crop, objects: pins });
  update({ status: "" });
  return { ...sheet, file, raw, crop };
}

const stem = (file) => file.name.replace(/\.[^.]*$/, "");

function open(file) {
  if (!file) return;
  inTurn(async () => {
    const sheet = await read(await copied(file), { raw: drawing().raw });
    edit({ sheet: { ...sheet, name: stem(file) } });
  });
}

async function openExample(name) {
  const file = await api.example(name);
  const sheet = { ...(await read(file, { raw: false })), subject: stem(file) };
  edit({ sheet }, { settings: { ...state.settings, class_name: sheet.subject } });
}

/** Only the file itself shows the page that a photographed drawing lies on. */
async function crop() {
  const current = drawing();
  const { name, subject, raw, pins } = current;
  const untouched = current.file && !current.marks.length && !current.crop;
  const file = untouched ? current.file : new File([png(await render(current))], "The drawing");
  edit({ sheet: { ...(await read(file, { raw, crop: true, pins })), name, subject } });
}

async function takeAsItIs(raw) {
  const { file, crop } = drawing();
  const { pins, ...reading } = file ? await read(file, { raw, crop }) : { raw };
  edit({ amend: reading });
}

export function offerExamples(names) {
  for (const name of names) {
    const picture = element("img", { src: `examples/${name}`, alt: stem({ name }) });
    $("examples").append(element("button", { onclick: () => inTurn(() => openExample(name)) }, picture));
  }
}

/** Calls `take` with each file that is chosen in `input` or dropped on `target`. */
export function onFile(input, target, take) {
  input.onchange = () => {
    take(input.files[0]);
    input.value = ""; // or the same file could not be chosen again
  };
  target.ondragover = (event) => event.preventDefault();
  target.ondrop = (event) => {
    event.preventDefault();
    event.stopPropagation();
    take(event.dataTransfer.files[0]);
  };
}

const showRaw = () => ($("raw").checked = drawing().raw);

onFile($("file"), document, open);
document.onpaste = (event) => open(event.clipboardData.files[0]);
$("crop").onclick = () => inTurn(crop);
$("raw").onchange = ({ target: { checked } }) => inTurn(() => takeAsItIs(checked)).then(showRaw);
watch(DRAWING, showRaw);
