// What a game records through `tickreel/record`, as the native command reads it.

/* global reel, notices, start, play, stored, failure */

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { launch, newPage } from "../../../tests/browser/support/browser.js";
import { PAGE_HEAD, PROJECT, ROOT, importInstalled, serveProject } from "./support/package.js";
import { GAME, counts, download, nativeJson, range, verdict } from "./support/recording.js";

/** @import { Keyframe, Notice } from "../js/record.js" */

const [site, browser] = await Promise.all([serveProject(), launch()]);
after(() => browser.close().then(site.close));

/**
 * @param {import("node:test").TestContext} t
 * @param {RegExp} [expected]
 */
async function game(t, expected) {
  const page = await newPage(browser, t, { expected });
  await page.goto(site.url + GAME);
  return page;
}

test("a value that JSON would empty is refused, unless it has a toJSON", async (t) => {
  const page = await game(t);
  const thrown = await page.evaluate(async () => {
    const recorder = await start({});
    const world = recorder.channel("world");
    recorder.advance(0);
    const listed = Object.assign(new Set([1]), { toJSON: () => [1] });
    const values = [new Map([[1, 2]]), { teams: [{ alive: new Set() }] }, { grid: new ArrayBuffer(4) }];
    return [...values, { none: {}, text: "{}", listed }].map((value) => {
      try {
        return void recorder.record(world, value);
      } catch (error) {
        return String(error);
      }
    });
  });
  const rest = 'a value for the channel "world" must be something that JSON can hold, not';
  assert.deepEqual(thrown, [
    `TypeError: ${rest} Map`,
    `TypeError: "alive" in ${rest} Set`,
    `TypeError: "grid" in ${rest} ArrayBuffer`,
    undefined,
  ]);
});

test("a finished match verifies, and a clip's evidence holds for the clip and the match", async (t) => {
  const page = await game(t);
  const { match, clip, listed, heard } = await page.evaluate(async () => {
    const recorder = await start({ keyframeSeconds: 2 });
    play(recorder, 0, 99);
    const saving = recorder.saveClip({ seconds: 3, secondsAfter: 1 });
    play(recorder, 100, 149);
    const [clip, match] = [await saving, await recorder.finish()];
    return { match, clip, listed: await reel.listDemos(), heard: notices };
  });
  assert.ok(match);
  assert.deepEqual(heard, []);
  assert.match(match.name, /^\d{4}-\d\d-\d\d_\d{6}Z_box_[0-9a-f]{8}\.reel$/);
  const [matchFile, clipFile] = [await download(page, match.name), await download(page, clip.name)];
  assert.deepEqual(
    listed.map(({ name, size, isRecording }) => [name, size, isRecording]),
    [
      [match.name, readFileSync(matchFile).length, false],
      [clip.name, readFileSync(clipFile).length, false],
    ],
  );
  const [info] = nativeJson("info", matchFile);
  for (const time of [listed[0].created, new Date(info.start_time)])
    assert.ok(Math.abs(time.getTime() - Date.now()) < 600_000);
  assert.equal(info.final_hash, match.finalHash);
  assert.deepEqual(counts(matchFile), range(0, 149));
  assert.deepEqual(counts(clipFile), range(60, 109));
  assert.equal(verdict(matchFile, match.evidence), "whole");
  assert.equal(verdict(clipFile, clip.evidence), "whole");
  assert.equal(verdict(matchFile, clip.evidence), "whole");
  assert.equal(verdict(clipFile, match.evidence), "failed");
});

test("a long match goes on in parts, which the package's reader verifies as one", async (t) => {
  const page = await game(t);
  const { parts, report } = await page.evaluate(async () => {
    const recorder = await start({ name: "long.reel", partBytes: 64 << 10, keyframeSeconds: 1 });
    play(recorder, 0, 149, 1000);
    const parts = (await recorder.finish())?.parts ?? [];
    const { verify } = await import("tickreel");
    return { parts, report: await verify(await Promise.all(parts.map(reel.openDemo))) };
  });
  assert.deepEqual(parts.slice(0, 3), ["long.reel", "long.part2.reel", "long.part3.reel"]);
  assert.equal(report.verdict, "whole");
  assert.deepEqual(counts(await download(page, ...parts)), range(0, 149));
});

test("a paused game that stores only clips gets one by beginning its next tick", async (t) => {
  const page = await game(t);
  const { names, end } = await page.evaluate(async () => {
    const recorder = await start({ name: null });
    play(recorder, 0, 25);
    const saving = recorder.saveClip({ name: "that.reel" });
    recorder.advance(26);
    await saving;
    play(recorder, 26, 30);
    return { end: await recorder.finish(), names: (await reel.listDemos()).map((demo) => demo.name) };
  });
  assert.deepEqual([names, end], [["that.reel"], null]);
  assert.deepEqual(counts(await download(page, "that.reel")), range(0, 25));
});

