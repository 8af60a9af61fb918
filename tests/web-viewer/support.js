// A Bevy viewer in Chromium, a static web server for its folder, and the arena's matches.

import { execFile } from "node:child_process";
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { mkdir, readFile, readdir } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, dirname, extname, join } from "node:path";
import { promisify } from "node:util";

import { launch } from "../browser/support/browser.js";
import { PATIENCE_MS, until as untilWithin } from "../browser/support/desk.js";

/** @import { AddressInfo } from "node:net" */
/** @import { Frame, Page } from "playwright-core" */
/** @import { Desk } from "../browser/support/desk.js" */
/** @typedef {{x: number, y: number, width: number, height: number}} Area */

/** The folder that holds each built viewer's folder. */
export const VIEWERS = process.env.REEL_VIEWERS ?? join(import.meta.dirname, "../../dist");
/** Wide enough for the side panel, and small enough for a processor to draw. */
export const VIEWPORT = { width: 1000, height: 600 };
export const COLOURS = {
  good: [0x4c, 0xd0, 0x8a],
  caution: [0xf2, 0xb8, 0x4b],
  bad: [0xff, 0x6b, 0x6b],
  redTeam: [0xff, 0x62, 0x5f],
};
const TOP_BAR_HEIGHT = 44;
/** How far the timeline's track is above the canvas's lower edge. */
const TIMELINE_RISE = 58;
/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".wasm": "application/wasm" };

/**
 * Waits longer than the desk's tests do, since Bevy compiles its module and its shaders first.
 * @type {typeof untilWithin}
 */
export const until = (what, check) => untilWithin(what, check, 2 * PATIENCE_MS);

/** Starts a Chromium that draws WebGL on the processor. */
export const launchWithWebGl = () => launch(["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]);

/**
 * Serves a viewer's folder on loopback, as any web host would.
 * @param {string} name
 */
export async function host(name) {
  const server = createServer((request, response) => {
    const file = basename(new URL(request.url ?? "", "http://host").pathname) || "index.html";
    const stream = createReadStream(join(VIEWERS, name, file));
    stream.on("error", () => response.writeHead(404).end());
    stream.on("open", () => stream.pipe(response.setHeader("content-type", TYPES[extname(file)] ?? "text/plain")));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}`;
  return {
    origin,
    /** @param {Record<string, string>} parameters */
    link: (parameters = {}) => `${origin}/index.html?${new URLSearchParams(parameters)}`,
    close: () => server.close().closeAllConnections(),
  };
}

/**
 * Has the `arena` command record a match with a ban into a new or empty folder, under a key of its own.
 * @param {Desk} desk
 * @param {string} folder
 * @param {string[]} flags
 */
export async function recordArena(desk, folder, ...flags) {
  await promisify(execFile)(join(dirname(desk.binary), "arena"), ["--out", folder, ...flags]);
  const [name] = await readdir(join(folder, "matches"));
  return { path: `matches/${name}`, file: join(folder, "matches", name), publicKey: join(folder, "server.pub") };
}

export class Viewer {
  /**
   * @param {Page} page
   * @param {Page | Frame} frame The viewer's own document.
   */
  constructor(page, frame = page) {
    this.page = page;
    this.frame = frame;
    this.canvas = frame.locator("canvas");
  }

  /**
   * Waits until the canvas's label for screen readers matches, and gives the match.
   * @param {RegExp} pattern
   */
  async says(pattern) {
    let label = "";
    const read = () => this.frame.evaluate(() => document.querySelector("canvas")?.ariaLabel ?? "");
    return until(`the viewer to say ${pattern}`, async () => pattern.exec((label = await read()))).catch((error) => {
      throw new Error(`${error.message}. It says: ${label}`);
    });
  }

  /** Waits until the viewer is paused, and gives the tick. */
  async pausedTick() {
    return Number((await this.says(/^Paused at .*, tick (\d+)$/m))[1]);
  }

  /** The canvas's place in the page. */
  async box() {
    return until("the canvas", () => this.canvas.boundingBox());
  }

  async topBar() {
    return { ...(await this.box()), height: TOP_BAR_HEIGHT };
  }

  /** The middle of the game's picture, clear of the controls and of the arena's scoreboard. */
  async stage() {
    const { x, y, width, height } = await this.box();
    return { x: x + 20, y: y + height * 0.25, width: width * 0.45, height: height * 0.5 };
  }

  /**
   * The places in a screenshot of this area that have this colour, as offsets of pixels.
   * @param {number[]} colour
   * @param {Area} clip
   */
  async pixelsOf(colour, clip) {
    const png = (await this.page.screenshot({ clip })).toString("base64");
    return this.page.evaluate(
      async ({ png, colour }) => {
        const image = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (byte) => byte.charCodeAt(0))]));
        const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
        context?.drawImage(image, 0, 0);
        const data = context?.getImageData(0, 0, image.width, image.height).data ?? [];
        const places = [];
        for (let at = 0; at < data.length; at += 4) {
          if (colour.every((level, channel) => Math.abs(data[at + channel] - level) < 6)) places.push(at / 4);
        }
        return places;
      },
      { png, colour },
    );
  }

  /**
   * Waits until this area has a patch of this colour, and gives its pixels.
   * @param {keyof typeof COLOURS} name
   * @param {Area} area
   */
  shows(name, area) {
    return until(`the colour "${name}" in the picture`, async () => {
      const pixels = await this.pixelsOf(COLOURS[name], area);
      return pixels.length >= 12 && pixels;
    }).then((pixels) => pixels || []);
  }

  /**
   * Clicks a place in the canvas. A negative coordinate counts from the far edge.
   * @param {number} x
   * @param {number} y
   */
  async click(x, y) {
    const box = await this.box();
    await this.page.mouse.click(box.x + (x < 0 ? box.width + x : x), box.y + (y < 0 ? box.height + y : y));
  }

  /** @param {number} share How far along the timeline, from 0 to 1. */
  async clickTimeline(share) {
    await this.click((await this.box()).width * share, -TIMELINE_RISE);
  }

  /**
   * Drops files on the canvas, as the browser does when they are dragged from a folder.
   * @param {string[]} files
   */
  async drop(...files) {
    const { x, y, width, height } = await this.box();
    const session = await this.page.context().newCDPSession(this.page);
    const drag = { x: x + width / 2, y: y + height / 2, data: { items: [], files, dragOperationsMask: 1 } };
    for (const type of /** @type {const} */ (["dragEnter", "dragOver", "drop"])) {
      await session.send("Input.dispatchDragEvent", { type, ...drag });
    }
    await session.detach();
  }

  /**
   * Pastes by the keyboard. The page needs the permission `clipboard-write`.
   * @param {string} text
   */
  async paste(text) {
    await this.page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await this.page.keyboard.press("Control+V");
  }

  /**
   * Saves a screenshot to look at, if `REEL_SCREENSHOTS` names a folder.
   * @param {string} name
   */
  async keep(name) {
    const folder = process.env.REEL_SCREENSHOTS;
    if (!folder) return;
    await mkdir(folder, { recursive: true });
    await this.page.screenshot({ path: join(folder, `${name}.png`) });
  }
}

/**
 * A file's bytes, with one bit changed in the middle.
 * @param {string} file
 */
export async function withOneBitChanged(file) {
  const bytes = await readFile(file);
  bytes[bytes.length >> 1] ^= 1;
  return bytes;
}
