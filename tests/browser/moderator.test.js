// A moderator's day: from a report of a speed hack to a case, and a link for the appeal.

import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { assertAccessible, launch, newPage, tabTo } from "./support/browser.js";
import { Desk, until } from "./support/desk.js";
import { matchLines } from "./support/game.js";
import { assertNear, pointOn, Watch } from "./support/watch.js";

const RATE = 32;
const SECONDS = 90;

const [desk, browser] = await Promise.all([Desk.create(), launch()]);
after(() => Promise.all([desk.close(), browser.close()]));

let path = "";
before(async () => {
  const extra = { 46: [{ type: "chat", id: "p0", text: "!report someone is flying", audience: "staff" }] };
  const speedHack = { player: 3, from: 40, to: 44 };
  path = await desk.record("north", matchLines({ seconds: SECONDS, firstTick: 5000, extra, speedHack }));
  await desk.serve("--desk", desk.state);
});

test("a moderator finds a speed hack, files a case, and shares it with the accused", async (t) => {
  const page = await newPage(browser, t, { expected: /status of 401 .*staff\/$/ });
  await page.goto(`${desk.url}staff/`);
  await page.getByLabel("Password").waitFor();
  await assertAccessible(page);
  await page.goto(await desk.printed(/^(http\S+sign-in\S+)$/m));
  await assertAccessible(page);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("link", { name: "Set a password" }).click();
  await page.getByRole("button", { name: "Save the password" }).waitFor();
  await assertAccessible(page);

  const match = page.getByRole("link", { name: /ctf_foundry/ }).first();
  await until("the match to be listed", async () => {
    await page.goto(`${desk.url}staff/`);
    return match.isVisible();
  });
  await match.click();
  const watch = await new Watch(page).loaded();
  await page
    .getByText("Hidden from the public: the lines labelled staff and the ▲ flags in the list of players.")
    .waitFor();
  const timeline = await page.locator(".tr-timeline").boundingBox();
  assert.ok(timeline && timeline.y + timeline.height <= 720, "the graphs are not on the first screen");

  await watch.roster
    .getByRole("button", { name: /times the typical player’s top speed. This is only a number to look into/ })
    .click();
  await watch.loaded();
  const peak = (await watch.findColour(watch.speed.locator("canvas"), "--accent", 0.3)) ?? assert.fail("no peak");
  await page.mouse.move(peak.left - 20, peak.y);
  await page.mouse.down();
  await page.mouse.move(peak.right + 20, peak.y, { steps: 4 });
  await page.mouse.up();
  await watch.loaded();
  const dragged = (await watch.state()).selection ?? assert.fail("nothing is selected");
  assertNear(dragged.from, 38 * RATE, RATE);
  assertNear(dragged.to, 46.5 * RATE, 1.5 * RATE);
  await watch.drag(page.getByRole("slider", { name: "End of the range" }), 0.2, 2.2);
  const selection = (await watch.state()).selection ?? assert.fail("nothing is selected");
  assert.equal(selection.from, dragged.from);
  assertNear(selection.to - dragged.to, 5 * RATE, RATE);
  await assertAccessible(page);

  await watch.player.getByRole("link", { name: "Open a case" }).click();
  await page.waitForFunction(() => scrollY > 300);
  await page.getByLabel("Reason").fill("Three times anyone's speed <b>");
  await page.getByRole("button", { name: "Open the case" }).click();
  await page.getByRole("link", { name: "Dmitri", exact: true }).waitFor();
  await page.getByLabel("Note, for staff only").fill("Second offence");
  await page.getByRole("button", { name: "Add the note" }).click();
  await page
    .getByRole("listitem")
    .filter({ hasText: /admin[^]*Second offence/ })
    .waitFor();
  await assertAccessible(page);
  const casePage = page.url();
  const evidence = join(desk.folder, "filed.json");
  await writeFile(evidence, await page.getByLabel("Paste this into the ban record").inputValue());

  await page.getByLabel("Note, for staff only").fill("Not added yet");
  await page.getByRole("button", { name: "Export a zip" }).click();
  await page.getByRole("link", { name: "Download the zip" }).waitFor();
  await assertAccessible(page);
  const zip = await download(page, "export.zip");
  // An export is an excerpt, which is what the exit code 3 says.
  await assert.rejects(desk.run("verify", zip, "--evidence", evidence), { code: 3, stdout: /genuine/i });

  await page.goto(casePage);
  assert.equal(await page.getByLabel("Note, for staff only").inputValue(), "Not added yet");
  await page.getByRole("button", { name: "Make a link" }).click();
  const link = await page.getByLabel("Link for the accused").inputValue();
  await assertAccessible(page);
  const accused = await newPage(browser, t, { expected: /status of (404|410)/ });
  const showing = await Watch.open(accused, link);
  assert.equal((await showing.state()).followed, "p3");
  await showing.roster.getByText("Dmitri").first().waitFor();
  await assertAccessible(accused);
  const shared = await desk.run("cat", await download(accused, "appeal.zip"));
  assert.ok(shared.includes('"id":"p3"') && !shared.includes("someone is flying"));
  // This server has no key, and the page's command must not fail the export for that.
  const [, ...command] = (await accused.locator("#check pre").first().innerText()).split(" ");
  await assert.rejects(desk.run(...command), { code: 3 });

  await page.getByRole("link", { name: /^Back to the case/ }).click();
  await page.getByRole("button", { name: /^Revoke link/ }).click();
  await page.getByText("Revoked", { exact: true }).waitFor();
  assert.ok([404, 410].includes((await accused.goto(link))?.status() ?? 0));
  await assertAccessible(accused);

  await page.getByRole("link", { name: "Watch this part" }).click();
  await watch.loaded();
  const { tick, followed } = await watch.state();
  assert.ok(followed === "p3" && tick <= selection.from && tick > selection.from - 15 * RATE, `${followed} at ${tick}`);
  await page.getByRole("link", { name: "Cases" }).click();
  await page.getByText("Three times anyone's speed <b>").waitFor();
  await assertAccessible(page);

  await page.goto(casePage);
  await page.getByRole("button", { name: "Close the case…" }).click();
  await page.getByLabel("Outcome").fill("Banned");
  await assertAccessible(page);
  await page.getByRole("button", { name: "Keep it open" }).click();
  await page.getByRole("button", { name: "Close the case…" }).click();
  await page.getByRole("button", { name: "Close the case", exact: true }).click();
  await page
    .getByRole("list")
    .getByText(/Not added yet[^]*Closed[^]*Banned/)
    .waitFor();
  assert.equal(await page.getByLabel("Note, for staff only").inputValue(), "");
});

