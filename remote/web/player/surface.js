import { element } from "./dom.js";

/** A canvas that fills its box with one pixel for each of the screen's, and is drawn on in CSS pixels. */
export class Surface {
  width = 0;
  height = 0;
  /** Rises whenever the size changes, after which the canvas must be drawn again. */
  version = 0;
  canvas = element("canvas", { "aria-hidden": true });
  #context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));

  /** @param {() => void} onResize */
  constructor(onResize) {
    new ResizeObserver(([{ contentRect }]) => {
      this.width = contentRect.width;
      this.height = contentRect.height;
      this.version++;
      onResize();
    }).observe(this.canvas);
  }

  /** Clears the canvas, and gives its context in the initial state. */
  begin() {
    const width = Math.round(this.width * devicePixelRatio);
    const height = Math.round(this.height * devicePixelRatio);
    if (this.canvas.width !== width) this.canvas.width = width;
    if (this.canvas.height !== height) this.canvas.height = height;
    this.#context.reset();
    this.#context.scale(width / this.width, height / this.height);
    return this.#context;
  }
}
