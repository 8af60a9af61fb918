// The arena's viewer in a page of its own, and in the desk's sandbox.

import assert from "node:assert/strict";
import { appendFile, copyFile, readFile, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { newPage } from "../browser/support/browser.js";
import { Desk } from "../browser/support/desk.js";
import {
  COLOURS,
  VIEWERS,
  VIEWPORT,
  Viewer,
  host,
  launchWithWebGl,
  recordArena,
  withOneBitChanged,
  until,
} from "./support.js";

/** @import { TestContext } from "node:test" */

const HZ = 64;
const SECONDS = 240;
/** The badge of the public's copy, which lacks the staff's channels. */
const UNVOUCHED = /^Redacted · not authenticated$/m;

const desk = await Desk.create();
const site = await host("arena-viewer");
const browser = await launchWithWebGl();
const match = await recordArena(desk, desk.replays, "--bots", "8", "--seconds", String(SECONDS));
/** @param {string} path */
const urlOf = (path) => `${desk.url}demos/${path}`;

before(() => desk.serve("--allow-origin", site.origin, "--web-viewer", join(VIEWERS, "arena-viewer")));
after(async () => {
  await browser.close();
  site.close();
  await desk.close();
});

/**
 * @param {TestContext} t
 * @param {Record<string, string>} parameters
 * @param {RegExp} [expected] Errors that the console may have.
 */
async function open(t, parameters, expected) {
  const permissions = ["clipboard-read", "clipboard-write"];
  const page = await newPage(browser, t, { viewport: VIEWPORT, permissions, expected });
  await page.goto(site.link(parameters));
  return new Viewer(page);
}

/**
 * Waits until the page's address has this tick.
 * @param {Viewer} viewer
 * @param {number | null} tick
 */
function linksTo({ page }, tick) {
  const found = () => new URL(page.url()).searchParams.get("tick");
  return until(`the link to have the tick ${tick}`, () => found() === (tick === null ? null : String(tick)));
}

/**
 * Waits until the red team stands in the same places in two screenshots, and gives those places.
 * @param {Viewer} viewer
 */
async function stillPicture(viewer) {
  let last = "";
  return until("the picture to stand still", async () => {
    const [before, now] = [last, String(await viewer.shows("redTeam", await viewer.stage()))];
    last = now;
    return before === now && now;
  });
}

test("a link opens at its tick, and a click on the timeline changes the picture and the link", async (t) => {
  const viewer = await open(t, { demo: urlOf(match.path), tick: "1000", utm_source: "chat" });
  let fetched = 0;
  viewer.page.on("response", (response) => {
    if (response.url().includes(".reel") && response.request().method() === "GET") {
      fetched += response.url().startsWith(desk.url) ? Number(response.headers()["content-length"] ?? 0) : 0;
    }
  });
  assert.equal(await viewer.pausedTick(), 1000);
  await viewer.says(/^Not checked · click to check$/m);
  assert.deepEqual(await viewer.box(), { x: 0, y: 0, ...VIEWPORT });
  const first = await stillPicture(viewer);
  await viewer.keep("link");
  const { size } = await stat(match.file);
  assert.ok(fetched > 0 && fetched < size / 2, `${fetched} of ${size} bytes were fetched`);

  await viewer.clickTimeline(0.75);
  await viewer.says(/, tick (?!1000$)/m);
  const tick = await viewer.pausedTick();
  assert.ok(Math.abs(tick / (SECONDS * HZ) - 0.75) < 0.02, `the click led to tick ${tick}`);
  await linksTo(viewer, tick);
  assert.equal(new URL(viewer.page.url()).searchParams.get("demo"), urlOf(match.path));
  await until("another picture", async () => (await stillPicture(viewer)) !== first);
  await viewer.keep("seek");

  for (const key of ["g", ..."1000", "Enter"]) await viewer.page.keyboard.press(key);
  await linksTo(viewer, 1000);
  await until("the first picture again", async () => (await stillPicture(viewer)) === first);

  await t.test("the browser keeps its shortcuts, and the viewer takes its own keys", async () => {
    const isCancelled = (/** @type {{key: string, ctrlKey?: boolean, altKey?: boolean}} */ init) =>
      viewer.canvas.evaluate(
        (canvas, init) => !canvas.dispatchEvent(new KeyboardEvent("keydown", { ...init, cancelable: true })),
        init,
      );
    const browsers = [{ key: "F5" }, { key: "Tab" }, { key: "l", ctrlKey: true }, { key: "ArrowLeft", altKey: true }];
    for (const init of browsers) assert.equal(await isCancelled(init), false, init.key);
    assert.equal(await isCancelled({ key: "ArrowUp" }), true);
  });

  await t.test("the badge downloads the demo when asked, and checks a pasted hash", async () => {
    await viewer.page.keyboard.press("i");
    await viewer.says(UNVOUCHED);
    await viewer.page.keyboard.press("c");
    const copied = () => viewer.page.evaluate(() => navigator.clipboard.readText());
    const hash = await until("the hash to be copied", copied);
    assert.ok((await desk.run("info", match.file)).includes(hash));
    await viewer.paste(hash);
    await viewer.says(/^Genuine, redacted/m);
    await viewer.shows("caution", await viewer.topBar());
    await viewer.keep("badge");
  });

  await t.test("the canvas follows the window's size", async () => {
    await viewer.page.keyboard.press("Escape");
    await viewer.page.setViewportSize({ width: 390, height: 700 });
    await until("a narrow canvas", async () => (await viewer.canvas.getAttribute("width")) === "390");
    await viewer.shows("caution", await viewer.topBar());
    await viewer.keep("phone");
  });
});

test("dropped and chosen files play and are checked, and a forged demo is red", async (t) => {
  const viewer = await open(t, {});
  await viewer.says(/^No demo$/);
  const inFolder = (/** @type {string} */ name) => join(desk.folder, name);

  const name = "決勝 финал النهائي ชิง 🎮.reel";
  await copyFile(match.file, inFolder(name));
  await viewer.drop(inFolder(name));
  await viewer.says(new RegExp(`^${name}\nPlaying\nWhole · not authenticated$`));
  await viewer.shows("redTeam", await viewer.stage());
  await viewer.drop(match.publicKey);
  await viewer.says(/^Whole · matches the public key$/m);
  await viewer.shows("good", await viewer.topBar());
  await viewer.keep("dropped");

  const forged = await recordArena(desk, inFolder("forger"), "--bots", "8", "--seconds", "60");
  await viewer.drop(forged.file);
  await viewer.says(/^Does not match the public key$/m);
  await viewer.shows("bad", await viewer.topBar());
  assert.deepEqual(await viewer.pixelsOf(COLOURS.good, await viewer.topBar()), []);
  await viewer.keep("forged");

  await writeFile(inFolder("edited.reel"), await withOneBitChanged(match.file));
  await viewer.drop(inFolder("edited.reel"));
  await viewer.says(/^Damaged at \d/m);

  const cases = await desk.run("case", "list", "--dir", desk.replays);
  await desk.run("case", "export", /^ban-\S+/m.exec(cases)?.[0] ?? "", "--dir", desk.replays, "-o", "case.zip");
  const chooser = viewer.page.waitForEvent("filechooser");
  await viewer.click(-110, 22);
  await (await chooser).setFiles(inFolder("case.zip"));
  await viewer.says(/^case\.zip\n.*\nGenuine/);
  await viewer.keep("export");

  await writeFile(inFolder("notes.txt"), "no demo");
  await viewer.drop(inFolder("notes.txt"));
  await viewer.says(/^Cannot open notes\.txt$/m);
  await viewer.keep("no-demo");
});

test("a bad link is explained, and cannot say what to trust", async (t) => {
  const key = (await readFile(match.publicKey, "utf8")).trim();
  const viewer = await open(t, { demo: urlOf(match.path), tick: "99999999", speed: "fast", "public-key": key });
  await viewer.says(/"speed" is ignored: give a number.*\n.*"public-key" is ignored.*\n.*does not have the moment/);
  assert.equal(await viewer.pausedTick(), SECONDS * HZ - 1);
  await viewer.page.keyboard.press("i");
  await viewer.says(UNVOUCHED);
  await viewer.keep("bad-link");

  // The link must not go on naming a demo that is no longer the one shown.
  await viewer.drop(match.file);
  await until("the link to lose its demo", () => !new URL(viewer.page.url()).searchParams.has("demo"));
});

test("a link to a missing demo says so", async (t) => {
  const viewer = await open(t, { demo: "gone.reel" }, /404.*gone\.reel/);
  await viewer.says(/^Cannot open gone\.reel\n.*404/m);
  await viewer.keep("missing");
});

test("a running match plays live, and is checked when it ends", async (t) => {
  const bytes = await readFile(match.file);
  const file = join(desk.replays, "matches/running.reel");
  let written = bytes.length >> 2;
  await writeFile(file, bytes.subarray(0, written));
  const growTo = (/** @type {number} */ end) => appendFile(file, bytes.subarray(written, (written = end)));
  // To the server, a file that nothing has written to for some seconds is a crashed match.
  const heartbeat = setInterval(() => void utimes(file, new Date(), new Date()), 500);
  t.after(async () => {
    clearInterval(heartbeat);
    await rm(file);
  });

  const viewer = await open(t, { demo: urlOf("matches/running.reel") });
  await viewer.says(/^Playing live\nLive · checked when it ends$/m);
  await viewer.shows("redTeam", await viewer.stage());
  await viewer.keep("live");
  await viewer.page.keyboard.press("k");
  const early = await viewer.pausedTick();
  assert.ok(early > (SECONDS * HZ) / 6, `it started at tick ${early}`);
  await linksTo(viewer, early);

  await growTo(bytes.length >> 1);
  await until("the newest tick to move on", async () => {
    await viewer.page.keyboard.press("v");
    await viewer.says(/^Playing/m);
    await viewer.page.keyboard.press("k");
    return (await viewer.pausedTick()) > early + 30 * HZ;
  });
  await viewer.page.keyboard.press("v");
  await linksTo(viewer, null);

  await growTo(bytes.length);
  await viewer.says(/^Not checked · click to check$/m);
  await viewer.page.keyboard.press("i");
  await viewer.says(UNVOUCHED);
});

test("the desk offers the viewer in a sandbox, and its address follows the moment", async (t) => {
  const page = await newPage(browser, t, {
    viewport: { width: 1100, height: 760 },
    expected: /Clipboard API has been blocked/,
  });
  await page.goto(`${desk.url}watch/${match.path}?tick=2000`);
  await page.getByRole("link", { name: "Open in the game's viewer" }).click();
  const frame = await until("the frame", () => page.frames().find((frame) => frame.url().includes("/viewers/")));
  const viewer = new Viewer(page, frame);
  await viewer.pausedTick();
  assert.equal(await frame.evaluate(() => window.origin), "null");
  await linksTo(viewer, await viewer.pausedTick());
  await viewer.shows("redTeam", await viewer.stage());

  await viewer.clickTimeline(0.5);
  await viewer.says(/^Paused at (1:5|2:0)/m);
  await linksTo(viewer, await viewer.pausedTick());
  await page.keyboard.press("i");
  await viewer.says(UNVOUCHED);
  // The sandbox has no clipboard, which must not stop the viewer.
  await page.keyboard.press("c");
  await page.keyboard.press("Home");
  await linksTo(viewer, 0);
  await viewer.keep("desk");
});

test("the page says why the viewer cannot start", async (t) => {
  const page = await newPage(browser, t, { viewport: VIEWPORT, expected: /503|WebAssembly/ });
  await page.route(/\.wasm$/, (route) => route.fulfill({ status: 503 }));
  await page.goto(site.link());
  await page.getByText("The server answered 503 for viewer_bg.wasm.").waitFor();
  await new Viewer(page).keep("not-loaded");

  await page.addInitScript(() => (HTMLCanvasElement.prototype.getContext = () => null));
  await page.reload();
  await page.getByRole("heading", { name: "This viewer needs WebGL 2" }).waitFor();
});
