// Starts the page. Each module ties its own controls to the state.

import * as api from "./api.js";
import { offerExamples } from "./files.js";
import { follow } from "./live.js";
import { complain } from "./messages.js";
import { offerChoices } from "./settings.js";
import { state } from "./state.js";
import { keepWork } from "./storage.js";
import "./pad.js";
import "./photos.js";
import "./pins.js";
import "./result.js";
import "./tools.js";

try {
  const [choices] = await Promise.all([api.choices(), keepWork()]);
  offerChoices(choices);
  offerExamples(choices.examples);
  document.querySelector("main").inert = false;
  if (state.stale) follow(); // the tab was closed before its picture was finished
} catch (error) {
  complain(error);
}
