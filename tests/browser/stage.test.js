// What the stage draws, pixel by pixel.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { hold, launch, newPage } from "./support/browser.js";
import { Desk } from "./support/desk.js";
import { matchLines } from "./support/game.js";
import { rocketLeagueLines } from "./support/rocket-league.js";
import { assertNear, pointOn, Watch } from "./support/watch.js";

const BLUE = "--team-0";
const ORANGE = "--team-1";
const { REEL_TRACES } = process.env;

const [desk, browser] = await Promise.all([Desk.create(), launch()]);
after(() => Promise.all([desk.close(), browser.close()]));

/** Two players who stand still: one in the middle of the map, and one as far north of it as east. */
function* statues() {
  yield {
    type: "header",
    tick_rate: 10,
    players: [
      { id: "mid", name: "Mid" },
      { id: "ne", name: "Northeast" },
    ],
  };
  yield { type: "outline", bounds: [-100, -100, 100, 100] };
  const players = [
    { id: "mid", x: 0, y: 0, team: "blue" },
    { id: "ne", x: 40, y: 40, team: "orange" },
  ];
  for (let tick = 0; tick < 600; tick++) yield { type: "positions", tick, players };
}

const paths = { statues: "", game: "", real: "" };
before(async () => {
  paths.statues = await desk.record("statues", statues());
  paths.game = await desk.record("game", matchLines({ seconds: 120, outline: false }));
  if (REEL_TRACES) paths.real = await desk.record("real", rocketLeagueLines(REEL_TRACES));
  await desk.serve();
});

/**
 * Plays from `start` to a few places, and compares each picture with that of a link, and of a seek from far away.
 * @param {import("node:test").TestContext} t
 * @param {string} path
 * @param {number} start
 * @param {number[]} stops
 */
async function assertSeekEqualsPlaying(t, path, start, stops) {
  const played = await Watch.open(await newPage(browser, t), `${desk.url}watch/${path}?tick=${start}`);
  const page = await newPage(browser, t);
  const seen = new Set();
  for (const key of ["n", "+", "+", ">", ">"]) await played.page.keyboard.press(key);
  for (const stop of stops) {
    await played.page.keyboard.press("Space");
    await played.playsPast(stop);
    await played.page.keyboard.press("Space");
    const picture = await played.picture();
    const { tick, followed } = await played.state();
    seen.add(picture);

    const sought = await Watch.open(page, `${desk.url}watch/${path}?tick=${tick}&player=${followed}`);
    for (const key of ["+", "+"]) await page.keyboard.press(key);
    assert.ok((await sought.picture()) === picture, `a link to tick ${tick} shows another picture`);
    await sought.goTo("1:55");
    seen.add(await sought.picture());
    await sought.goTo(String(tick));
    assert.ok((await sought.picture()) === picture, `a seek back to tick ${tick} shows another picture`);
  }
  assert.equal(seen.size, stops.length + 1, "different moments should look different");
}

test("the picture after a seek equals that of playing there", (t) =>
  assertSeekEqualsPlaying(t, paths.game, 0, [120, 500]));

test(
  "so it does in a real match of Rocket League",
  { skip: !REEL_TRACES && "set REEL_TRACES to a folder of match traces" },
  (t) => assertSeekEqualsPlaying(t, paths.real, 900, [1075, 1400]),
);

test("north is up, a click follows, and the mouse pans and zooms", async (t) => {
  const watch = await Watch.open(await newPage(browser, t), `${desk.url}watch/${paths.statues}`);
  const { mouse } = watch.page;
  const find = async (/** @type {string} */ colour) =>
    (await watch.findColour(watch.stage, colour)) ?? assert.fail(colour);
  const [centre, mid, northeast] = [await pointOn(watch.stage, 0.5), await find(BLUE), await find(ORANGE)];
  assertNear(Math.hypot(mid.x - centre.x, mid.y - centre.y), 0, 2);
  const apart = northeast.x - mid.x;
  assert.ok(apart > 40);
  assertNear(mid.y - northeast.y, apart, 2);

  await mouse.move(mid.x, mid.y);
  await mouse.wheel(0, -150);
  await watch.loaded();
  assertNear((await find(BLUE)).x, mid.x, 2);
  assert.ok((await find(ORANGE)).x - mid.x > apart * 1.2);
  await watch.drag(watch.stage, 0.3, 0.2);
  assertNear((await find(BLUE)).x, mid.x - (centre.x - (await pointOn(watch.stage, 0.4)).x), 2);
  assert.equal((await watch.state()).followed, null);

  const { x, y } = await find(ORANGE);
  await mouse.click(x + 5, y);
  assert.equal((await watch.state()).followed, "ne");
  for (let presses = 0; presses < 6; presses++) await watch.page.keyboard.press("+");
  const followed = await find(ORANGE);
  assertNear(Math.hypot(followed.x - centre.x, followed.y - centre.y), 0, 2);
  await watch.page.getByRole("button", { name: "Show the whole map" }).click();
  assert.deepEqual(await find(BLUE), mid);
});

test("two fingers zoom", async (t) => {
  const page = await newPage(browser, t, { hasTouch: true });
  const watch = await Watch.open(page, `${desk.url}watch/${paths.statues}`);
  const { x, y } = await pointOn(watch.stage, 0.5);
  const distance = async () => ((await watch.findColour(watch.stage, ORANGE))?.x ?? NaN) - x;
  const before = await distance();
  const touch = await page.context().newCDPSession(page);
  const fingers = (/** @type {number} */ apart) => [-1, 1].map((id) => ({ x: x + id * apart, y, id: id + 1 }));
  await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: fingers(60) });
  for (const apart of [80, 100, 120]) {
    await touch.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: fingers(apart) });
  }
  await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  assertNear(await distance(), before * 2, 5);
});

test("while a moment loads, the stage says so and shows nobody", async (t) => {
  const watch = await Watch.open(await newPage(browser, t), `${desk.url}watch/${paths.statues}`);
  const release = await hold(watch.page, /stretch=/);
  await watch.timeline.press("End");
  await watch.page.getByRole("status").getByText("Loading…").waitFor();
  assert.equal(await watch.findColour(watch.stage, BLUE), null);
  release();
  await watch.loaded();
  assert.ok(await watch.findColour(watch.stage, BLUE));
});