test("what a moderator has chosen stays while they look around, and is said beside the button", async (t) => {
  const page = await newPage(browser, t, { reducedMotion: "reduce" });
  await desk.signIn(page);
  const watch = await Watch.open(page, `${desk.url}staff/watch/${path}?t=46&player=p0`);
  /** @type {(sentence: string) => Promise<void>} */
  const says = async (sentence) => {
    await watch.loaded();
    assert.equal(await page.locator("#filing").innerText(), sentence);
  };
  /** @type {(id: string, second: number) => Promise<void>} */
  const look = async (id, second) => {
    await watch.player.evaluate(
      (/** @type {import("../../remote/web/player/element.js").PlayerElement} */ player, { id, tick }) => {
        player.follow(id);
        player.seek(tick);
      },
      { id, tick: second * RATE },
    );
    await watch.loaded();
  };
  await says("Against Ada, with no range yet");
  await look("p1", 20);
  await page.getByRole("button", { name: "Take 30 s around the playhead" }).click();
  await says("Against Brook, at 0:20, 0:05 to 0:35");
  await page.getByRole("button", { name: /around 0:46/ }).click();
  await page.locator('select[name="subject"]').selectOption("p3");
  await look("p4", 50);
  await says("Against Dmitri, at 0:46, 0:31 to 1:01");
  await assertAccessible(page);

  await page.getByRole("button", { name: "Accuse Esme" }).click();
  await page.getByRole("button", { name: "Set the moment to the playhead" }).click();
  await page.getByLabel("To", { exact: true }).fill("0:40");
  await says("Against Esme, at 0:50, which is outside 0:31 to 0:40");
  await page.getByLabel("To", { exact: true }).fill("0:55");
  await page.getByLabel("Reason").fill("A slur");
  await look("p0", 33);
  await page.getByRole("button", { name: "Open the case" }).click();
  await page.getByRole("link", { name: "Esme", exact: true }).waitFor();
  await page.getByText("0:50.00, tick").waitFor();
});

test("a moderator files a case with the keyboard alone", async (t) => {
  const page = await newPage(browser, t);
  await desk.signIn(page);
  const watch = await Watch.open(page, `${desk.url}staff/watch/${path}`);
  const { keyboard } = page;
  await keyboard.press("n");
  await watch.loaded();
  await tabTo(watch.speed.getByRole("button", { name: /^Peak 720/ }));
  await keyboard.press("Enter");
  const peak = await watch.tick();
  for (const key of ["a", "l", "b", "Shift+Tab"]) await keyboard.press(key);
  await tabTo(page.getByRole("slider", { name: "Start of the range" }));
  for (const key of ["ArrowLeft", "Shift+ArrowLeft"]) await keyboard.press(key);
  assert.deepEqual((await watch.state()).selection, { from: peak - RATE - 1, to: peak + 5 * RATE });

  await tabTo(page.getByLabel("Reason"));
  // Most of these letters are also the player's keys.
  await keyboard.type("a hack, by keyboard / 0");
  await tabTo(page.getByRole("button", { name: "Open the case" }));
  await keyboard.press("Enter");
  await page.getByRole("definition").getByText("a hack, by keyboard / 0").waitFor();
  await page.getByRole("link", { name: "Dmitri", exact: true }).waitFor();
});

test("a finger drags a range on a phone", async (t) => {
  const page = await newPage(browser, t, { viewport: { width: 360, height: 740 }, hasTouch: true });
  await desk.signIn(page);
  const watch = await Watch.open(page, `${desk.url}staff/watch/${path}`);
  const strip = page.locator(".tr-strip");
  const touch = await page.context().newCDPSession(page);
  for (const [type, share] of /** @type {const} */ ([
    ["touchStart", 0.2],
    ["touchMove", 0.4],
    ["touchMove", 0.6],
  ])) {
    await touch.send("Input.dispatchTouchEvent", { type, touchPoints: [await pointOn(strip, share)] });
  }
  await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await watch.loaded();
  const { selection } = await watch.state();
  assertNear(selection?.from, 0.2 * SECONDS * RATE, RATE);
  assertNear(selection?.to, 0.6 * SECONDS * RATE, RATE);
  assert.ok(((await page.getByRole("banner").boundingBox())?.height ?? Infinity) < 90, "the top bar has three rows");
  await assertAccessible(page);
});

/**
 * Follows the page's link to a zip, and gives the path at which that was saved.
 * @param {import("playwright-core").Page} page
 * @param {string} name
 */
async function download(page, name) {
  const link = page.getByRole("link", { name: "Download the zip" });
  const [started] = await Promise.all([page.waitForEvent("download"), link.click()]);
  await started.saveAs(join(desk.folder, name));
  return join(desk.folder, name);
}
