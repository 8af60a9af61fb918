// Matches that lack something, or were made to do harm.

import assert from "node:assert/strict";
import { copyFile, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { assertAccessible, hold, launch, newPage } from "./support/browser.js";
import { Desk, until } from "./support/desk.js";
import { matchLines } from "./support/game.js";
import { assertNear, pointOn, Watch } from "./support/watch.js";

const RATE = 32;
const MARKUP = `<img src=x onerror=alert(1)>`;
const HOSTILE = [
  MARKUP,
  "\u202eevil\u2066",
  "\u001b[31m\n\u0007",
  `z${"\u0301".repeat(300)}`,
  "W".repeat(900),
  "\u3164",
  "مرحبا",
];

const [desk, browser] = await Promise.all([Desk.create(), launch()]);
after(() => Promise.all([desk.close(), browser.close()]));

const paths = { hostile: "", plain: "", gap: "", joins: "", joinsPlain: "" };
/**
 * A game that names its players only once: Ada and Cy in the header, and Bo as he joins.
 * @param {boolean} positions
 */
function* joinsOnly(positions) {
  const starters = [
    { id: "acc-1", name: "Ada" },
    { id: "acc-3", name: "Cy" },
  ];
  yield { type: "header", tick_rate: 10, players: starters };
  yield { type: "join", tick: 0, id: "acc-2", name: "Bo" };
  const players = [1, 2].map((at) => ({ id: `acc-${at}`, x: at * 50, y: at * 20 }));
  for (let tick = 0; tick < 900; tick++) {
    yield positions ? { type: "positions", tick, players } : { type: "tick", tick };
    if (tick === 50) yield { type: "leave", tick, id: "acc-3" };
    if (tick === 450) yield { type: "mark", tick, kind: "goal", label: "Goal", subject: "acc-2" };
  }
}

/**
 * Opens such a match near its end, with the rosters that the server has for it if the recorder never repeats them.
 * @param {import("playwright-core").Page} page
 * @param {string} path
 */
async function openWithoutRepeats(page, path) {
  await page.route(/stretch=/, async (route) => {
    const json = await (await route.fetch()).json();
    const players = [
      { id: "acc-1", name: "Ada" },
      { id: "acc-3", name: "Cy" },
    ];
    await route.fulfill({ json: { ...json, rosters: [{ tick: json.from, players }] } });
  });
  return Watch.open(page, `${desk.url}watch/${path}?tick=800`);
}

before(async () => {
  paths.joins = await desk.record("named", joinsOnly(true));
  paths.joinsPlain = await desk.record("unplaced", joinsOnly(false));

  const said = HOSTILE.flatMap((text, at) => [
    { type: "chat", id: `p${at}`, text },
    { type: "mark", kind: text.slice(0, 200), label: text },
    { channel: text.slice(0, 200), text },
  ]);
  paths.hostile = await desk.record(
    "hostile",
    matchLines({ seconds: 4, map: MARKUP, players: HOSTILE, extra: { 1: said } }),
  );

  const busy = (/** @type {number} */ second) => [
    ...Array.from({ length: 20 }, (_, at) => ({ type: "chat", id: "p0", text: `line ${second * 20 + at}.` })),
    { channel: "inputs", base64: "AAEC" },
  ];
  const extra = Object.fromEntries(Array.from({ length: 100 }, (_, second) => [second, busy(second)]));
  paths.plain = await desk.record("plain", matchLines({ seconds: 100, positions: false, extra }));

  // The host skips a record without a payload, and notes a gap.
  paths.gap = await desk.record("gap", matchLines({ seconds: 90, extra: { 20: [{ channel: "broken" }] } }));
  // A match in two parts, of which the first is an excerpt, lacks its middle.
  const parts = await desk.record("parts", matchLines({ seconds: 70, players: 2 }), "--replay-part-minutes", "0.6");
  const first = join(desk.replays, parts);
  await desk.run("cut", first, "--one-file", "--to", "1s", "-o", join(desk.replays, "cut.reel"));
  await copyFile(first.replace(/reel$/, "part2.reel"), join(desk.replays, "cut.part2.reel"));
  const bytes = await readFile(join(desk.replays, paths.gap));
  await writeFile(join(desk.replays, "damaged.reel"), bytes.fill(0x55, bytes.length >> 1, (bytes.length >> 1) + 16));
  await desk.serve("--desk", desk.state);
});

test("players' names and words stay text, and stay in their place", async (t) => {
  const page = await newPage(browser, t);
  const watch = await Watch.open(page, `${desk.url}watch/${paths.hostile}?tick=40&player=p4`);
  const pin = await pointOn(watch.timeline, 0.25, 0.1);
  await page.mouse.move(pin.x, pin.y);
  await page.locator(".tr-tooltip").getByText(MARKUP).waitFor();
  assert.equal(await page.locator("main img").count(), 0);
  const names = await watch.roster.locator(".tr-name").allTextContents();
  const expected = [MARKUP, "�evil�", "�[31m��", `z${"\u0301".repeat(4)}`, HOSTILE[4], "#p5", "مرحبا"];
  assert.deepEqual(names.sort(), expected.sort());
  // The tooltip isolates its text with characters, as it has no elements for that.
  await page.mouse.move(0, 0);
  assert.doesNotMatch((await watch.log.textContent()) ?? "", /[\p{Cc}\p{Bidi_Control}]/u);
  for (const width of [1280, 360]) {
    await page.setViewportSize({ width, height: 720 });
    await watch.loaded();
    const spilling = await watch.player.evaluate((player) => {
      const edge = player.getBoundingClientRect().right;
      const parts = [...player.querySelectorAll("button, bdi")];
      return parts.filter((part) => part.getBoundingClientRect().right > edge).map((part) => part.outerHTML);
    });
    assert.deepEqual(spilling, []);
    const longest = (await watch.namesOnMap()).find(({ name }) => name.startsWith("WWW"));
    assert.ok(longest && longest.width < width / 4, "a name covers the map");
    await assertAccessible(page);
  }
});

test("a game without positions has lanes, and a log that stays short however long it is", async (t) => {
  const watch = await Watch.open(await newPage(browser, t), `${desk.url}watch/${paths.plain}`);
  const { page, log } = watch;
  assert.equal(await watch.stage.or(watch.speed).count(), 0);
  const lanes = page.getByRole("list", { name: "Activity on each channel" });
  assert.match(await lanes.innerText(), /chat\s+2,0\d\d records[^]*inputs\s+100 records/);

  const point = await pointOn(lanes, 0.505);
  await page.mouse.click(point.x, point.y);
  assertNear(await watch.tick(), 50.5 * RATE, 4);
  await log.locator(".tr-current").getByText("line 1019.").waitFor();
  assert.ok((await log.getByRole("listitem").count()) <= 150);
  await log.getByRole("button", { name: "Earlier lines" }).click();
  await log.getByText("line 850.").waitFor();
  await log.getByRole("button", { name: "Back to the playhead" }).click();
  await log.locator(".tr-current").getByText("line 1019.").waitFor();
  await assertAccessible(page);

  await log.getByRole("button", { name: "inputs", exact: true }).click();
  await log
    .getByRole("listitem")
    .filter({ hasText: /00 ?01 ?02/ })
    .first()
    .waitFor();
  await log.getByRole("searchbox").fill("line 1999.");
  await log.getByText("1 line matches").waitFor();
});

test("the stage and the timeline show a gap, a withheld stretch and damage", async (t) => {
  const page = await newPage(browser, t);
  const says = (/** @type {string} */ text) => page.getByRole("status").getByText(text).waitFor();
  const watch = await Watch.open(page, `${desk.url}watch/${paths.gap}?tick=${20 * RATE}`);
  await says("Gap in the recording");
  await page.keyboard.press(".");
  await page.getByText("Gap in the recording").waitFor({ state: "detached" });

  await desk.signIn(page);
  for (const [name, colour, text] of [
    ["cut", "--staff", "Withheld from this copy"],
    ["damaged", "--bad", "Damaged in the file"],
  ]) {
    await Watch.open(page, `${desk.url}staff/watch/${name}.reel`);
    const hole = (await watch.findColour(watch.timeline.locator("canvas"), colour)) ?? assert.fail(name);
    await page.mouse.click(hole.x, hole.y);
    await says(text);
  }
  await page.getByText("Hidden from the public: all of this match.").waitFor();
  await page.getByRole("link", { name: "Fails its check" }).waitFor();
  await page.locator("#verdict.bad").waitFor();
  await assertAccessible(page);
});

test("a player who was named only at the start has that name on the map and in marks", async (t) => {
  const page = await newPage(browser, t);
  const watch = await openWithoutRepeats(page, paths.joins);
  assert.deepEqual((await watch.namesOnMap()).map(({ name }) => name).sort(), ["Ada", "Bo"]);

  await watch.log.getByRole("searchbox").fill("bo: goal");
  await watch.log.getByRole("button", { name: /goal: Goal \( ?Bo ?\)$/ }).waitFor();
  const pin = await pointOn(watch.timeline, 0.5, 0.1);
  await page.mouse.move(pin.x, pin.y);
  await page
    .locator(".tr-tooltip")
    .getByText(/Goal. \(.Bo.\)$/)
    .waitFor();
});

test("without positions, the log's joins and leaves say who is in the match", async (t) => {
  const { roster } = await openWithoutRepeats(await newPage(browser, t), paths.joinsPlain);
  assert.deepEqual(await roster.locator("button:not(.tr-absent) .tr-name").allTextContents(), ["Ada", "Bo"]);
  assert.deepEqual(await roster.locator(".tr-absent .tr-name").allTextContents(), ["Cy"]);
});

test("until it is known whether a game has positions, the page says only that it is loading", async (t) => {
  const page = await newPage(browser, t, { viewport: { width: 360, height: 740 } });
  const watch = new Watch(page);
  const [releaseScript, releaseTimeline] = [await hold(page, /watch\.js/), await hold(page, /&timeline/)];
  await page.goto(`${desk.url}watch/${paths.plain}`, { waitUntil: "commit" });
  const says = () => watch.player.evaluate((player) => getComputedStyle(player, "::after").content);
  await until("the placeholder", async () => (await says()).includes("Loading the match"));
  assert.ok(((await page.locator("#verdict").boundingBox())?.y ?? 0) > 740, "the player has no room of its own");
  releaseScript();
  await page.locator('[data-state="shown"]').waitFor();
  assert.equal(await page.locator(".tr-status").textContent(), "Loading…");
  assert.equal(await watch.speed.count(), 0);
  releaseTimeline();
  await watch.loaded();
  assert.equal(await page.locator(".tr-status").textContent(), "");
});
