import { clamp } from "./numbers.js";

/** @import { Run } from "./runs.js" */
/** @import { Bounds } from "./source.js" */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {{width: number, height: number}} Size */
/** @typedef {Point & Size & {scale: number}} View The place at the stage's centre, and pixels per game unit. */

const ZOOM_MIN = 0.25;
const ZOOM_MAX = 256;
/** Pixels around the map, so that a player at its edge still has room for a name. */
const PADDING = 24;
const EASE_MS = 600;

/** What the stage looks at: the whole map, until the viewer zooms or pans. */
export class Camera {
  /** At 1 the map just fits. */
  zoom = 1;
  /** @type {Point | null} Where the viewer has panned to. Without it, the camera keeps to the followed player. */
  centre = null;
  /** Whether the frame is still on its way to the bounds that `frame` was last given. */
  isEasing = false;
  /** @type {{from: Bounds, to: Bounds, startMs: number} | null} */
  #move = null;
  /** @type {Bounds | null} */
  #framed = null;

  /**
   * The bounds to fit on the stage now, on the way to `bounds`.
   * @param {Bounds} bounds
   * @param {boolean} eases Whether to glide there if they are new, and not jump.
   * @param {number} nowMs
   */
  frame(bounds, eases, nowMs) {
    if (!this.#move || this.#move.to.some((edge, at) => edge !== bounds[at])) {
      const from = eases ? this.#framed : null;
      this.#move = { from: from ?? bounds, to: bounds, startMs: from ? nowMs : -Infinity };
    }
    const { from, startMs } = this.#move;
    const left = Math.max(0, 1 - (nowMs - startMs) / EASE_MS);
    const share = left * left * (3 - 2 * left);
    this.isEasing = left > 0;
    this.#framed = /** @type {Bounds} */ (bounds.map((edge, at) => edge + (from[at] - edge) * share));
    return this.#framed;
  }

  reset() {
    this.zoom = 1;
    this.centre = null;
  }

  /**
   * @param {Bounds} bounds
   * @param {Size} size
   * @param {Point | undefined} target
   * @returns {View}
   */
  view([left, bottom, right, top], size, target) {
    const fit = Math.min((size.width - 2 * PADDING) / (right - left), (size.height - 2 * PADDING) / (top - bottom));
    const scale = fit * this.zoom;
    if (this.centre) return { ...this.centre, ...size, scale };
    const x = track(target?.x, left, right, (size.width / 2 - PADDING) / scale);
    const y = track(target?.y, bottom, top, (size.height / 2 - PADDING) / scale);
    return { x, y, ...size, scale };
  }

  /**
   * @param {View} view
   * @param {Point} by In pixels, as the picture moves.
   */
  pan(view, by) {
    const from = this.centre ?? view;
    this.centre = { x: from.x - by.x / view.scale, y: from.y + by.y / view.scale };
  }

  /**
   * @param {View} view
   * @param {number} factor
   * @param {Point | null} pivot The pixel that stays in place. Without one, the camera goes on following.
   */
  zoomBy(view, factor, pivot) {
    const zoom = clamp(this.zoom * factor, ZOOM_MIN, ZOOM_MAX);
    const share = 1 - this.zoom / zoom;
    this.zoom = zoom;
    if (pivot) this.pan(view, { x: (view.width / 2 - pivot.x) * share, y: (view.height / 2 - pivot.y) * share });
  }
}

/**
 * The centre on one axis: the target, but no nearer the map's edge than it takes to show that edge. So a map that fits
 * stands still, unless the target leaves it.
 * @param {number | undefined} target
 * @param {number} least
 * @param {number} most
 * @param {number} reach Game units from the centre to the stage's edge.
 */
function track(target, least, most, reach) {
  const middle = (least + most) / 2;
  if (target === undefined) return middle;
  const onMap = most - least <= 2 * reach ? middle : clamp(target, least + reach, most - reach);
  return clamp(onMap, target - reach, target + reach);
}

/**
 * @param {View} view
 * @param {number} x
 * @param {number} y Upwards on the screen.
 * @returns {Point}
 */
export function toPixel(view, x, y) {
  return { x: view.width / 2 + (x - view.x) * view.scale, y: view.height / 2 - (y - view.y) * view.scale };
}

/**
 * @param {Run[]} runs
 * @returns {Bounds | null}
 */
export function boundsOf(runs) {
  /** @type {Bounds} */
  const bounds = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y } of runs) {
    for (let at = 0; at < x.length; at++) {
      bounds[0] = Math.min(bounds[0], x[at]);
      bounds[1] = Math.min(bounds[1], y[at]);
      bounds[2] = Math.max(bounds[2], x[at]);
      bounds[3] = Math.max(bounds[3], y[at]);
    }
  }
  return runs.length > 0 ? bounds : null;
}

/**
 * The least bounds that hold both.
 * @param {Bounds | null} a
 * @param {Bounds | null} b
 * @returns {Bounds | null}
 */
export function joinBounds(a, b) {
  if (!a || !b) return a ?? b;
  return [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[2], b[2]), Math.max(a[3], b[3])];
}

/**
 * Widens bounds to a coarse grid, so that the camera stays put while a running match nudges them.
 * @param {Bounds} bounds
 * @returns {Bounds}
 */
export function steadyBounds([left, bottom, right, top]) {
  const step = 2 ** Math.ceil(Math.log2((Math.max(right - left, top - bottom) || 16) / 32));
  const down = (/** @type {number} */ value) => (Math.ceil(value / step) - 1) * step;
  const up = (/** @type {number} */ value) => (Math.floor(value / step) + 1) * step;
  return [down(left), down(bottom), up(right), up(top)];
}
