// A game's own web viewer at the desk, and other sites' pages: what each can read, as a real browser decides it.

import assert from "node:assert/strict";
import { cp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { gzipSync } from "node:zlib";

import { assertAccessible, launch, newPage } from "./support/browser.js";
import { Desk } from "./support/desk.js";
import { matchLines } from "./support/game.js";
import { behindPrefix, listen } from "./support/servers.js";
import { Watch } from "./support/watch.js";

/** @import { Frame, Page } from "playwright-core" */

const FIRST_TICK = 5000;
const EMPTY_MODULE = Buffer.from("\0asm\x01\0\0\0", "latin1");
const BLOCKED = /CORS policy|ERR_FAILED|status of 40[134]|Unsafe attempt|frame-ancestors|ERR_BLOCKED/;

const [desk, browser] = await Promise.all([Desk.create(), launch()]);
after(() => Promise.all([desk.close(), browser.close()]));

const viewer = join(desk.folder, "viewer");
let path = "";
let otherPath = "";
before(async () => {
  await cp(join(import.meta.dirname, "support/viewer"), viewer, { recursive: true });
  // Only the compressed copy is a module, so the viewer starts only if it gets that one.
  await writeFile(join(viewer, "game.wasm"), "");
  await writeFile(join(viewer, "game.wasm.gz"), gzipSync(EMPTY_MODULE));
  path = await desk.record("north", matchLines({ seconds: 30, firstTick: FIRST_TICK }));
  otherPath = await desk.record("south", matchLines({ seconds: 2 }));
  await desk.serve("--desk", desk.state, "--web-viewer", viewer);
});

/**
 * Waits for the stand-in viewer in the page's frame, and gives that frame and what the viewer got.
 * @param {Page} page
 */
async function framed(page) {
  const facts = JSON.parse(await page.frameLocator("#viewer").locator("output:not(:empty)").innerText());
  return { frame: page.mainFrame().childFrames()[0], facts };
}

/**
 * The status that a script in `where` gets for a URL, or "blocked" if the browser keeps the answer from it.
 * @param {Page | Frame} where
 * @param {string} url
 * @param {RequestInit} options
 */
function statusFrom(where, url, options = {}) {
  const ask = (/** @type {{url: string, options: RequestInit}} */ { url, options }) =>
    fetch(url, options).then(
      (answer) => answer.status,
      () => "blocked",
    );
  return where.evaluate(ask, { url, options });
}

test("behind a prefix, the viewer opens at the player's moment, and the address follows the viewer", async (t) => {
  const site = await behindPrefix(t, desk, "eu/");
  const page = await newPage(browser, t, { viewport: { width: 360, height: 720 } });
  const watch = await Watch.open(page, `${site}watch/${path}?tick=${FIRST_TICK + 100}`);
  await assertAccessible(page);
  await watch.player.press("Space");
  await watch.playsPast(110);
  await page.getByRole("link", { name: "Open in the game's viewer" }).click();
  const { frame, facts } = await framed(page);
  const tick = new URL(page.url()).searchParams.get("tick");
  assert.ok(Number(tick) > FIRST_TICK + 110, page.url());
  assert.deepEqual(facts, { bytes: 10, access: "public", tick });
  await assertAccessible(page);

  const back = page.getByRole("link", { name: "Back to the match's page" });
  const post = (/** @type {unknown[]} */ ticks) =>
    frame.evaluate(
      (ticks) => ticks.forEach((tick) => parent.postMessage({ type: "tickreel-moment", tick }, "*")),
      ticks,
    );
  await post([null]);
  await page.waitForURL(`${site}view/${path}`);
  await post(["5300", "1&player=x", "18446744073709551616", 7, undefined]);
  await page.waitForURL(`${site}view/${path}?tick=5300`);
  // Only the frame is listened to.
  await page.evaluate(() => {
    postMessage({ type: "tickreel-moment", tick: "1" }, "*");
    return new Promise((heard) => addEventListener("message", () => heard(null)));
  });
  await back.click();
  assert.equal(await (await new Watch(page).loaded()).tick(), 300);
});

test("in a moderator's browser the viewer reaches nothing but its recording, in its frame or by itself", async (t) => {
  const page = await newPage(browser, t, { expected: BLOCKED });
  await desk.signIn(page);
  const formToken = await page.locator("[name=form_token]").first().inputValue();
  await page.goto(`${desk.url}staff/watch/${path}`);
  await page.getByRole("link", { name: "Open the public's copy in the game's viewer" }).click();
  await page.getByText("This is the public's copy").waitFor();
  const { frame, facts } = await framed(page);
  assert.equal(facts.access, "public");
  await assertAccessible(page);
  const demo = new URL(frame.url()).searchParams.get("demo") ?? "";
  await assert.rejects(frame.evaluate(() => parent.document.title));
  await assert.rejects(frame.evaluate(() => parent.location.replace("about:blank")));

  const alone = await page.context().newPage();
  await alone.goto(frame.url());
  await alone.locator("output:not(:empty)").waitFor();
  for (const where of [frame, alone]) {
    assert.equal(await where.evaluate(() => origin), "null");
    await assert.rejects(where.evaluate(() => document.cookie));
    await assert.rejects(where.evaluate(() => localStorage.length));
    for (const target of ["staff/", "staff/demos", `staff/demos/${path}`, "demos", `demos/${otherPath}`, ""]) {
      for (const credentials of /** @type {const} */ (["include", "omit"])) {
        assert.equal(await statusFrom(where, desk.url + target, { credentials }), "blocked", target);
      }
    }
    assert.equal(await statusFrom(where, demo, { headers: { "If-Range": '"any"' } }), 200);
    assert.equal(await statusFrom(where, demo.replace(path, otherPath)), 404);
    assert.equal(await statusFrom(where, demo.replace(".reel", ".part2.reel")), 404);
    // Even with the form's token, which it cannot read.
    const body = `form_token=${formToken}`;
    const headers = { "Content-Type": "application/x-www-form-urlencoded" };
    const signOut = /** @type {const} */ ({ method: "POST", mode: "no-cors", credentials: "include", headers, body });
    await statusFrom(where, `${desk.url}staff/sign-out`, signOut);
  }
  await page.goto(`${desk.url}staff/`);
  await page.getByRole("button", { name: "Sign out" }).waitFor();
});

test("an allowed site reads what is public, without credentials, and another site reads nothing", async (t) => {
  /** @type {import("node:http").RequestListener} */
  const blank = (_, answer) => answer.writeHead(200, { "content-type": "text/html" }).end();
  const [allowed, other] = [await listen(t, blank), await listen(t, blank)];
  await desk.stop();
  await desk.serve("--desk", desk.state, "--allow-origin", allowed);
  const page = await newPage(browser, t, { expected: BLOCKED });
  await desk.signIn(page);
  const demo = `${desk.url}demos/${path}`;

  await page.goto(allowed);
  const headers = await page.evaluate(async (demo) => {
    const answer = await fetch(demo, { headers: { Range: "bytes=-10" } });
    return [...answer.headers.keys()];
  }, demo);
  for (const name of ["content-range", "etag", "date", "tickreel-id", "tickreel-state"]) {
    assert.ok(headers.includes(name), name);
  }
  assert.equal(await statusFrom(page, `${desk.url}demos`), 200);
  assert.equal(await statusFrom(page, `${desk.url}demos/none.reel`), 404);
  assert.equal(await statusFrom(page, demo, { credentials: "include" }), "blocked");
  assert.equal(await statusFrom(page, demo, { headers: { Authorization: "Bearer any" } }), "blocked");
  // Another port of the same host does get the cookie sent.
  assert.equal(await statusFrom(page, `${desk.url}staff/demos`, { credentials: "include" }), "blocked");

  await page.goto(other);
  assert.equal(await statusFrom(page, demo), "blocked");
});
