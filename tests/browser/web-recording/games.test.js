// The Rust games of `examples/web-recording`, which record to the browser's storage. `.ci/web-recording` builds them.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createReadStream, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { basename, extname, join } from "node:path";
import { after, test } from "node:test";

import { launch, newPage } from "../support/browser.js";
import { until } from "../support/desk.js";

/** @import { AddressInfo } from "node:net" */
/** @import { Download } from "playwright-core" */

const BINARY = process.env.REEL_BINARY ?? join(import.meta.dirname, "../../../target/debug/tickreel");
/** The folder that holds each built game's folder. */
const GAMES = process.env.REEL_GAMES ?? join(import.meta.dirname, "../../../dist");
/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };
const folder = mkdtempSync(join(tmpdir(), "tickreel-recording-"));
const browser = await launch();
after(() => browser.close().then(() => rmSync(folder, { recursive: true })));

/**
 * Runs a game in a page, and collects what it logs and downloads.
 * @param {import("node:test").TestContext} t
 * @param {string} program
 */
async function run(t, program) {
  const server = createServer((request, response) => {
    const file = basename(request.url ?? "");
    const stream = createReadStream(join(GAMES, program, file)).on("error", () => response.writeHead(404).end());
    stream.pipe(response.setHeader("content-type", TYPES[extname(file)] ?? "text/plain"));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const page = await newPage(browser, t);
  /** @type {string[]} */
  const log = [];
  /** @type {Download[]} */
  const downloads = [];
  page.on("console", (message) => log.push(message.text()));
  page.on("download", (download) => downloads.push(download));
  await page.goto(`http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}/index.html`);
  return {
    page,
    /** @param {RegExp} pattern */
    logged: (pattern) => until(`the game to log ${pattern}`, () => log.map((line) => pattern.exec(line)).find(Boolean)),
    /** @param {string} prefix */
    async downloaded(prefix) {
      const found = await until(prefix, () => downloads.find((one) => one.suggestedFilename().startsWith(prefix)));
      const path = join(folder, found.suggestedFilename());
      await found.saveAs(path);
      return path;
    },
  };
}

/** @param {string[]} args */
function verify(...args) {
  const { verdict, first_tick, last_tick } = JSON.parse(
    String(spawnSync(BINARY, ["verify", "--json", ...args]).stdout),
  );
  return [verdict, first_tick, last_tick];
}

test("a Bevy game stores its match and a clip whose evidence holds, and lists them on its next visit", async (t) => {
  const game = await run(t, "record-with-bevy");
  const [clip, match] = [await game.downloaded("clip-"), await game.downloaded("match-")];
  const evidence = join(folder, "evidence.json");
  writeFileSync(evidence, (await game.logged(/evidence: (\{[^}]*"clip-[^}]*\})/))[1]);
  assert.deepEqual(verify(clip, "--evidence", evidence), ["whole", 0, 99]);
  assert.deepEqual(verify(match, "--evidence", evidence), ["whole", 0, 255]);
  await game.page.reload();
  await game.logged(/stored: match-\w+\.reel has \d+ bytes/);
  await game.logged(/stored: clip-\w+\.reel has \d+ bytes/);
});

test("a Rust game stores its match, and is told on its next visit that the name is in use", async (t) => {
  const game = await run(t, "record-without-bevy");
  assert.deepEqual(verify(await game.downloaded("match.reel")), ["whole", 0, 89]);
  await game.page.reload();
  await game.logged(/"match.reel": it already exists/);
});
