// Opening and reading: inputs, ranges, what is missing, decoding, wrong use and hostile bytes.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { all, native, record } from "./support/native.js";
import { observe } from "./support/observe.js";
import { GOLDEN, importInstalled } from "./support/package.js";

/** @import { Entry } from "tickreel" */

/** @type {typeof import("tickreel")} */
const tickreel = await importInstalled("tickreel");
const { open, verify } = tickreel;
const golden = (/** @type {string} */ name) => join(GOLDEN, name);
const PLAIN = golden("v1/plain.reel");
const records = (/** @type {Entry[]} */ entries) => entries.filter((entry) => entry.type === "record");

test("every form of input gives the same demo", async () => {
  const bytes = await readFile(PLAIN);
  const padded = new Uint8Array(new SharedArrayBuffer(bytes.length + 9));
  padded.set(bytes, 5);
  const wanted = await all((await open(PLAIN)).read());
  const views = [new Uint8Array(bytes).buffer, new DataView(padded.buffer, 5, bytes.length)];
  for (const input of [pathToFileURL(PLAIN), bytes, ...views, new Blob([bytes]), [bytes], new Set([bytes])]) {
    assert.deepEqual(await all((await open(input)).read()), wanted);
  }
});

test("the header, the marks and the summary are those of `tickreel info`", async () => {
  const path = golden("v1/keyed.reel");
  const [demo, { stdout }] = await Promise.all([open(path), native(["info", "--json", path])]);
  const info = JSON.parse(stdout);
  const { game, map, build, server, metadata, signer, players, channels } = info;
  const renamed = { recordingId: info.recording_id, tickRate: info.tick_rate, startTime: new Date(info.start_time) };
  assert.deepEqual(demo.header, { game, map, build, server, metadata, signer, players, ...renamed });
  assert.deepEqual(
    [demo.firstTick, demo.lastTick, demo.durationSeconds, demo.finalHash, demo.isLive, demo.gaps, demo.warnings],
    [info.first_tick, info.last_tick, info.duration_seconds, info.final_hash, false, [], []],
  );
  const publicMarks = info.marks.filter((/** @type {any} */ mark) => !mark.audience);
  const marks = publicMarks.map((/** @type {object} */ mark) => ({ type: "mark", audience: "public", ...mark }));
  assert.deepEqual(demo.marks(), marks);
  assert.deepEqual(await demo.summary(), { maps: [map], players, mayBeOutdated: false, channels });
});

test("a range and a choice of channels give just those records", async () => {
  const demo = await open(PLAIN);
  const every = records(await all(demo.read()));
  const chosen = records(await all(demo.read({ from: 110, to: 150n, channels: ["chat"] })));
  const isChat = (/** @type {(typeof every)[0]} */ { channel }) => channel.name === "chat";
  assert.ok(chosen.length > 1);
  assert.deepEqual(chosen, every.filter(isChat).filter(({ tick }) => tick >= 110 && tick <= 150)); // prettier-ignore
  const others = every.filter((record) => !isChat(record));
  assert.deepEqual(records(await all(demo.read({ exceptChannels: ["chat"] }))), others);
  assert.deepEqual(await all(demo.read({ from: 150, to: 149 })), []);
});

