// The drawing area. Its history is a list of sheets (blank, or an opened file) and the strokes on them.

const LONGEST = 1024;
const BLANK = { sheet: true, width: 4, height: 3 };

export class Pad {
  #history = [BLANK];
  #canvas;
  #context;

  /** `pen()` gives the colour and width of the next stroke. */
  constructor(canvas, pen) {
    this.#canvas = canvas;
    this.#context = canvas.getContext("2d");
    let stroke = null;
    canvas.onpointerdown = (event) => {
      if (event.button !== 0 || stroke) return; // a resting palm must not join the line
      canvas.setPointerCapture(event.pointerId);
      stroke = { ...pen(), pointer: event.pointerId, points: [this.#place(event)] };
      this.#history.push(stroke);
      this.#draw(stroke, 0);
    };
    canvas.onpointermove = (event) => {
      if (event.pointerId !== stroke?.pointer) return;
      this.#draw(stroke, stroke.points.push(this.#place(event)) - 2);
    };
    canvas.onlostpointercapture = (event) => {
      if (event.pointerId === stroke?.pointer) stroke = null;
    };
    this.#redraw();
  }

  /** Show `image`, which is how the models will see `file`. */
  open(file, image) {
    this.#history.push({ sheet: true, width: image.width, height: image.height, file, image });
    this.#redraw();
  }

  clear() {
    if (this.#history.at(-1) !== BLANK) this.#history.push(BLANK);
    this.#redraw();
  }

  undo() {
    if (this.#history.length > 1) this.#history.pop();
    this.#redraw();
  }

  get blank() {
    return this.#history.at(-1) === BLANK;
  }

  /** The opened file, if nothing has been drawn on it. */
  get untouchedFile() {
    return this.#history.at(-1).file;
  }

  async toFile() {
    if (this.untouchedFile) return this.untouchedFile;
    return new File([await new Promise((resolve) => this.#canvas.toBlob(resolve))], "sketch.png");
  }

  #place({ clientX, clientY }) {
    const box = this.#canvas.getBoundingClientRect(), scale = this.#canvas.width / box.width;
    return [(clientX - box.left) * scale, (clientY - box.top) * scale];
  }

  #redraw() {
    const [sheet, ...strokes] = this.#history.slice(this.#history.findLastIndex((entry) => entry.sheet));
    const scale = LONGEST / Math.max(sheet.width, sheet.height);
    const width = Math.round(sheet.width * scale), height = Math.round(sheet.height * scale);
    Object.assign(this.#canvas, { width, height });
    Object.assign(this.#context, { fillStyle: "#fff", lineCap: "round", lineJoin: "round" });
    this.#context.fillRect(0, 0, width, height);
    if (sheet.image) this.#context.drawImage(sheet.image, 0, 0, width, height);
    for (const stroke of strokes) this.#draw(stroke, 0);
  }

  #draw({ colour, width, points }, from) {
    const context = Object.assign(this.#context, { strokeStyle: colour, lineWidth: width });
    const [x, y] = points[from];
    context.beginPath();
    context.moveTo(x + 0.01, y); // a path of no length would leave no dot
    for (const point of points.slice(from)) context.lineTo(...point);
    context.stroke();
  }
}