for (const hasKeyframes of [true, false]) {
  test(`a late clip has the players, the map and its outline, ${hasKeyframes ? "with" : "without"} keyframes`, async (t) => {
    const page = await game(t);
    const heard = await page.evaluate(async (hasKeyframes) => {
      const recorder = await start({ name: "match.reel" });
      const state = recorder.channel("state");
      recorder.join(7, "Ada");
      recorder.join("9", "Bob\ud800");
      for (let tick = 0; tick < 500; tick++) {
        recorder.advance(tick, hasKeyframes ? (keyframe) => keyframe.put(state, {}) : undefined);
        const ada = { id: 7, x: tick, y: 1.5, password: "secret" };
        recorder.positions([ada, { id: 9, x: tick === 3 ? NaN : 0, y: 0 }]);
        if (tick === 20) recorder.leave(9, "timeout");
        if (tick === 30) recorder.changeMap("pit");
        if (tick === 30) recorder.setOutline({ bounds: [0, 0, 40, 30] });
      }
      recorder.chat("gg", { id: 7 });
      recorder.event("kick", { id: 7, audience: "staff" });
      recorder.mark("goal", "1:0", { subject: 7 });
      recorder.saveClip({ seconds: 1, name: "clip.reel" });
      await recorder.finish();
      return notices.map((notice) => notice.kind);
    }, hasKeyframes);
    assert.deepEqual(
      heard.filter((kind) => hasKeyframes || kind !== "no_keyframe"),
      ["bad_positions"],
    );
    const [match] = nativeJson("info", await download(page, "match.reel"));
    assert.deepEqual(match.keyframe_ticks.slice(0, 2), hasKeyframes ? [0, 31] : []);
    const clipFile = await download(page, "clip.reel");
    const [clip] = nativeJson("info", clipFile);
    assert.ok(clip.first_tick > 300);
    assert.deepEqual(clip.marks, [{ tick: 499, kind: "goal", label: "1:0", subject: "7" }]);
    const lines = nativeJson("cat", clipFile);
    const last = (/** @type {string} */ channel) => lines.findLast((line) => line.channel === channel);
    assert.deepEqual(last("roster").json, [{ id: "7", name: "Ada" }]);
    assert.equal(last("map").text, "pit");
    assert.equal(last("outline").schema, "tickreel.outline/1");
    assert.deepEqual(last("chat").json, { id: "7", text: "gg", name: "Ada" });
    assert.deepEqual([last("events-staff").audience, last("events-staff").schema], ["staff", "tickreel.event/1"]);
    assert.deepEqual(last("positions").decoded, [
      { id: "7", x: 499, y: 1.5 },
      { id: "9", x: 0, y: 0 },
    ]);
  });
}

test("an exception in the keyframe callback costs only that keyframe", async (t) => {
  const page = await game(t, /from the listener/);
  const { errors, heard } = await page.evaluate(async () => {
    const onNotice = (/** @type {Notice} */ notice) => {
      notices.push(notice);
      throw new Error("from the listener");
    };
    const recorder = await start({ name: "match.reel", keyframeSeconds: 1, onNotice });
    const count = recorder.channel("count");
    /** @type {Keyframe} */
    let kept;
    /** @type {((keyframe: Keyframe) => unknown)[]} */
    const callbacks = [
      (keyframe) => (keyframe.put(count, "half"), (kept = keyframe), JSON.parse("not JSON")),
      () => recorder.finish(),
      () => recorder.advance(99),
      async (keyframe) => keyframe.put(count, "half"),
    ];
    const errors = [];
    for (const [at, callback] of callbacks.entries()) {
      errors.push(await failure(() => recorder.advance(at * 10, callback)));
      play(recorder, at * 10, at * 10 + 9);
    }
    errors.push(await failure(() => kept.put(count, 0)));
    play(recorder, 40, 49);
    await recorder.finish();
    return { errors, heard: notices.map((notice) => notice.kind) };
  });
  assert.deepEqual(
    errors.map((error) => error.split(":")[0]),
    ["SyntaxError", "invalid", "invalid", "TypeError", "closed"],
  );
  assert.deepEqual(new Set(heard), new Set(["keyframes_refused"]));
  const file = await download(page, "match.reel");
  assert.deepEqual(nativeJson("info", file)[0].keyframe_ticks, [40]);
  assert.deepEqual(counts(file), range(0, 49));
});

