// A match's page, as a test sees and handles it.

import assert from "node:assert/strict";

import { until } from "./desk.js";

/** @import { Locator, Page } from "playwright-core" */
/** @import { PlayerElement } from "../../../remote/web/player/element.js" */

export class Watch {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.player = page.locator("tickreel-player");
    this.stage = page.getByRole("img", { name: "The match from above" });
    this.timeline = page.getByRole("slider", { name: "Timeline" });
    this.roster = page.getByRole("region", { name: "Players" });
    this.log = page.getByRole("region", { name: "Log" });
    this.speed = page.getByRole("group", { name: "Speed" });
    this.turn = page.getByRole("group", { name: "Turn rate" });
  }

  /**
   * Goes to a match's page, and waits until all of it has loaded.
   * @param {Page} page
   * @param {string} url
   */
  static async open(page, url) {
    await page.goto(url);
    return new Watch(page).loaded();
  }

  /** Waits until the player shows the result of all that has been done to it. */
  async loaded() {
    await this.#drawn();
    await this.page.locator('tickreel-player[data-state="complete"]').waitFor();
    await this.#drawn();
    return this;
  }

  /** The element's public properties. */
  state() {
    return this.player.evaluate((/** @type {PlayerElement} */ { tick, followed, selection, live, overview }) => {
      return { tick, followed, selection, live, lastTick: overview?.last_tick ?? -1, running: overview?.live };
    });
  }

  async tick() {
    return (await this.state()).tick;
  }

  /** @param {number} tick */
  async playsPast(tick) {
    await until(`playback to pass tick ${tick}`, async () => (await this.tick()) > tick);
  }

  /**
   * Goes to a moment as a viewer would, through the dialog.
   * @param {string} moment
   */
  async goTo(moment) {
    await this.page.keyboard.press("g");
    await this.page.getByLabel("A time in the match, or a tick").fill(moment);
    await this.page.keyboard.press("Enter");
    await this.page.getByRole("dialog").waitFor({ state: "detached" });
    await this.loaded();
  }

  /**
   * Drags the mouse across `target`, between two shares of its width.
   * @param {Locator} target
   * @param {number} from
   * @param {number} to
   */
  async drag(target, from, to) {
    const [start, end] = [await pointOn(target, from), await pointOn(target, to)];
    await this.page.mouse.move(start.x, start.y);
    await this.page.mouse.down();
    await this.page.mouse.move(end.x, end.y, { steps: 4 });
    await this.page.mouse.up();
    await this.#drawn();
  }

  /** The names that the stage writes when it is drawn again, and their widths in pixels. */
  async namesOnMap() {
    const written = await this.stage.evaluateHandle((/** @type {HTMLCanvasElement} */ canvas) => {
      const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
      /** @type {Map<string, number>} */
      const widths = new Map();
      context.fillText = (text, x, y) => {
        // Only names are isolated.
        if (text.startsWith("\u2068")) widths.set(text.slice(1, -1), context.measureText(text).width);
        CanvasRenderingContext2D.prototype.fillText.call(context, text, x, y);
      };
      dispatchEvent(new Event("resize"));
      return widths;
    });
    await this.#drawn();
    return written.evaluate((widths) => [...widths].map(([name, width]) => ({ name, width })));
  }

  /** The stage's pixels. */
  async picture() {
    await this.loaded();
    return this.stage.evaluate((/** @type {HTMLCanvasElement} */ canvas) => canvas.toDataURL());
  }

  /**
   * The box around the pixels of a canvas that have the colour of a CSS variable, in the page's coordinates.
   * @param {Locator} canvas
   * @param {string} variable
   * @param {number} topShare How much of the canvas to search, from its top.
   */
  async findColour(canvas, variable, topShare = 1) {
    await this.#drawn();
    const search = (/** @type {HTMLCanvasElement} */ target, /** @type {[string, number]} */ [name, share]) => {
      const hex = getComputedStyle(target).getPropertyValue(name);
      const wanted = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
      // Reading a copy leaves the player's own canvas as it is.
      const copy = new OffscreenCanvas(target.width, Math.ceil(target.height * share)).getContext("2d");
      copy?.drawImage(target, 0, 0);
      const data = copy?.getImageData(0, 0, target.width, copy.canvas.height).data ?? [];
      const xs = [];
      const ys = [];
      for (let at = 0; at < data.length; at += 4) {
        if (data[at + 3] < 160 || wanted.some((value, part) => Math.abs(data[at + part] - value) > 6)) continue;
        xs.push((at / 4) % target.width);
        ys.push(Math.floor(at / 4 / target.width));
      }
      if (xs.length === 0) return null;
      const { left, top, width } = target.getBoundingClientRect();
      const scale = width / target.width;
      const [first, last] = [Math.min(...xs), Math.max(...xs)].map((x) => left + x * scale);
      return { left: first, right: last, x: (first + last) / 2, y: top + ((ys[0] + ys[ys.length - 1]) / 2) * scale };
    };
    return canvas.evaluate(search, /** @type {[string, number]} */ ([variable, topShare]));
  }

  #drawn() {
    return this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  }
}

/**
 * A point of the page, at these shares of the width and the height of `target`.
 * @param {Locator} target
 * @param {number} across
 */
export async function pointOn(target, across, down = 0.5) {
  await target.scrollIntoViewIfNeeded();
  const box = await target.boundingBox();
  assert.ok(box, `${target} is not shown`);
  return { x: box.x + box.width * across, y: box.y + box.height * down };
}

/**
 * @param {number | undefined} actual
 * @param {number} expected
 * @param {number} tolerance
 */
export function assertNear(actual, expected, tolerance) {
  assert.ok(Math.abs((actual ?? NaN) - expected) <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}
