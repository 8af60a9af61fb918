// Reading by URL from servers and caches that misbehave: the result is the right bytes, or an error that names the cause.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync, utimesSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Desk } from "../../../tests/browser/support/desk.js";
import { listen } from "../../../tests/browser/support/servers.js";
import { all, record } from "./support/native.js";
import { BINARY, GOLDEN, importInstalled } from "./support/package.js";

/** @import { IncomingMessage, ServerResponse } from "node:http" */

/** @type {typeof import("tickreel")} */
const { open, verify } = await importInstalled("tickreel");

/**
 * Five minutes of records that do not compress, which take many requests.
 * @param {string} name
 * @param {number} tickCount
 */
async function noise(name, tickCount) {
  const lines = Array.from({ length: tickCount }, (_, tick) => {
    const base64 = createHash("shake128", { outputLength: 400 }).update(`${name}${tick}`).digest("base64");
    const line = { tick, channel: "world", base64 };
    return tick % 50 === 0 ? [{ ...line, keyframe: true }, line] : [line];
  });
  return readFileSync(await record(name, lines.flat()));
}
const [demo, other] = await Promise.all([noise("noise.reel", 3000), noise("other.reel", 3100)]);

/**
 * Answers as a plain server with ranges does. `change` may alter the answer first.
 * @param {IncomingMessage} asked
 * @param {ServerResponse} answer
 * @param {Buffer} file
 * @param {(headers: Record<string, string | number>, body: Buffer) => Buffer | void} [change]
 */
function sendRange(asked, answer, file, change) {
  const [, first, last] = /^bytes=(\d+)-(\d*)$/.exec(asked.headers.range ?? "") ?? [];
  const body = file.subarray(Number(first), last ? Number(last) + 1 : undefined);
  if (body.length === 0) return void answer.writeHead(416, { "content-range": `bytes */${file.length}` }).end();
  const range = `bytes ${first}-${Number(first) + body.length - 1}/${file.length}`;
  const headers = { "content-range": range, "content-length": body.length, etag: `"${file.length}"` };
  const sent = change?.(headers, body) ?? body;
  answer.writeHead(206, headers);
  if (sent.length < body.length) answer.write(sent, () => answer.destroy());
  else answer.end(sent);
}

/**
 * Starts a proxy in front of `tickreel serve`, and gives its address and the bytes that it has passed on.
 * @param {import("node:test").TestContext} t
 * @param {Buffer} file It is served as `demos/a.reel`.
 * @param {(asked: IncomingMessage) => void} change
 */
async function behindProxy(t, file, change) {
  const desk = await Desk.create(BINARY);
  t.after(() => desk.close());
  writeFileSync(join(desk.replays, "a.reel"), file);
  // A file that has just been written would count as live.
  utimesSync(join(desk.replays, "a.reel"), 1e9, 1e9);
  await desk.serve();
  const passed = { bytes: 0 };
  const proxy = await listen(t, (asked, answer) => {
    change(asked);
    const forwarded = request(new URL(asked.url ?? "", desk.url), { headers: asked.headers }, (given) => {
      given.on("data", (chunk) => (passed.bytes += chunk.length));
      given.pipe(answer.writeHead(given.statusCode ?? 502, given.headers));
    });
    forwarded.on("error", () => answer.destroy()).end();
  });
  return { url: `${proxy}demos/a.reel`, passed };
}

/** @type {Record<string, (asked: IncomingMessage, answer: ServerResponse, number: number) => unknown>} */
const BEARABLE = {
  "knows no ranges": (_, answer) => answer.end(demo),
  "hides Content-Range": (asked, answer) => sendRange(asked, answer, demo, (it) => void delete it["content-range"]),
  "breaks off every answer": (asked, answer) => sendRange(asked, answer, demo, (_, body) => body.subarray(0, 9000)),
  "is often busy": (asked, answer, number) =>
    number % 3 === 0 ? answer.writeHead(503).end() : sendRange(asked, answer, demo),
};
for (const [fault, respond] of Object.entries(BEARABLE)) {
  test(`a demo is whole from a server that ${fault}`, async (t) => {
    let count = 0;
    const url = await listen(t, (asked, answer) => respond(asked, answer, count++));
    assert.equal((await verify(`${url}a.reel`)).verdict, "whole");
  });
}

