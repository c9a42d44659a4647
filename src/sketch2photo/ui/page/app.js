// Ties the controls to the pad and the server. Text only ever enters the page through textContent.

import * as api from "./api.js";
import { Pad } from "./pad.js";

const INKS = {
  black: "#111111", grey: "#8c8c8c", red: "#d62f26", orange: "#ef8a1f",
  yellow: "#f2cf2b", green: "#3f9b3a", blue: "#2f6fd0", brown: "#7d4e27",
};
const ERASER_WIDENING = 3;

const $ = (id) => document.getElementById(id);
const form = $("settings"), fields = form.elements;
const runs = new Set(); // an AbortController for each request that is running or waiting

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function say(text, className = "") {
  Object.assign($("status"), { textContent: text, className });
}

function complain(error) {
  if (error.name === "AbortError") say("Stopped.");
  else say(error.message, "error");
}

function settings() {
  const read = (field) => {
    if (field.type === "checkbox") return field.checked;
    return ["number", "range"].includes(field.type) ? field.valueAsNumber : field.value;
  };
  const filled = [...fields].filter((field) => field.name && field.value !== "");
  return Object.fromEntries(filled.map((field) => [field.name, read(field)]));
}

function showPictures(pictures) {
  const holder = $("pictures");
  if (holder.children.length !== pictures.length) {
    holder.replaceChildren(...pictures.map(() => element("figure", {}, element("img", { alt: "Result" }), element("a"))));
    holder.style.gridTemplateColumns = `repeat(${Math.ceil(Math.sqrt(pictures.length))}, 1fr)`;
  }
  pictures.forEach(({ url, name }, index) => {
    const [image, link] = holder.children[index].children;
    image.src = url;
    Object.assign(link, { href: url, download: name, hidden: !name, className: "button", textContent: "Download" });
  });
}

function show(event, file) {
  if (event.method) {
    say(event.method);
    $("pictures").scrollIntoView({ block: "nearest", behavior: "smooth" });
  }
  if (event.progress) $("progress").value = event.progress;
  if (event.previews) {
    $("recipe").hidden = true;
    showPictures(event.previews.map((url) => ({ url })));
  }
  if (event.results) {
    showPictures(event.results);
    say(event.chosen ? `Done. The subject was taken to be: ${event.chosen}.` : "Done.");
    URL.revokeObjectURL($("sketch").href);
    Object.assign($("sketch"), { href: URL.createObjectURL(file), download: file.name });
    $("command").textContent = event.command;
    $("recipe").hidden = false;
  }
}

async function translate() {
  if (pad.blank) throw new Error("The canvas is empty. Draw something, or open a sketch.");
  const run = new AbortController(), wanted = settings();
  say(runs.size ? "Queued behind the picture being made." : "Waiting for the models.");
  if (!runs.size) $("progress").removeAttribute("value");
  runs.add(run);
  $("stop").disabled = $("progress").hidden = false;
  try {
    const file = await pad.toFile();
    for await (const event of api.translate(file, wanted, run.signal)) show(event, file);
  } finally {
    runs.delete(run);
    $("stop").disabled = $("progress").hidden = !runs.size;
  }
}

async function open(file) {
  if (!file) return;
  say(`Reading ${file.name}.`);
  const { image, notes } = await api.prepare(file, { raw: fields.raw.checked, crop: fields.crop.checked });
  pad.open(file, image);
  say(notes.join(". "));
}

async function openExample(name) {
  fields.class_name.value = name.replace(".svg", "");
  await open(new File([await (await fetch(`examples/${name}`)).blob()], name));
}

async function advise() {
  const advice = (await api.choices()).methods[fields.method.value];
  Object.assign($("advice"), { textContent: advice, hidden: !advice });
}

$("inks").append(...Object.entries(INKS).map(([name, value], index) => {
  const ink = element("input", { type: "radio", name: "ink", value, checked: !index, title: name, ariaLabel: name });
  ink.style.background = value;
  return ink;
}));
const pad = new Pad($("pad"), () => ({
  colour: document.querySelector("[name=ink]:checked").value,
  width: $("width").valueAsNumber * ($("eraser").checked ? ERASER_WIDENING : 1),
}));

$("undo").onclick = () => pad.undo();
$("clear").onclick = () => pad.clear();
$("stop").onclick = () => [...runs].reverse().forEach((run) => run.abort());
$("file").onchange = ({ target }) => open(target.files[0]).catch(complain).finally(() => (target.value = ""));
fields.raw.onchange = fields.crop.onchange = () => open(pad.untouchedFile).catch(complain);
fields.method.onchange = () => advise().catch(complain);
form.onsubmit = (event) => {
  event.preventDefault();
  translate().catch(complain);
};
document.onpaste = (event) => open(event.clipboardData.files[0]).catch(complain);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  open(event.dataTransfer.files[0]).catch(complain);
};
document.onkeydown = (event) => {
  const typing = event.target.matches("input:not([type]), [type=number]");
  if (event.key === "z" && (event.ctrlKey || event.metaKey) && !typing) pad.undo();
};

const { methods, subjects, examples } = await api.choices();
fields.method.append(...Object.keys(methods).map((method) => new Option(method)));
$("subjects").append(...subjects.map((subject) => new Option(subject)));
$("examples").append(...examples.map((name) => {
  const picture = element("img", { src: `examples/${name}`, alt: name.replace(".svg", "") });
  return element("button", { onclick: () => openExample(name).catch(complain) }, picture);
}));
