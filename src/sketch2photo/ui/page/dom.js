// Small helpers for the document. Text only ever enters it as text.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Lays `node` over a point [x, y] or a box [x0, y0, x1, y1], in fractions of its parent. */
export function position(node, [x0, y0, x1 = x0, y1 = y0]) {
  node.style.inset = [y0, 1 - x1, 1 - y1, x0].map((share) => `${100 * share}%`).join(" ");
}

const addresses = new WeakMap();
const unused = new FinalizationRegistry((address) => URL.revokeObjectURL(address));

/** An address that lasts as long as the blob does. */
export function addressOf(blob) {
  if (!addresses.has(blob)) {
    addresses.set(blob, URL.createObjectURL(blob));
    unused.register(blob, addresses.get(blob));
  }
  return addresses.get(blob);
}

export function linkTo(file, text = file.name) {
  return element("a", { href: addressOf(file), download: file.name }, text);
}

export async function blobAt(address) {
  return (await fetch(address)).blob();
}
