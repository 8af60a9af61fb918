// A match that is still being played.

import assert from "node:assert/strict";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { assertAccessible, launch, newPage } from "./support/browser.js";
import { Desk, until } from "./support/desk.js";
import { matchTicks } from "./support/game.js";
import { Watch } from "./support/watch.js";

const RATE = 32;
const DELAY_SECONDS = 3;
/** So much has been played before the test begins. */
const HEAD_START_TICKS = 20 * RATE;

const [desk, browser] = await Promise.all([Desk.create(), launch()]);
after(() => Promise.all([desk.close(), browser.close()]));

/** Plays a match in real time, as a game server would, and notes when each tick was sent. */
function startGame() {
  const host = desk.host("running");
  /** @type {number[]} */
  const sentAt = [];
  let stopped = false;
  const done = (async () => {
    const start = Date.now();
    const extra = { 5: [{ type: "chat", id: "p0", text: "between us", audience: "staff" }] };
    for (const lines of matchTicks({ seconds: 600, players: 4, extra })) {
      const wait = start + ((sentAt.length - HEAD_START_TICKS) / RATE) * 1000 - Date.now();
      if (wait > 0) await sleep(wait);
      if (stopped) break;
      sentAt.push(Date.now());
      await host.write(lines);
    }
    await host.end();
  })();
  const stop = () => {
    stopped = true;
    return done;
  };
  return { host, sentAt, stop };
}

test("a running match plays behind the delay, through a restart of the server, to its end", async (t) => {
  const flags = ["--delay", String(DELAY_SECONDS), "--desk", desk.state];
  await desk.serve(...flags);
  const game = startGame();
  t.after(game.stop);
  const path = await game.host.path();
  await until("the match to be public", async () => (await fetch(`${desk.url}watch/${path}`)).ok);

  const page = await newPage(browser, t, {
    expected: /ERR_(CONNECTION|EMPTY|INCOMPLETE|CONTENT)|status of (404|410|503)/,
  });
  const watch = await Watch.open(page, `${desk.url}watch/${path}`);
  const live = page.getByRole("button", { name: "Live" });
  await until("playback to keep up", async () => {
    const { tick, lastTick } = await watch.state();
    const age = Date.now() - (game.sentAt[lastTick] ?? 0);
    assert.ok(age >= DELAY_SECONDS * 1000, `the page knows of tick ${lastTick} after ${age} ms`);
    return tick > HEAD_START_TICKS + RATE;
  });
  assert.equal(await live.getAttribute("aria-pressed"), "true");
  assert.equal(await page.getByText(/between us|Staff (only|view)/).count(), 0);

  await watch.timeline.press("Home");
  await page.keyboard.press("Space");
  await page.waitForURL(/tick=/);
  assert.equal(await live.getAttribute("aria-pressed"), "false");
  await assertAccessible(page);
  await page.setViewportSize({ width: 360, height: 740 });
  const [button, player] = [await live.boundingBox(), await watch.player.boundingBox()];
  assert.ok(button && player && button.x + button.width < player.x + player.width, "the Live button is clipped");
  await live.click();
  assert.ok((await watch.tick()) > HEAD_START_TICKS);
  await page.waitForURL((url) => url.search === "");

  await t.test("staff see the newest moment, and are told that the public does not", async (t) => {
    const staffPage = await newPage(browser, t);
    await desk.signIn(staffPage);
    const staff = await Watch.open(staffPage, `${desk.url}staff/watch/${path}`);
    await staffPage.keyboard.press("Space");
    await until("the notice", async () => {
      await staff.timeline.press("End");
      await staff.loaded();
      return staffPage.getByText(/Hidden from the public: this moment \(inside the delay\)/).isVisible();
    });
    assert.ok(await staffPage.locator(".tr-delay").isVisible());
    await staff.log
      .getByRole("listitem")
      .filter({ hasText: /^0:05 staff Ada: between us/ })
      .waitFor();
    await staffPage.getByText(/the lines labelled staff/).waitFor();
  });

  await desk.stop();
  await page.getByText("The server cannot be reached.").waitFor();
  const { lastTick } = await watch.state();
  await desk.serve(...flags);
  await watch.playsPast(lastTick + RATE);
  assert.equal((await watch.state()).live, true);

  await game.stop();
  await until("the end", async () => (await watch.tick()) === game.sentAt.length - 1);
  await page.getByRole("button", { name: "Play", exact: true }).waitFor();
  await live.waitFor({ state: "hidden" });
  await page.getByRole("status").getByText("The match is over.").waitFor();
  await page
    .locator("#verdict strong")
    .getByText(/Intact/)
    .waitFor();
  await assertAccessible(page);
  await page.getByRole("link", { name: "Find the next live match" }).click();
  await page.waitForURL(desk.url);
});

test("a match that is replaced on the server is loaded again", async (t) => {
  const other = await Desk.create();
  t.after(() => other.close());
  const [first, second] = await Promise.all(
    ["Old", "New"].map((name) =>
      other.record(name.toLowerCase(), [...matchTicks({ seconds: 40, players: [name] })].flat()),
    ),
  );
  await other.serve();
  const watch = await Watch.open(
    await newPage(browser, t, { expected: /status of 410/ }),
    `${other.url}watch/${first}`,
  );
  await watch.roster.getByText("Old").waitFor();
  await rename(join(other.replays, second), join(other.replays, first));
  await until("the server to notice", async () => (await (await fetch(watch.page.url())).text()).includes("New"));
  await watch.timeline.press("End");
  await watch.roster.getByText("New").waitFor();
  assert.equal(await watch.roster.getByText("Old").count(), 0);
});
