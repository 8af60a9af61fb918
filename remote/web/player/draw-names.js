import { isolated, shortened, shownName } from "./text.js";

/** @import { Look, Marker } from "./draw-things.js" */
/** @typedef {{x: number, y: number, width: number, height: number}} Box `x` and `y` are its centre. */

const NAME_LENGTH_MAX = 20;
/** Some letters are several times as wide as others, so a name is also held to this share of the stage's width. */
const NAME_SHARE_MAX = 0.25;
const NAME_PIXELS_MAX = 140;
const NAME_HEIGHT = 12;

/**
 * Writes each name above its marker, or beside it if that would cover another name or marker. A name with no room is
 * left out, unless it is the followed player's.
 * @param {CanvasRenderingContext2D} context
 * @param {Marker[]} markers The most important first.
 * @param {Look} look
 * @param {number} stageWidth
 */
export function drawNames(context, markers, { theme, followed }, stageWidth) {
  const widthMax = Math.min(stageWidth * NAME_SHARE_MAX, NAME_PIXELS_MAX);
  /** @type {Box[]} */
  const taken = markers.map(({ x, y, radius }) => ({ x, y, width: radius * 1.5, height: radius * 1.5 }));
  const isFree = (/** @type {Box} */ box) => !taken.some((other) => overlap(box, other));
  context.textAlign = "center";
  context.textBaseline = "middle";
  context.strokeStyle = theme.panel;
  context.lineWidth = 3;
  for (const { thing, x, y, radius } of markers) {
    context.font = `${thing === followed ? "700 12px" : "500 11px"} ${theme.font}`;
    const { text, width } = fitted(context, thing.kind ?? shownName(thing.name, thing.id), widthMax);
    const size = { width: width + 4, height: NAME_HEIGHT };
    const clearance = radius * (thing.kind === null ? 1.8 : 1) + 2;
    const above = { ...size, x, y: y - clearance - NAME_HEIGHT / 2 };
    const beside = [1, -1].map((side) => ({ ...size, x: x + side * (clearance + size.width / 2), y }));
    const box = thing === followed ? above : [above, ...beside].find(isFree);
    if (!box) continue;
    taken.push(box);
    context.fillStyle = thing.kind === null && !(thing.health <= 0) ? theme.text : theme.muted;
    context.strokeText(text, box.x, box.y);
    context.fillText(text, box.x, box.y);
  }
}

/**
 * As much of a name as fits in `widthMax` pixels, and its width.
 * @param {CanvasRenderingContext2D} context
 * @param {string} name
 * @param {number} widthMax
 */
function fitted(context, name, widthMax) {
  for (let length = NAME_LENGTH_MAX; ; length--) {
    const text = isolated(shortened(name, length));
    const { width } = context.measureText(text);
    if (width <= widthMax || length === 1) return { text, width };
  }
}

/** @type {(a: Box, b: Box) => boolean} */
const overlap = (a, b) => 2 * Math.abs(a.x - b.x) < a.width + b.width && 2 * Math.abs(a.y - b.y) < a.height + b.height;