test("a missing part shows in the gaps, the warnings, the entries and the verdict", async () => {
  const [first, second] = await Promise.all(
    ["match.reel", "match.part2.reel"].map((name) => readFile(golden(`v2/moments/${name}`))),
  );
  assert.deepEqual((await open([first, second])).gaps, []);
  const gap = { type: "gap", cause: "missing_part", recordsLost: null, audience: null };

  const start = await open(first);
  const rest = { ...gap, firstTick: Number(start.lastTick) + 1, lastTick: null };
  assert.deepEqual([start.gaps, (await all(start.read())).at(-1)], [[rest], rest]);
  assert.match(start.warnings.join(), /goes on in a part that is not here/);
  assert.ok((await all(start.read({ to: 110 }))).every(({ type }) => type !== "gap"));
  assert.equal((await verify(first)).verdict, "incomplete");
  const player = start.play();
  player.seek(1e9);
  assert.deepEqual((await all(player.catchUp())).slice(-2), [rest, { type: "finished" }]);

  const end = await open(second);
  const before = { ...gap, firstTick: 100, lastTick: Number(end.firstTick) - 1 };
  assert.deepEqual([end.gaps, (await all(end.read()))[0]], [[before], before]);
  assert.match(end.warnings.join(), /starts with part 2/);
  // This one is a later part only by its name.
  assert.equal((await open(golden("v1/parts.part2.reel"))).gaps[0].cause, "missing_part");

  assert.match((await open([second, first])).warnings.join(), /demo\.part2\.reel/);
  const named = (/** @type {string[]} */ ...names) => names.map((name, at) => new File([[first, second][at]], name));
  for (const files of [named("a.reel", "a.part2 (1).reel"), named("a.reel", "a.reel"), named("a.zip", "a.reel")]) {
    for (const use of [open, verify]) await assert.rejects(use(files), { kind: "several_matches" });
  }
});

test("ticks of 2^53 and more are exact as bigints, and an error as numbers", async () => {
  for (const tick of [2n ** 53n + 1n, 2n ** 63n + 5n]) {
    const lines = [`{"tick":${tick},"channel":"c","text":"x"}`, `{"type":"mark","tick":${tick},"kind":"k","label":""}`];
    const path = await record(`${tick}.reel`, lines);
    await assert.rejects(open(path), { kind: "tick_too_large" });
    const demo = await open(path, { bigint: true });
    const entries = await all(demo.read({ from: tick, to: tick }));
    const player = demo.play();
    await all(player.catchUp());
    const ticks = [demo.firstTick, player.tick, demo.marks()[0].tick, ...entries.map((it) => "tick" in it && it.tick)];
    assert.deepEqual(ticks, Array(5).fill(tick));
  }
});

test("records decode by the conventions, also after their demo is closed", async () => {
  const demo = await open(
    await record("conventions.reel", [
      { type: "outline", tick: 0, bounds: [0, 0, 8, 4], lines: [[[0, 0], [8, 4]]] }, // prettier-ignore
      { type: "positions", tick: 0, players: [{ id: 7, x: 1.5, y: -3, team: "red" }] },
      { tick: 1, channel: "roster", schema: "tickreel.roster/1", json: { event: "join", id: "7", name: "Ada" } },
      { tick: 2, channel: "chat", schema: "tickreel.chat/1", json: { id: "7", name: "Ada", text: "gg\u001b" } },
      { tick: 3, channel: "raw", base64: "/wA=" },
    ]),
  );
  const found = Object.fromEntries(records(await all(demo.read())).map((record) => [record.channel.name, record]));
  demo.close();
  const { outline, positions, roster, chat, raw } = found;
  assert.deepEqual(outline.outline(), { bounds: [0, 0, 8, 4], lines: [[[0, 0], [8, 4]]] }); // prettier-ignore
  assert.deepEqual(positions.positions(), { leftOut: 0, players: [{ id: "7", x: 1.5, y: -3, team: "red" }] });
  assert.deepEqual([roster.roster(), roster.activity()?.kind], [[{ id: "7", name: "Ada" }], "join"]);
  assert.deepEqual(chat.activity(), { kind: "chat", id: "7", name: "Ada", chatText: "gg\u001b", isCancelled: false });
  assert.ok(chat.readable().startsWith("Ada: gg") && !chat.readable().includes("\u001b"));
  assert.deepEqual([raw.positions(), raw.outline(), raw.roster(), raw.activity()], [null, null, null, null]);
  assert.deepEqual([raw.payload, raw.payload.buffer.byteLength], [new Uint8Array([255, 0]), 2]);
  assert.throws(() => raw.value(), { kind: "payload" });
});

