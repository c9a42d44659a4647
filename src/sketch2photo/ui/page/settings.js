// The form. The state holds its values as they were typed.

import * as api from "./api.js";
import { $ } from "./dom.js";
import { attempt } from "./messages.js";
import { state, update, watch } from "./state.js";

const form = $("settings");
const fields = [...form.elements].filter((field) => field.name);
const DEFAULTS = Object.fromEntries(fields.map((field) => [field.name, field.value]));

function values() {
  const given = { ...DEFAULTS, ...state.settings };
  return state.methods[given.method]?.presets.includes(given.preset) ? given : { ...given, preset: DEFAULTS.preset };
}

/** What the chosen method can do. */
export const method = () => state.methods[values().method] ?? {};

/** The values, with numbers as numbers. An empty number is null. */
export function settings() {
  const typed = (text, type) => (["number", "range"].includes(type) ? (text ? Number(text) : null) : text);
  return Object.fromEntries(fields.map(({ name, type }) => [name, typed(values()[name], type)]));
}

export function offerChoices({ methods, subjects }) {
  form.elements.method.replaceChildren(...Object.keys(methods).map((name) => new Option(name)));
  $("subjects").replaceChildren(...subjects.map((subject) => new Option(subject)));
  update({ methods });
}

form.oninput = ({ target: { name, value } }) => name && update({ settings: { ...state.settings, [name]: value } });
// Its weights may have been installed since the page was opened.
form.elements.method.onchange = attempt(async () => update({ methods: (await api.choices()).methods }));

watch(["settings", "methods"], () => {
  const current = values();
  const { presets = [], advice } = method();
  for (const field of fields) {
    if (field.value !== current[field.name]) field.value = current[field.name];
  }
  for (const option of form.elements.preset.options) option.hidden = option.disabled = !presets.includes(option.value);
  form.querySelector("[name=colour]").hidden = current.background !== "colour";
  $("background").hidden = current.background !== "photo";
  Object.assign($("advice"), { textContent: advice, hidden: !advice });
});
// A message about a setting that is folded away unfolds it.
watch(["error"], () => {
  const panel = form.querySelector("details");
  const labels = [...panel.querySelectorAll("label.narrow")];
  if (labels.some((label) => state.error?.includes(label.textContent.trim()))) panel.open = true;
});
