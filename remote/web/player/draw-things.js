// Players and other things on the stage, with their trails.

import { toPixel } from "./camera.js";
import { drawNames } from "./draw-names.js";
import { clamp } from "./numbers.js";

/** @import { Point, View } from "./camera.js" */
/** @import { Theme } from "./colours.js" */
/** @import { Thing } from "./scene.js" */

/**
 * @typedef {object} Look
 * @property {Theme} theme
 * @property {Thing | undefined} followed
 * @property {number} fullHealth
 * @property {(thing: Thing) => string} colourOf
 */
/** @typedef {Point & {thing: Thing, colour: string, radius: number}} Marker */

const TURN = 2 * Math.PI;
/** With more players than this, markers are smaller. */
const CROWD = 24;
/** Things this far off the stage can still reach into it with a name or a trail. */
const OVERHANG_PIXELS = 200;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Thing[]} things
 * @param {Look} look
 */
export function drawThings(context, view, things, look) {
  const radius = things.length > CROWD || view.width < 500 ? 5 : 7;
  const rank = (/** @type {Thing} */ thing) => (thing === look.followed ? 2 : thing.kind === null ? 1 : 0);
  const markers = things
    .toSorted((a, b) => rank(a) - rank(b) || Number(a.id > b.id) - Number(a.id < b.id))
    .map((thing) => ({ thing, colour: look.colourOf(thing), radius, ...toPixel(view, thing.x, thing.y) }))
    .filter(({ x, y }) => Math.max(-x, -y, x - view.width, y - view.height) < OVERHANG_PIXELS);
  context.lineJoin = "round";
  for (const marker of markers) drawTrail(context, view, marker, marker.thing === look.followed);
  for (const marker of markers) drawMarker(context, marker, look);
  drawNames(context, markers.toReversed(), look, view.width);
}

/**
 * Draws the trail as three lines of falling length on top of each other, so that it fades and narrows with age.
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Marker} marker
 * @param {boolean} followed
 */
function drawTrail(context, view, { thing: { trail }, colour }, followed) {
  context.save();
  context.strokeStyle = colour;
  context.lineCap = "round";
  context.globalAlpha *= followed ? 0.4 : 0.2;
  for (const layer of [1, 2, 3]) {
    const end = Math.ceil(trail.length / 2 / layer) * 2;
    let last = { x: Infinity, y: Infinity };
    context.beginPath();
    for (let at = 0; at < end; at += 2) {
      const point = toPixel(view, trail[at], trail[at + 1]);
      // Most samples are less than a pixel apart, and drawing each would only cost time.
      if (at + 2 < end && Math.abs(point.x - last.x) + Math.abs(point.y - last.y) < 3) continue;
      context.lineTo(point.x, point.y);
      last = point;
    }
    context.lineWidth = 0.75 + layer * 0.75;
    context.stroke();
  }
  context.restore();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Marker} marker
 * @param {Look} look
 */
function drawMarker(context, { thing, x, y, colour, radius }, { theme, followed, fullHealth }) {
  context.save();
  context.translate(x, y);
  context.fillStyle = colour;
  if (thing === followed) drawHalo(context, thing, radius, theme);
  context.beginPath();
  if (thing.kind !== null) {
    shapeOfDiamond(context, radius);
  } else if (thing.health <= 0) {
    shapeOfCross(context, radius);
  } else if (Number.isNaN(thing.yaw)) {
    context.arc(0, 0, radius, 0, TURN);
  } else {
    // A drop, whose tip is where the player faces. The screen's y runs downwards, so the angle changes sign.
    const opening = Math.acos(1 / 1.8);
    context.arc(0, 0, radius, -thing.yaw + opening, -thing.yaw - opening + TURN);
    context.lineTo(Math.cos(thing.yaw) * radius * 1.8, -Math.sin(thing.yaw) * radius * 1.8);
  }
  context.closePath();
  context.strokeStyle = theme.panel;
  context.lineWidth = 3;
  context.stroke();
  context.fill();

  // A bar under everyone who is unhurt would only be clutter.
  if (thing.kind === null && thing.health > 0 && (thing.health < fullHealth || thing === followed)) {
    const width = radius * 3;
    const share = clamp(thing.health / fullHealth, 0, 1);
    context.fillStyle = theme.line;
    context.fillRect(-width / 2, radius * 1.8 + 2, width, 3);
    context.fillStyle = share < 0.3 ? theme.bad : theme.muted;
    context.fillRect(-width / 2, radius * 1.8 + 2, width * share, 3);
  }
  context.restore();
}

/**
 * Rings the followed player, and shows their aim as a beam.
 * @param {CanvasRenderingContext2D} context
 * @param {Thing} thing
 * @param {number} radius
 * @param {Theme} theme
 */
function drawHalo(context, thing, radius, theme) {
  context.save();
  context.beginPath();
  context.arc(0, 0, radius * 1.8 + 1, 0, TURN);
  context.strokeStyle = theme.text;
  context.lineWidth = 1.5;
  context.stroke();
  if (!Number.isNaN(thing.yaw) && !(thing.health <= 0)) {
    context.globalAlpha *= 0.09;
    for (const length of [36, 56, 76]) {
      context.beginPath();
      context.moveTo(0, 0);
      context.arc(0, 0, length, -thing.yaw - 0.3, -thing.yaw + 0.3);
      context.fill();
    }
  }
  context.restore();
}

/**
 * For a ball, a flag or anything else that is no player.
 * @param {CanvasRenderingContext2D} context
 * @param {number} radius
 */
function shapeOfDiamond(context, radius) {
  for (let corner = 0; corner < 4; corner++) {
    context.lineTo(Math.cos((corner * TURN) / 4) * radius, Math.sin((corner * TURN) / 4) * radius);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} radius
 */
function shapeOfCross(context, radius) {
  context.save();
  context.rotate(TURN / 8);
  context.rect(-radius, -1.25, 2 * radius, 2.5);
  context.rect(-1.25, -radius, 2.5, 2 * radius);
  context.restore();
}
