// The fill tool.

const TOLERANCE = 48; // levels within which a pixel has the colour that was tapped
const GAP = 3; // px each side of a line: the paint does not leak through a gap of up to twice this

/** Colours the area of `image`, an ImageData, that lies around a point, and returns its box. */
export function fill({ data, width, height }, [x, y], colour) {
  const start = Math.min(Math.floor(y), height - 1) * width + Math.min(Math.floor(x), width - 1);
  const old = data.slice(4 * start, 4 * start + 3);
  const ink = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  const open = new Uint8Array(width * height);
  const lines = [];
  for (let at = 0; at < open.length; at++) {
    const red = data[4 * at] - old[0];
    const green = data[4 * at + 1] - old[1];
    const blue = data[4 * at + 2] - old[2];
    open[at] = Math.max(Math.abs(red), Math.abs(green), Math.abs(blue)) <= TOLERANCE;
    if (!open[at]) lines.push(at);
  }

  closeOtherRooms(open, lines, width, start);
  const area = spread([start], open, width, Infinity);
  const rim = spread(area, new Uint8Array(open.length).fill(1), width, 1).slice(area.length);

  const box = [width, height, 0, 0];
  for (const at of area) {
    const column = at % width;
    const row = (at - column) / width;
    for (let channel = 0; channel < 3; channel++) data[4 * at + channel] = ink[channel];
    box[0] = Math.min(box[0], column);
    box[1] = Math.min(box[1], row);
    box[2] = Math.max(box[2], column + 1);
    box[3] = Math.max(box[3], row + 1);
  }
  // The soft edge of a line is partly the old colour, and would be left as a pale seam.
  for (const at of rim) {
    ink.forEach((level, channel) => (data[4 * at + channel] = Math.min(data[4 * at + channel], level)));
  }
  return box;
}

/** A room is a space that is wider than a gap. The one nearest to `start` stays open, with all its corners. */
function closeOtherRooms(open, lines, width, start) {
  const rooms = open.slice();
  const others = [];
  spread(lines, rooms, width, GAP);
  const own = spread([start], open.slice(), width, GAP).find((at) => rooms[at]);
  if (own !== undefined) spread([own], rooms, width, Infinity);
  rooms.forEach((inRoom, at) => inRoom && others.push(at));
  spread(others, open, width, GAP + 1);
}

/** The `seeds`, and then the `open` pixels within `steps` of them. It closes each pixel that it reaches. */
function spread(seeds, open, width, steps) {
  const reached = seeds.slice();
  const visit = (at) => {
    if (!open[at]) return;
    open[at] = 0;
    reached.push(at);
  };
  for (const at of seeds) open[at] = 0;
  for (let step = 0, next = 0; step < steps && next < reached.length; step++) {
    for (const end = reached.length; next < end; next++) {
      const at = reached[next];
      const column = at % width;
      if (column > 0) visit(at - 1);
      if (column < width - 1) visit(at + 1);
      if (at >= width) visit(at - width);
      if (at + width < open.length) visit(at + width);
    }
  }
  return reached;
}
