// The server's calls. A failure is thrown as an Error whose message is fit to show.

import { blobAt } from "./dom.js";

function unreachable(error) {
  throw error.name === "AbortError" ? error : new Error("Cannot reach sketch2photo. Is `sketch2photo ui` running?");
}

async function call(path, request) {
  const response = await fetch(path, request).catch(unreachable);
  if (response.ok) return response;
  if (response.status === 400) throw new Error((await response.json()).error);
  throw new Error("sketch2photo failed. Its terminal says why.");
}

function send(action, { settings, files }, signal) {
  const body = new FormData();
  const objects = settings.objects?.map(({ name, place }) => `${name}@${place}`);
  body.set("settings", JSON.stringify({ ...settings, objects }));
  for (const [role, file] of Object.entries(files)) body.set(role, file);
  return call(`api/${action}`, { method: "PUT", body, signal });
}

export async function choices() {
  return (await call("api/choices")).json();
}

export async function example(name) {
  return new File([await (await call(`examples/${name}`)).blob()], name);
}

/** A file as the models will see it. */
export async function prepare(file, settings) {
  const { url, ...reading } = await (await send("prepare", { settings, files: { sketch: file } })).json();
  return { ...reading, image: await blobAt(url) };
}

/** Yields the events of one run: a "preview", "refine" or "translate". Aborting `signal` stops the server's work. */
export async function* events(action, request, signal) {
  const reader = (await send(action, request, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; !(chunk = await reader.read().catch(unreachable)).done;) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      signal?.throwIfAborted();
      if (event.error) throw new Error(event.error);
      yield event;
    }
  }
}
