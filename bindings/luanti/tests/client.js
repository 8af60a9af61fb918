// A real client plays, cheats and is banned, and a moderator finds the cheat at the desk. Run by `.ci/luanti --client`.
// With REEL_SCREENSHOT set to a path, it saves the desk's page there.

import assert from "node:assert/strict";
import { test } from "node:test";

import { launch, newPage } from "../../../tests/browser/support/browser.js";
import { until } from "../../../tests/browser/support/desk.js";
import { assertNear, Watch } from "../../../tests/browser/support/watch.js";
import { Client } from "./support/client.js";
import { payloads, Server } from "./support/server.js";

/** The engine's walking speed in nodes a second, and what the hack multiplies it by. */
const [WALK, HACK] = [4, 3];
const GROUND = 8.5;

const settings = {
  mg_name: "flat",
  mg_flags: "nocaves, nodungeons, nodecorations, nobiomes, noores",
  chunksize: 2,
  max_block_send_distance: 3,
  static_spawnpoint: `0, ${GROUND}, 0`,
  default_privs: "interact, shout, replay",
};

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

test("a real client's speed hack shows on the desk's graph, and its kick and ban are cases", async (t) => {
  const server = await Server.start(t, { settings });
  const [admin, ada] = [await server.join("admin"), await server.join("Ada")];
  for (const [index, bot] of [admin, ada].entries()) {
    const radius = 10 + 5 * index;
    bot.follow((seconds) => {
      const angle = (seconds * WALK) / radius;
      return {
        x: -25 + radius * Math.cos(angle),
        y: GROUND,
        z: 30 + radius * Math.sin(angle),
        yaw: (angle * 180) / Math.PI,
      };
    });
  }
  const client = await Client.create(t, server, "Mallory");
  const { player } = client;
  await client.join();

  await client.say('hello "world"?');
  await ada.hears(/<Mallory> hello "world"\?/);
  await client.say("/msg Ada a secret");
  await ada.hears(/a secret/);
  await client.say("/replay save 5 mine");
  await admin.hears(/evidence for the clip "mine" is saved/);

  await server.lua(`
    core.set_node(vector.new(0, 10, 2), { name = "default:dirt" })
    core.set_node(vector.new(0, 10, 3), { name = "default:stone" })
    ${player}:set_look_horizontal(0) ${player}:set_look_vertical(0)`);
  await client.hold(1, `core.get_node(vector.new(0, 10, 2)).name == "air"`);
  await client.hold(3, `core.get_node(vector.new(0, 10, 2)).name == "default:dirt"`);

  // The player faces +z, so a step to the right must be towards +x, or the map is mirrored.
  await client.hold("d", `${player}:get_pos().x > 3`);
  await client.hold("w", `${player}:get_pos().z > ${8 * WALK}`);
  await client.xdotool("keydown", "w");
  await server.lua(`${player}:set_physics_override({ speed = ${HACK} })`);
  await client.hold("w", `${player}:get_pos().z > ${8 * WALK + 5 * WALK * HACK}`);

  admin.say("/kick Mallory too fast");
  await client.thrownOut();
  await client.join();
  admin.say("/ban Mallory");
  await client.thrownOut();
  await admin.hears(/\(ban of Mallory\) is saved/);
  await server.stop();
  await server.verify();

  const cases = (await server.cases()).map(({ kind, subject, by, reason }) => [kind, subject, by, reason]);
  assert.deepEqual(cases, [
    ["kick", "Mallory", "admin", "too fast"],
    ["ban", "Mallory", "admin", null],
  ]);
  const lines = await server.publicLines();
  assert.deepEqual(payloads(lines, "chat"), [{ id: "Mallory", name: "Mallory", text: 'hello "world"?' }]);
  const deeds = payloads(lines, "events").map(({ event, text }) => `${event} ${text}`);
  assert.deepEqual(deeds.slice(0, 2), ["dig default:dirt at (0,10,2)", "place default:dirt at (0,10,2)"]);
  assert.doesNotMatch(JSON.stringify(lines), /secret|only-for-tests|127\.0\.0/);
  const running = payloads(lines, "positions")
    .flat()
    .find(({ id, y }) => id === "Mallory" && y > 20);
  assert.ok(running.x > 3);
  assertNear(running.yaw, Math.PI / 2, 0.05);
  assertNear(running.z, GROUND, 0.05);
  const { tick_rate: tickRate } = await server.info();
  /** Mallory's average speed in the demo, between two distances north. */
  const speedBetween = (/** @type {number[]} */ ...distances) => {
    const path = lines.flatMap(
      ({ tick, decoded }) => decoded?.map?.((/** @type {object} */ each) => ({ tick, ...each })) ?? [],
    );
    const [from, to] = distances.map((north) => path.find(({ id, y }) => id === "Mallory" && y > north));
    return ((to.y - from.y) / (to.tick - from.tick)) * tickRate;
  };
  const [walked, hacked] = [speedBetween(4, 30), speedBetween(42, 90)];
  t.diagnostic(`nodes a second on average: walking ${walked.toFixed(2)}, hacking ${hacked.toFixed(2)}`);
  assertNear(walked, WALK, 0.06 * WALK);
  assertNear(hacked, WALK * HACK, 0.06 * WALK * HACK);

  const { desk } = server;
  await desk.serve("--desk", desk.state);
  const browser = await launch();
  const page = await newPage(browser, t);
  t.after(() => browser.close());
  await desk.signIn(page);
  const match = page.locator('a[href*="/watch/matches/"]').first();
  await until("the match to be listed", async () => {
    await page.goto(`${desk.url}staff/`);
    return match.isVisible();
  });
  await match.click();
  const watch = await new Watch(page).loaded();
  const flagged = watch.roster.getByRole("button", { name: /times the typical player’s top speed/ });
  assert.match(await flagged.innerText(), /Mallory/);
  const [response] = await Promise.all([page.waitForResponse(/motion=Mallory/), flagged.click()]);
  /** @type {import("../../../remote/web/player/source.js").Motion} */
  const { speed } = await response.json();
  await watch.loaded();
  assert.ok(await watch.findColour(watch.speed.locator("canvas"), "--accent", 0.4), "the graph has no peak");
  if (process.env.REEL_SCREENSHOT) {
    await watch.goTo(`${speed.own.findIndex((value) => (value ?? 0) >= 2 * WALK) + 1}s`);
    await page.screenshot({ path: process.env.REEL_SCREENSHOT });
  }

  const own = speed.own.map((value) => value ?? 0);
  const walking = median(own.filter((value) => value > WALK / 2 && value < 2 * WALK));
  const hacking = median(own.filter((value) => value >= 2 * WALK));
  const others = median(speed.top.flatMap((value) => value ?? []));
  t.diagnostic(
    `nodes a second on the graph: walking ${walking}, hacking ${hacking}, the fastest of the others ${others}`,
  );
  // Each second shows its peak over half a second, in which the server may get six of a client's packets for five.
  assertNear(walking, WALK, 0.25 * WALK);
  assertNear(hacking, WALK * HACK, 0.25 * WALK * HACK);
  assertNear(others, WALK, 0.25 * WALK);
});