test("a wrong argument is a clear error, and a record that it costs is a gap", async (t) => {
  const page = await game(t);
  const outcomes = await page.evaluate(async () => {
    // The types would refuse these calls, but not every game is type-checked.
    const { reel, start } = /** @type {any} */ (window);
    const [recorder, other] = [await start({ name: "match.reel" }), await start({ name: null })];
    const [json, bytes] = [recorder.channel("json"), recorder.channel("bytes", { encoding: "bytes" })];
    /** @type {[string, RegExp][]} */
    const outcomes = [];
    /** @type {(pattern: RegExp, call: () => unknown) => Promise<unknown>} */
    const expect = async (pattern, call) => outcomes.push([await failure(call), pattern]);
    await expect(/^TypeError: options must be an object/, () => reel.startRecording());
    await expect(/^TypeError: there is no option "tickrate"/, () => start({ tickrate: 1 }));
    await expect(/^invalid: "0" is not a tick rate/, () => start({ tickRate: 0 }));
    await expect(/^invalid: .*header/, () => start({ game: "x".repeat(1 << 21) }));
    await expect(/^invalid: .*must be at least 16384/, () => start({ partBytes: 1 }));
    await expect(/^RangeError: ringSeconds must be 0 or more/, () => start({ ringSeconds: NaN }));
    await expect(/^RangeError: name must be a file name/, () => start({ name: "../a.reel" }));
    await expect(/^TypeError: metadata.a must be a string/, () => start({ metadata: { a: 1 } }));
    await expect(/^invalid: there is nothing to clip/, () => recorder.saveClip());
    play(recorder, 0, 4);
    for (const tick of [-1, 0.5, NaN, 2 ** 53, 1n << 64n])
      await expect(/^RangeError: tick/, () => recorder.advance(tick));
    await expect(/^TypeError: tick must be a number/, () => recorder.advance("5"));
    await expect(/^TypeError: encoding must be one of/, () => recorder.channel("a", { encoding: "xml" }));
    await expect(/^invalid: .*audience/, () => recorder.channel("json", { audience: "staff" }));
    await expect(/^TypeError: channel must be/, () => recorder.record("json", 1));
    await expect(/^TypeError: channel must be/, () => recorder.record(other.channel("json"), 1));
    await expect(/^TypeError: .* must be bytes, not string/, () => recorder.record(bytes, "text"));
    await expect(/^TypeError: .* JSON can hold, not undefined/, () => recorder.record(json));
    await expect(/^TypeError: .*circular/, () => recorder.record(json, window));
    await expect(/^no error/, () => recorder.record(bytes, new Uint8Array(65 << 20)));
    await expect(/^TypeError: positions must be a list/, () => recorder.positions(new Map()));
    await expect(/^invalid: the outline is not valid/, () => recorder.setOutline({ bounds: [0, 0, 0, 0] }));
    await expect(/^TypeError: name must be a string/, () => recorder.join(1));
    await expect(/^not_found: /, () => reel.openDemo("missing.reel"));
    await expect(/^TypeError: name must be a string/, () => reel.deleteDemo());
    play(recorder, 5, 9);
    other.advance((1n << 64n) - 1n);
    other.saveClip({ seconds: Infinity, secondsAfter: Infinity });
    await Promise.all([recorder.finish(), recorder.finish(), other.finish()]);
    await expect(/^closed: the recording is finished/, () => recorder.record(json, 1));
    await expect(/^closed: the recording is finished/, () => recorder.advance(10));
    return outcomes;
  });
  for (const [outcome, pattern] of outcomes) assert.match(outcome, pattern);
  const file = await download(page, "match.reel");
  assert.deepEqual(counts(file), range(0, 9));
  assert.deepEqual(
    nativeJson("info", file)[0].gaps.map((/** @type {any} */ gap) => [gap.first_tick, gap.records_lost]),
    [[4, 6]],
  );
});

test("a worker records, and its page finds the demo", async (t) => {
  const script = `import * as reel from "/node_modules/tickreel/record.js";
    const recorder = await reel.startRecording({ game: "test", map: "box", tickRate: 10, name: "worker.reel" });
    recorder.advance(0);
    await recorder.finish();
    postMessage(await reel.downloadDemo("worker.reel").catch((error) => error.kind));`;
  writeFileSync(join(PROJECT, "recording-worker.js"), script);
  const page = await game(t);
  const outcome = await page.evaluate(async () => {
    const worker = new Worker("recording-worker.js", { type: "module" });
    /** @type {any} */
    const { data } = await new Promise((resolve) => (worker.onmessage = worker.onerror = resolve));
    return [data, (await stored("worker.reel"))?.name];
  });
  assert.deepEqual(outcome, ["unsupported", "worker.reel"]);
  assert.equal(verdict(await download(page, "worker.reel")), "whole");
});

test("the manual's samples record a match and a clip, and list them", async (t) => {
  const manual = readFileSync(join(ROOT, "docs/browser-recording.md"), "utf8");
  const samples = Array.from(manual.matchAll(/```js\n(.*?)```/gs), ([, sample]) => sample).join("\n");
  const given = `const players = [{ id: 7, x: 1, y: 2 }], world = { players }, inputs = { 7: "left" }, tick = 0;
    const showWarning = console.error;`;
  writeFileSync(join(PROJECT, "manual.html"), `${PAGE_HEAD}<script type="module">${given}\n${samples}</script>`);
  const page = await newPage(browser, t);
  const downloaded = page.waitForEvent("download");
  await page.goto(`${site.url}manual.html`);
  const [info] = nativeJson("info", await (await downloaded).path());
  assert.deepEqual([info.seal_reason, info.keyframe_ticks], ["finished", [0]]);
});

test("in node, the entry says that it needs a browser", async () => {
  const { startRecording, listDemos } = await importInstalled("tickreel/record");
  const expected = { kind: "unsupported", message: /needs a browser/ };
  await assert.rejects(startRecording({ game: "test", map: "box", tickRate: 10 }), expected);
  await assert.rejects(listDemos(), expected);
});
