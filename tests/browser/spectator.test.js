// A spectator's visit to finished matches.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { assertAccessible, launch, newPage, tabTo } from "./support/browser.js";
import { Desk, until } from "./support/desk.js";
import { matchLines, RUN_SPEED } from "./support/game.js";
import { assertNear, pointOn, Watch } from "./support/watch.js";

const RATE = 32;
const LAST_TICK = 90 * RATE - 1;
const FIRST_TICK = 5000;

const [desk, browser] = await Promise.all([Desk.create(), launch()]);
after(() => Promise.all([desk.close(), browser.close()]));

let url = "";
before(async () => {
  const extra = {
    30: [{ type: "mark", kind: "capture", label: "red takes the flag" }],
    45: [{ type: "chat", id: "p0", text: "That was très suspicious" }],
    60: [{ type: "mark", kind: "capture", label: "blue takes the flag" }],
    61: [{ type: "chat", id: "p1", text: "a word for staff", audience: "staff" }],
  };
  const cheats = { speedHack: { player: 3, from: 40, to: 44 }, aimSnap: { player: 4, at: 70 } };
  const [path] = await Promise.all([
    desk.record("north", matchLines({ seconds: 90, firstTick: FIRST_TICK, extra, ...cheats })),
    desk.record("south", matchLines({ seconds: 5, map: "dm_quarry", players: ["Yara", "Zeno"] })),
  ]);
  await desk.serve();
  url = `${desk.url}watch/${path}`;
});

test("a spectator searches, opens a match, scrubs, follows a player and shares the moment", async (t) => {
  const page = await newPage(browser, t, { permissions: ["clipboard-read", "clipboard-write"] });
  await until("both matches to be listed", async () => {
    await page.goto(desk.url);
    return (await page.getByRole("link", { name: /ctf_foundry|dm_quarry/ }).count()) >= 2;
  });
  await assertAccessible(page);
  await page.getByLabel("Player").fill("celine");
  await page.keyboard.press("Enter");
  await page.waitForURL(/celine/);
  assert.equal(await page.getByRole("link", { name: /dm_quarry/ }).count(), 0);
  await assertAccessible(page);
  await page
    .getByRole("link", { name: /ctf_foundry/ })
    .first()
    .click();
  await page.waitForURL(/watch/);
  const watch = await new Watch(page).loaded();

  await watch.drag(watch.timeline, 0.1, 0.5);
  const tick = await watch.tick();
  assertNear(tick, LAST_TICK / 2, 5);
  await watch.roster.getByRole("button", { name: /^Dmitri/ }).click();
  await page.getByRole("button", { name: "Copy link" }).click();
  await page.getByText("Link copied").waitFor();
  const link = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(link, `${url}?tick=${FIRST_TICK + tick}&player=p3`);
  await page.waitForURL(link);
  await assertAccessible(page);

  const friend = await Watch.open(await newPage(browser, t), link);
  assert.match(await friend.page.title(), /^Dmitri at 0:4\d on ctf_foundry/);
  assert.deepEqual(await friend.state(), await watch.state());
  assert.ok((await friend.picture()) === (await watch.picture()), "the friend sees another picture");
  await friend.page.locator("#verdict strong").waitFor();
  await friend.page.goto(`${desk.url}player?id=p3`);
  await assertAccessible(friend.page);
});

test("a speed hack and an aim snap stand out before anyone presses play", async (t) => {
  const watch = await Watch.open(await newPage(browser, t), url);
  const timeline = await watch.page.locator(".tr-timeline").boundingBox();
  assert.ok(timeline && timeline.y + timeline.height <= 720, "the graphs are not on the first screen");
  const players = watch.roster.getByRole("listitem").getByRole("button");
  // Only staff get flags, or an order that singles anyone out.
  assert.equal(await watch.roster.getByText(/times the typical/).count(), 0);
  assert.match(await players.first().innerText(), /^Brook/);
  for (const [column, name] of [
    ["Top speed", "Dmitri"],
    ["Top turn", "Esme"],
  ]) {
    await watch.roster.getByRole("button", { name: column, exact: true }).click();
    await players.first().getByText(name).waitFor();
  }

  for (const [name, graph, second] of /** @type {const} */ ([
    ["Dmitri", watch.speed, 42],
    ["Esme", watch.turn, 70.5],
  ])) {
    await players.filter({ hasText: name }).click();
    await watch.loaded();
    const peak = await watch.findColour(graph.locator("canvas"), "--accent", 0.3);
    assert.ok(peak && peak.right - peak.left < 60, "more than the peak reaches the top of the graph");
    await watch.page.mouse.click(peak.x, peak.y);
    assertNear(await watch.tick(), second * RATE, RATE);
  }
  await players.filter({ hasText: "Dmitri" }).click();
  await watch.loaded();
  await watch.speed.getByRole("button", { name: new RegExp(`^Peak ${RUN_SPEED * 3} at 0:4`) }).click();
  assertNear(await watch.tick(), 42 * RATE, 2 * RATE);
});

