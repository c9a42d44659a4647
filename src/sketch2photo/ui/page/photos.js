// The reference and the background photo. Each is { id, file, small }: live previews send only the small copy.

import * as api from "./api.js";
import { $, addressOf } from "./dom.js";
import { copied, inTurn, onFile } from "./files.js";
import { png } from "./raster.js";
import { state, update, watch } from "./state.js";

const SMALL_SIDE = 448;

async function read(chosen) {
  const file = await copied(chosen);
  const { image } = await api.prepare(file, { raw: true });
  return { id: Date.now(), file, small: new File([png(await createImageBitmap(image), SMALL_SIDE)], file.name) };
}

for (const role of ["reference", "background"]) {
  const holder = $(role);
  const [input, image, remove] = ["input", "img", "button"].map((tag) => holder.querySelector(tag));
  onFile(input, holder, (file) => file && inTurn(async () => update({ [role]: await read(file) })));
  remove.onclick = () => update({ [role]: null });
  watch([role], () => {
    holder.classList.toggle("filled", Boolean(state[role]));
    if (state[role]) Object.assign(image, { src: addressOf(state[role].small), title: state[role].file.name });
  });
}
