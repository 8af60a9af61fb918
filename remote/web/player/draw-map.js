// The ground of the stage: a grid, the map's outline, and a scale.

import { toPixel } from "./camera.js";
import { roundUp } from "./numbers.js";
import { formatNumber } from "./text.js";

/** @import { View } from "./camera.js" */
/** @import { Theme } from "./colours.js" */
/** @import { Outline } from "./source.js" */

const CELL_PIXELS_MIN = 48;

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

  context.beginPath();
  for (const line of outline?.lines ?? []) {
    for (let at = 0; at + 1 < line.length; at += 2) {
      const { x, y } = toPixel(view, line[at], line[at + 1]);
      if (at === 0) context.moveTo(x, y);
      else context.lineTo(x, y);
    }
  }
  context.lineWidth = 1.5;
  context.lineJoin = "round";
  context.strokeStyle = theme.muted;
  context.stroke();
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
