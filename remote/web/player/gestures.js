/** @import { Point } from "./camera.js" */

/** A press that moves less than this is a click. */
const CLICK_PIXELS_MAX = 4;

/**
 * Where a pointer is, from the top left corner of `target`.
 * @param {Element} target
 * @param {MouseEvent} event
 * @returns {Point}
 */
export function pointIn(target, event) {
  const box = target.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}

/**
 * By how much a turn of the wheel zooms. A pinch on a touchpad arrives as small turns with the Control key.
 * @param {WheelEvent} event
 */
export function wheelFactor(event) {
  const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 33);
  return Math.exp(-Math.sign(pixels) * Math.min(Math.abs(pixels) * (event.ctrlKey ? 0.01 : 0.002), 0.4));
}

/**
 * Tells clicks from drags and pinches, for a mouse, a pen or fingers.
 * @param {HTMLElement} target
 * @param {object} on
 * @param {(event: PointerEvent) => void} [on.press]
 * @param {(at: Point) => void} [on.click]
 * @param {(at: Point, by: Point, start: Point) => void} on.drag
 * @param {(factor: number, at: Point) => void} [on.pinch]
 */
export function listenForGestures(target, on) {
  /** @type {Map<number, Point>} */
  const pointers = new Map();
  let start = { x: 0, y: 0 };
  let dragging = false;
  /** @type {(a: Point, b: Point) => number} */
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

  target.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    target.setPointerCapture(event.pointerId);
    start = pointIn(target, event);
    pointers.set(event.pointerId, start);
    dragging = pointers.size > 1;
    on.press?.(event);
  });
  target.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    const at = pointIn(target, event);
    if (!before || (!dragging && distance(at, start) <= CLICK_PIXELS_MAX)) return;
    dragging = true;
    pointers.set(event.pointerId, at);
    const other = [...pointers.values()].find((point) => point !== at);
    on.drag(at, { x: (at.x - before.x) / pointers.size, y: (at.y - before.y) / pointers.size }, start);
    if (other && distance(before, other) > 0 && distance(at, other) > 0) {
      on.pinch?.(distance(at, other) / distance(before, other), { x: (at.x + other.x) / 2, y: (at.y + other.y) / 2 });
    }
  });
  target.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && !dragging) on.click?.(start);
  });
  target.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
}