/** @type {[string, RegExp, (asked: IncomingMessage, answer: ServerResponse, number: number) => unknown][]} */
const UNBEARABLE = [
  ["replaces the file", /has changed/, (asked, answer, number) => sendRange(asked, answer, number ? other : demo)],
  ["cuts the file", /has changed/, (asked, answer, n) => sendRange(asked, answer, n ? demo.subarray(0, 9e4) : demo)],
  ["stops knowing ranges", /dropping/, (asked, answer, n) => (n ? answer.end(demo) : sendRange(asked, answer, demo))],
  [
    "always gives the first range",
    /lack the Range header in its key/,
    (asked, answer) => sendRange(Object.assign(asked, { headers: { range: "bytes=0-16383" } }), answer, demo),
  ],
  [
    "sends more than the range",
    /more than was asked for/,
    (asked, answer) => sendRange(asked, answer, demo, (headers) => (delete headers["content-length"], demo)),
  ],
  ["offers too large a download", /over 1 GiB/, (_, it) => it.writeHead(200, { "content-length": 2e9 }).write("x")],
  ["refuses", /status 403/, (_, answer) => answer.writeHead(403).end()],
];
for (const [fault, cause, respond] of UNBEARABLE) {
  test(`a server that ${fault} is named as the cause, and the query is not repeated`, async (t) => {
    let count = 0;
    const url = await listen(t, (asked, answer) => respond(asked, answer, count++));
    await assert.rejects(verify(`${url}a.reel?signature=hunter2`), (/** @type {any} */ error) => {
      assert.match(error.message, cause);
      assert.doesNotMatch(error.message, /hunter2/);
      return error.kind === "io";
    });
  });
}

test("later parts are asked for with the same query", async (t) => {
  const url = await listen(t, (asked, answer) => {
    const [, name] = /^\/(parts(?:\.part2)?\.reel)\?key=a%20b$/.exec(asked.url ?? "") ?? [];
    if (name) sendRange(asked, answer, readFileSync(join(GOLDEN, "v1", name)));
    else answer.writeHead(404).end();
  });
  const { lastTick, gaps } = await open(join(GOLDEN, "v1/parts.reel"));
  for (const follow of [false, true]) {
    const opened = await open(`${url}parts.reel?key=a%20b`, { follow });
    assert.deepEqual([opened.lastTick, opened.gaps, opened.isLive], [lastTick, gaps, false]);
  }
});

/**
 * Starts a plain server with the first `size` bytes of the demo. Change the result's `size`, or give it a `refusal`.
 * @param {import("node:test").TestContext} t
 * @param {number} size
 * @param {number} ageSeconds How long ago the file is said to have changed.
 */
async function growing(t, size, ageSeconds = 0) {
  const served = { url: "", size, refusal: 0, requests: 0 };
  const times = { date: new Date(ageSeconds * 1000).toUTCString(), "last-modified": new Date(0).toUTCString() };
  const url = await listen(t, (asked, answer) => {
    served.requests++;
    if (served.refusal) answer.writeHead(served.refusal).end();
    else sendRange(asked, answer, demo.subarray(0, served.size), (it) => void Object.assign(it, times));
  });
  return Object.assign(served, { url: `${url}a.reel` });
}

test("a growing file on a plain server is followed to its seal", async (t) => {
  const served = await growing(t, 100_000);
  const followed = await open(served.url, { follow: true });
  assert.ok(followed.isLive);
  const entries = all(followed.read());
  for (served.size of [300_001, 700_002, demo.length]) await followed.changed();
  assert.deepEqual(await entries, await all((await open(demo)).read()));
});

test("a file on a plain server has ended only if it is asked for and has not grown", async (t) => {
  const [grown, stopped] = await Promise.all([growing(t, 100_000, 9), growing(t, 100_000, 9)]);
  const both = await Promise.all([grown, stopped].map(({ url }) => open(url, { follow: true })));
  // Nobody asks, as in a hidden tab, until the files' 10 seconds are over.
  await sleep(1100);
  grown.size = demo.length;
  for (const followed of both) while (await followed.changed());
  assert.deepEqual(
    both.map(({ gaps }) => gaps.map(({ cause }) => cause)),
    [[], ["unfinished"]],
  );
});

test("a plain server is not flooded while a file lacks its header", async (t) => {
  const served = await growing(t, 20);
  const start = performance.now();
  const opening = open(served.url, { follow: true });
  while (served.requests < 5) await sleep(10);
  assert.ok(performance.now() - start > 500, "each of the requests in between is followed by a pause");
  served.size = demo.length;
  assert.equal((await opening).header.game, (await open(demo)).header.game);
});

test("a followed match whose server is lost is not called damaged", async (t) => {
  const served = await growing(t, 100_000);
  const followed = await open(served.url, { follow: true });
  served.refusal = 403;
  while (await followed.changed());
  assert.deepEqual(
    followed.gaps.map(({ cause }) => cause),
    ["unfinished"],
  );
  assert.match(followed.warnings.join(), /status 403/);
});

test("a cache that drops Range in front of tickreel's server changes no record", async (t) => {
  let count = 0;
  const { url } = await behindProxy(t, demo, (asked) => void (count++ > 0 && delete asked.headers.range));
  const range = { from: 2000, to: 2010 };
  assert.deepEqual(await all((await open(url)).read(range)), await all((await open(demo)).read(range)));
  const always = await behindProxy(t, demo, (asked) => void delete asked.headers.range);
  assert.equal((await verify(always.url)).verdict, "whole");
});

test("a crashed match opens by the server's index, and not by being downloaded", async (t) => {
  const crashed = demo.subarray(0, 1_000_000);
  const { url, passed } = await behindProxy(t, crashed, () => {});
  assert.equal((await open(url)).lastTick, (await open(crashed)).lastTick);
  assert.ok(passed.bytes < crashed.length / 10, `${passed.bytes} bytes were fetched`);
});
