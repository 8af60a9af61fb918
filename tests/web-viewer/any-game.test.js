// tickreel-view in a page.

import assert from "node:assert/strict";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";

import { newPage } from "../browser/support/browser.js";
import { Desk } from "../browser/support/desk.js";
import { matchLines } from "../browser/support/game.js";
import { VIEWPORT, Viewer, host, launchWithWebGl, until } from "./support.js";

const GOLDEN = join(import.meta.dirname, "../golden/v1");

const desk = await Desk.create();
const site = await host("tickreel-view");
const browser = await launchWithWebGl();

after(async () => {
  await browser.close();
  site.close();
  await desk.close();
});

test("it shows any game from above, with names in any script, and joins dropped parts", async (t) => {
  const page = await newPage(browser, t, { viewport: VIEWPORT });
  await page.goto(site.link({ at: "0:20", paused: "" }));
  const viewer = new Viewer(page);
  await viewer.says(/^No demo$/);

  const players = ["Ада", "أمينة", "李雷", "さくら", "สมชาย", "🎮"];
  await desk.record("eu-1", matchLines({ seconds: 30, rate: 32, players }));
  const [name] = await readdir(join(desk.replays, "matches"));
  await viewer.drop(join(desk.replays, "matches", name));
  assert.equal(await viewer.pausedTick(), 20 * 32);
  await viewer.says(/^Whole · not authenticated$/m);
  const stage = await viewer.stage();
  const picture = () => page.screenshot({ clip: stage });
  const before = await picture();
  await page.keyboard.press("ArrowRight");
  await viewer.says(/^Paused at 0:25/m);
  await until("the players to move", async () => !before.equals(await picture()));
  await viewer.keep("any-game");

  await viewer.drop(join(GOLDEN, "parts.reel"));
  await viewer.says(/^parts\.reel\n.*\nNext part missing/);
  await viewer.drop(join(GOLDEN, "parts.part2.reel"), join(GOLDEN, "parts.reel"));
  await viewer.says(/^parts\.reel\n.*\nWhole/);
  await viewer.drop(join(GOLDEN, "keyed.json"), join(GOLDEN, "keyed.reel"), join(GOLDEN, "server.key.pub"));
  await viewer.says(/^keyed\.reel\n.*\nWhole · matches the evidence and public key$/);
  await viewer.keep("together");
});
