// A moderator gets a player's bug report, and opens it beside the server's match.

import assert from "node:assert/strict";
import { copyFile, mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { assertAccessible, hold, launch, newPage, tabTo } from "./support/browser.js";
import { Desk, until } from "./support/desk.js";
import { assertNear, pointOn, Watch } from "./support/watch.js";

/** @import { Page } from "playwright-core" */

/**
 * A match of 40 seconds at 10 ticks a second, and a report of its ticks 100 to 300. That has a mark on tick 245, and a
 * screenshot on every twentieth tick. On tick 300 the server falls silent, and two more are taken.
 */
const GOLDEN = join(import.meta.dirname, "../golden/v2/desk-bug-reports");
const [name] = (await readdir(join(GOLDEN, "bug-reports"))).filter((each) => each.endsWith(".reel"));
const REPORT = join(GOLDEN, "bug-reports", name);

const [desk, browser] = await Promise.all([Desk.create(), launch()]);
after(() => Promise.all([desk.close(), browser.close()]));

before(async () => {
  await mkdir(join(desk.replays, "matches"));
  await copyFile(join(GOLDEN, "match.reel"), join(desk.replays, "matches/a.reel"));
  await copyFile(join(GOLDEN, "../../v1/plain.reel"), join(desk.replays, "matches/other.reel"));
  await desk.serve("--desk", desk.state);
  await until("the match to be listed", async () => (await (await fetch(desk.url)).text()).includes("a.reel"));
});

/**
 * @param {Page} page
 * @param {string} file
 */
async function add(page, file) {
  await page.getByLabel("A file that a player's game saved").setInputFiles(file);
  await page.getByRole("button", { name: "Add the bug report" }).click();
}

/** @param {Page} page */
async function opened(page) {
  const client = page.getByRole("region", { name: "The client's word" });
  await client.getByRole("img").waitFor();
  return { client, watch: await new Watch(page).loaded() };
}

test("a moderator adds a report without knowing its match, and sees it on the match's timeline", async (t) => {
  const page = await newPage(browser, t, { expected: /status of 422 .*bug-reports\/add/ });
  await desk.signIn(page);
  await page.getByRole("link", { name: "Bug reports" }).click();
  await add(page, join(GOLDEN, "match.reel"));
  await page.getByRole("alert").getByText("That is a server's demo").waitFor();
  await assertAccessible(page);
  await add(page, REPORT);
  const { client, watch } = await opened(page);
  assert.equal(await watch.tick(), 245);
  await client.getByText("Screenshot 8 of 13, 0.5 s old").waitFor();
  await client.getByText("it can be forged").waitFor();
  await page.getByText("Hidden from the public: the bug report").waitFor();
  await client.getByText("<img src=x onerror=alert(1)>").waitFor();
  const timeline = await page.locator(".tr-timeline").boundingBox();
  assert.ok(timeline && timeline.y + timeline.height <= 720, "the timeline is not on the first screen");
  const mark = page.getByRole("button", { name: /^The client's mark at 0:24.5/ });
  assertNear((await pointOn(mark, 0.5)).x, (await pointOn(watch.timeline, 245 / (await watch.state()).lastTick)).x, 1);
  await assertAccessible(page);

  // The picture and its age are the same by play and by seek.
  const seen = async () => [
    await client.getByRole("img").getAttribute("src"),
    await client.locator("figcaption").innerText(),
  ];
  await watch.timeline.focus();
  await page.keyboard.press("Space");
  await watch.playsPast(260);
  await page.keyboard.press("Space");
  await watch.loaded();
  const [tick, played] = [await watch.tick(), await seen()];
  await page.keyboard.press("Home");
  await client.getByText("does not cover this moment. It covers 0:10.0 to 0:30.0").waitFor();
  await watch.goTo(String(5000 + tick));
  assert.deepEqual(await seen(), played);

  // A picture that is slow to come is not stood in for by the one before.
  const release = await hold(page, /number=1$/);
  await watch.goTo("5125");
  await client.getByText("Loading…").waitFor();
  assert.equal(await client.getByRole("img").count(), 0);
  release();
  await client.getByRole("img", { name: /at 0:12.0/ }).waitFor();

  await client.getByRole("button", { name: /connection timed out.*nothing from the server for 4\.\d s/ }).click();
  await client.getByText(/Screenshot 13 of 13.*nothing from the server for 4\.\d s/).waitFor();
  await client.getByRole("button", { name: "Previous screenshot" }).click();
  await client.getByText(/Screenshot 12 of 13.*nothing from the server for 2\.\d s/).waitFor();
  assert.equal(await watch.tick(), 300);
  await client.getByRole("button", { name: "Inputs" }).click();
  await until("the inputs to go", async () => (await client.getByText("KeyW").count()) === 0);

  await watch.timeline.focus();
  await tabTo(mark);
  await page.keyboard.press("Enter");
  assert.equal(await watch.tick(), 245);
  await until("the address to follow", () => /report=.*tick=5245/.test(page.url()));
  await client.getByRole("link", { name: "Close the bug report" }).click();
  await page.getByRole("link", { name: "Open beside this match" }).waitFor();
  assert.equal(await (await watch.loaded()).tick(), 245);
});

test("of the screenshots on one tick, the one that was taken for a report's mark is shown", async (t) => {
  const page = await newPage(browser, t);
  await desk.signIn(page);
  // The golden report's mark has no screenshot of its own, so the first of the three on tick 300 is given that part.
  await page.route(/\/beside\?/, async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, json: { ...(await response.json()), report_shots: [10] } });
  });
  await page.goto(`${desk.url}staff/bug-reports`);
  await add(page, REPORT);
  const { client, watch } = await opened(page);
  await watch.goTo("5300");
  await client.getByText("Screenshot 11 of 13").waitFor();
  await client.getByRole("button", { name: "Next screenshot" }).click();
  await client.getByText("Screenshot 12 of 13").waitFor();
  await watch.goTo("5301");
  await client.getByText("Screenshot 13 of 13").waitFor();
});

test("on a phone, a report that is added to the wrong match leads to its own, and can be removed", async (t) => {
  const viewport = { width: 360, height: 740 };
  const page = await newPage(browser, t, { viewport, expected: /status of 409 .*bug-reports\/add/ });
  await desk.signIn(page);
  await page.goto(`${desk.url}staff/watch/matches/other.reel`);
  await add(page, REPORT);
  await page.getByRole("button", { name: "Add it there, and open that match" }).click();
  const { client } = await opened(page);
  await assertAccessible(page);
  await client.getByRole("link", { name: /in the name of Ada/ }).click();
  await page.getByText("Remove it").click();
  await assertAccessible(page);
  await page.getByRole("button", { name: "Delete the bug report" }).click();
  await page.getByText("No bug report has been added.").waitFor();
});