test("marks and lines lead to their moments, and the log can be filtered", async (t) => {
  const watch = await Watch.open(await newPage(browser, t), url);
  const { page, log } = watch;
  const pin = await pointOn(watch.timeline, 1 / 3 + 0.003, 0.1);
  await page.mouse.move(pin.x, pin.y);
  await page.locator(".tr-tooltip").getByText("red takes the flag").waitFor();
  await page.mouse.click(pin.x, pin.y);
  assert.equal(await watch.tick(), 30 * RATE);
  await log.locator(".tr-current").getByText("red takes the flag").waitFor();

  await log.getByRole("button", { name: "kill", exact: true }).click();
  await watch.loaded();
  assert.equal(await log.getByText("is down", { exact: false }).filter({ hasText: "kill" }).count(), 0);
  await page.keyboard.press("]");
  assert.equal(await watch.tick(), 60 * RATE);

  await log.getByRole("searchbox").fill("TRES susp");
  await log.getByText("1 line matches").waitFor();
  await log.getByRole("listitem").click();
  assert.equal(await watch.tick(), 45 * RATE);
  await log.getByRole("button", { name: "chat", exact: true }).click();
  await log.getByText("0 lines match").waitFor();
  await log.getByRole("button", { name: "chat", exact: true }).click();
  await log.getByRole("searchbox").fill("staff");
  await watch.loaded();
  assert.equal(await log.getByRole("listitem").count(), 0);
});

test("the keyboard alone works the player, with the desktop viewer's keys", async (t) => {
  const watch = await Watch.open(await newPage(browser, t), url);
  const { page } = watch;
  await tabTo(watch.timeline);
  /** @type {[string, number][]} */
  const moves = [
    ["ArrowRight", 160],
    ["l", 320],
    ["j", 160],
    [".", 161],
    [",", 160],
    ["End", LAST_TICK],
    ["Home", 0],
  ];
  for (const [key, tick] of moves) {
    await page.keyboard.press(key);
    assert.equal(await watch.tick(), tick, key);
  }
  await watch.goTo("1:00");
  assert.equal(await watch.timeline.getAttribute("aria-valuetext"), `1:00 of 1:29, tick ${FIRST_TICK + 60 * RATE}`);
  await watch.goTo(String(FIRST_TICK + 100));
  await page.keyboard.press("a");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("b");
  for (let presses = 0; presses < 5; presses++) await page.keyboard.press("ArrowUp");
  await page.keyboard.press("Space");
  await until("the loop to start again", async () => (await watch.tick()) < 260);
  assert.equal(await page.getByRole("combobox", { name: "Speed" }).inputValue(), "8");
  await page.keyboard.press("x");
  await watch.playsPast(400);
  await page.keyboard.press("k");
  await page.getByRole("button", { name: "Play", exact: true }).waitFor();

  await page.keyboard.press("n");
  await page.getByRole("button", { name: /^Following/ }).waitFor();
  await page.keyboard.press("u");
  await tabTo(watch.roster.getByRole("listitem").first().getByRole("button"));
  await page.keyboard.press("End");
  await page.keyboard.press("Enter");
  assert.equal((await watch.state()).followed, "p6");
  await page.keyboard.press("/");
  await page.keyboard.type("suspicious");
  await watch.log.getByText("1 line matches").waitFor();
  await tabTo(watch.log.getByRole("listitem").getByRole("button"));
  await page.keyboard.press("Enter");
  assert.equal(await watch.tick(), 45 * RATE);

  await page.keyboard.press("?");
  await page.getByRole("dialog", { name: "Keys" }).getByText("Previous or next mark").waitFor();
  await assertAccessible(page);
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
});

test("a phone shows it all, and a finger scrubs", async (t) => {
  const page = await newPage(browser, t, {
    viewport: { width: 360, height: 740 },
    hasTouch: true,
    deviceScaleFactor: 2,
  });
  const watch = await Watch.open(page, `${url}?player=p3`);
  const sharpness = await watch.stage.evaluate((/** @type {HTMLCanvasElement} */ it) => it.width / it.clientWidth);
  assertNear(sharpness, 2, 0.01);
  const point = await pointOn(watch.timeline, 0.75);
  await page.touchscreen.tap(point.x, point.y);
  assertNear(await watch.tick(), LAST_TICK * 0.75, 12);
  await watch.loaded();
  await assertAccessible(page);
  await page.goto(desk.url);
  await assertAccessible(page);
});

test("a failure is explained, and trying again carries on", async (t) => {
  const page = await newPage(browser, t, { expected: /status of (500|404)/ });
  await page.route(/stretch=/, (route) => route.fulfill({ status: 500 }));
  await page.goto(url);
  await page.getByText("The server could not read the match").waitFor();
  await assertAccessible(page);
  await page.unrouteAll();
  await page.getByRole("button", { name: "Try again" }).click();
  await new Watch(page).loaded();
  assert.equal(await page.getByText("The server could not read the match").count(), 0);

  assert.equal((await page.goto(`${desk.url}watch/matches/missing.reel`))?.status(), 404);
  await assertAccessible(page);
});