test("calls on one demo may overlap, and closing ends them all", async () => {
  const demo = await open(golden("v1/bulk.reel"));
  const shared = demo.read();
  const [first, second, summary, again, ...steps] = await Promise.all([
    all(demo.read()),
    all(demo.read()),
    demo.summary(),
    demo.summary(),
    shared.next(),
    shared.next(),
  ]);
  assert.deepEqual([first, summary, steps.map(({ value }) => value)], [second, again, first.slice(0, 2)]);

  const player = demo.play();
  const pending = demo.summary();
  demo[Symbol.dispose]();
  demo.close();
  player.close();
  const calls = [() => pending, () => shared.next(), () => demo.read().next(), () => demo.changed(), () => demo.play()];
  for (const call of [...calls, () => demo.marks(), () => player.seek(1)]) {
    await assert.rejects(async () => call(), { name: "TickreelError", kind: "closed" });
  }
});

test("a wrong argument is a TypeError or a RangeError, and the demo works on", async () => {
  /** @type {any} */
  const demo = await open(PLAIN);
  const player = demo.play();
  /** @type {any[]} */
  const inputs = [undefined, null, 7, {}, [], [7], ["a.reel"], Promise.resolve(), new URL("ftp://127.0.0.1/a.reel")];
  /** @type {any[]} */
  const options = [null, "x", { signal: {} }, { follow: 1 }, { follow: true }, { onProgress: 1 }];
  /** @type {(() => unknown)[]} */
  const calls = [open, verify].flatMap((use) => [
    ...inputs.map((input) => () => use(input)),
    ...options.map((each) => () => use(PLAIN, each)),
  ]);
  const reads = [{ from: "1" }, { to: NaN }, { channels: "chat" }, { exceptChannels: [1] }, { channel: [] }];
  calls.push(...reads.map((each) => () => demo.read(each)));
  for (const value of [undefined, null, "1", NaN, Infinity, {}]) {
    calls.push(...["seek", "step", "advance"].map((method) => () => player[method](value)));
    calls.push(() => (player.speed = value));
  }
  for (const [at, call] of calls.entries()) {
    await assert.rejects(
      async () => call(),
      { name: /^(Type|Range)Error$/, message: /must|no option|empty|only a URL/ },
      `call ${at}`,
    );
  }
  player.advance(Number.MAX_VALUE);
  assert.equal((await all(player.catchUp())).at(-1).type, "finished");
});

test("what cannot be opened says why", async () => {
  await assert.rejects(open(golden("absent.reel")), { kind: "io", message: /absent\.reel: cannot open it/ });
  await assert.rejects(open(GOLDEN), { kind: "io", message: /it is a folder/ });
  await assert.rejects(open(golden("v1/plain.json")), { kind: "not_a_demo" });
  await assert.rejects(open((await readFile(golden("v2/export/export.zip"))).subarray(0, 999)), {
    kind: "not_an_export",
  });
});

test("aborting ends the request to a server that never answers", async (t) => {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const controller = new AbortController();
  const opening = open(`http://127.0.0.1:${port}/a.reel`, { signal: controller.signal });
  const [, response] = await once(server, "request");
  controller.abort(new Error("mine"));
  await Promise.all([assert.rejects(opening, { message: "mine" }), once(response, "close")]);
});

test("changed and cut bytes never trap, never pass as whole, and never give a wrong record", async () => {
  let seed = 1;
  const below = (/** @type {number} */ limit) => (seed = (seed * 48_271) % 2_147_483_647) % limit;
  for (const name of [
    "v1/keyed.reel",
    "v1/dictionary.reel",
    "v2/positions/positions.reel",
    "v2/export/zipped-again.zip",
  ]) {
    const original = await readFile(golden(name));
    const isRecord = (/** @type {{type: string}} */ { type }) => type === "record";
    const right = (await observe(tickreel, original)).entries.filter(isRecord);
    for (let round = 0; round < 25; round++) {
      const bytes = Buffer.from(round % 4 ? original : original.subarray(0, below(original.length)));
      if (round % 4) bytes[below(bytes.length)] ^= 1 + below(255);
      const { report, entries, error } = await observe(tickreel, bytes);
      assert.ok(!("verdict" in report && report.verdict === "whole"), `${name}, round ${round}`);
      assert.ok(!("kind" in report && report.kind === "internal") && error?.kind !== "internal");
      const found = entries.filter(isRecord);
      assert.deepEqual(found, right.slice(0, found.length));
      assert.ok(found.length === right.length || error || entries.some(({ type }) => type === "gap"));
    }
  }
});
