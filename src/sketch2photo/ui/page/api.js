// The server's three calls. A failure is thrown as an Error whose message is fit to show.

async function call(path, request) {
  const response = await fetch(`api/${path}`, request).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("cannot reach sketch2photo; is `sketch2photo ui` running?");
  });
  if (response.ok) return response;
  throw new Error(response.status === 400 ? (await response.json()).error : "sketch2photo failed; its terminal says why");
}

function send(path, file, settings, signal) {
  const query = new URLSearchParams({ name: file.name, settings: JSON.stringify(settings) });
  return call(`${path}?${query}`, { method: "PUT", body: file, signal });
}

export async function choices() {
  return (await call("choices")).json();
}

export async function prepare(file, settings) {
  const response = await send("prepare", file, settings);
  return { image: await createImageBitmap(await response.blob()), notes: JSON.parse(response.headers.get("Sketch-Notes")) };
}

/** Yields the events of one run. Aborting `signal` stops the work on the server. */
export async function* translate(file, settings, signal) {
  const reader = (await send("translate", file, settings, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      if (event.error) throw new Error(event.error);
      yield event;
    }
  }
}
