// The ground of the stage: a grid, the map's outline, and a scale.

import { toPixel } from "./camera.js";
import { roundUp } from "./numbers.js";
import { formatNumber } from "./text.js";

/** @import { View } from "./camera.js" */
/** @import { Theme } from "./colours.js" */
/** @import { Outline } from "./source.js" */

const CELL_PIXELS_MIN = 48;
const SOLID_SHARE_MAX = 0.1;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Theme} theme
 * @param {Outline | null} outline
 */
export function drawMap(context, view, theme, outline) {
  context.save();
  if (outline) {
    const [left, bottom, right, top] = outline.bounds;
    const corner = toPixel(view, left, top);
    context.fillStyle = theme.raised;
    context.fillRect(0, 0, view.width, view.height);
    context.beginPath();
    context.rect(corner.x, corner.y, (right - left) * view.scale, (top - bottom) * view.scale);
    context.clip();
  }
  context.fillStyle = theme.panel;
  context.fillRect(0, 0, view.width, view.height);
  drawGrid(context, view, theme);
  context.restore();

  if (outline) drawOutline(context, view, theme, outline);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Theme} theme
 * @param {Outline} outline
 */
function drawOutline(context, view, theme, { bounds, lines }) {
  const all = new Path2D();
  const solids = new Path2D();
  for (const line of lines) {
    const path = new Path2D();
    for (let at = 0; at + 1 < line.length; at += 2) {
      const { x, y } = toPixel(view, line[at], line[at + 1]);
      path.lineTo(x, y);
    }
    all.addPath(path);
    if (isSolid(line, bounds)) solids.addPath(path);
  }
  context.save();
  context.fillStyle = context.strokeStyle = theme.muted;
  context.globalAlpha = 0.12;
  context.fill(solids);
  context.globalAlpha = 0.65;
  context.lineWidth = 1.25;
  context.lineJoin = "round";
  context.stroke(all);
  context.restore();
}

/**
 * Whether a line is a small closed shape, such as a wall. A large one is more likely the edge of the field.
 * @param {number[]} line
 * @param {Outline["bounds"]} bounds
 */
function isSolid(line, [left, bottom, right, top]) {
  if (line[0] !== line.at(-2) || line[1] !== line.at(-1)) return false;
  let twiceArea = 0;
  for (let at = 0; at + 3 < line.length; at += 2) twiceArea += line[at] * line[at + 3] - line[at + 2] * line[at + 1];
  return Math.abs(twiceArea) / 2 < SOLID_SHARE_MAX * (right - left) * (top - bottom);
}

/**
 * Draws a bar as long as one cell of the grid, in the bottom left corner.
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Theme} theme
 */
export function drawScale(context, view, theme) {
  const cell = cellUnits(view);
  const length = Math.round(cell * view.scale);
  const y = Math.round(view.height) - 12;
  context.fillStyle = theme.muted;
  context.fillRect(12, y, length, 1);
  context.fillRect(12, y - 4, 1, 4);
  context.fillRect(11 + length, y - 4, 1, 4);
  context.font = `11px ${theme.font}`;
  context.textAlign = "left";
  context.textBaseline = "alphabetic";
  context.fillText(`${formatNumber(cell)} ${cell === 1 ? "unit" : "units"}`, 12, y - 8);
}

/** @param {View} view */
const cellUnits = (view) => roundUp(CELL_PIXELS_MIN / view.scale);

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Theme} theme
 */
function drawGrid(context, view, theme) {
  const step = cellUnits(view) * view.scale;
  const origin = toPixel(view, 0, 0);
  const sharp = (/** @type {number} */ pixel) => Math.round(pixel * devicePixelRatio) / devicePixelRatio;
  context.fillStyle = theme.line;
  context.globalAlpha = 0.45;
  for (let x = origin.x % step; x < view.width; x += step) context.fillRect(sharp(x), 0, 1, view.height);
  for (let y = origin.y % step; y < view.height; y += step) context.fillRect(0, sharp(y), view.width, 1);
}
