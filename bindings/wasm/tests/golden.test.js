// Every golden demo gets the same verdict and records from the package as from the native command.

import assert from "node:assert/strict";
import { copyFile, readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { after, test } from "node:test";

import { launch, newPage } from "../../../tests/browser/support/browser.js";
import { native } from "./support/native.js";
import { observe } from "./support/observe.js";
import { GOLDEN, PROJECT, importInstalled, serveProject } from "./support/package.js";

/** @typedef {Awaited<ReturnType<typeof observe>>} Observed */

const names = (await readdir(GOLDEN, { recursive: true })).filter((name) => /\.(reel|zip)$/.test(name)).sort();
assert.ok(names.length > 50);
/** The command also checks the parts before a named one, which a browser cannot look for. */
const firstParts = names.filter((name) => !/\.part\d+\.reel$/.test(name));
const expected = new Map();
for (const name of names) expected.set(name, await askCommand(join(GOLDEN, name)));

await copyFile(join(import.meta.dirname, "support/observe.js"), join(PROJECT, "observe.js"));
const [server, browser] = await Promise.all([serveProject(), launch()]);
after(async () => {
  server.close();
  await browser.close();
});

test("in node, by path", async () => {
  const tickreel = await importInstalled("tickreel");
  for (const name of names)
    compare(name, await observe(tickreel, join(GOLDEN, name)), `${dirname(join(GOLDEN, name))}/`);
});

test("on a page, as files in any order", async (t) => {
  const page = await newPage(browser, t);
  await page.goto(server.url);
  for (const name of firstParts) {
    const parts = names.filter((other) => other.replace(/\.part\d+\.reel$/, ".reel") === name);
    const observed = await page.evaluate(async (parts) => {
      const fetched = parts.map(async (part) => {
        return new File([await (await fetch(`golden/${part}`)).blob()], part.replace(/.*\//, ""));
      });
      const { observe, toJson } = await import(`${location.origin}/observe.js`);
      return toJson(await observe(await import("tickreel"), await Promise.all(fetched)));
    }, parts);
    compare(name, JSON.parse(observed), "");
  }
});

test("in a worker, by a relative URL", async (t) => {
  const page = await newPage(browser, t);
  await page.goto(server.url);
  const source = `import * as tickreel from "./node_modules/tickreel/index.js"; import { observe, toJson } from "./observe.js";
    onmessage = async ({ data }) => postMessage(toJson(await observe(tickreel, data).catch(String)));`;
  await page
    .context()
    .route("**/worker.js", (route) => route.fulfill({ contentType: "text/javascript", body: source }));
  const worker = await page.evaluateHandle(() => new Worker("worker.js", { type: "module" }));
  for (const name of firstParts) {
    const observed = await worker.evaluate((worker, url) => {
      worker.postMessage(url);
      return new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
    }, `golden/${name}`);
    compare(name, JSON.parse(observed), `${server.url}golden/${dirname(name)}/`);
  }
});

/** @param {string} path */
async function askCommand(path) {
  const ask = (/** @type {string[]} */ ...args) => native([...args, path]);
  const [json, words, lines, shown] = await Promise.all([
    ask("verify", "--json"),
    ask("verify"),
    ask("cat", "--json"),
    ask("cat"),
  ]);
  const local = (/** @type {string} */ text) => text.replaceAll(`${dirname(path)}/`, "");
  const entries = lines.stdout.split("\n").filter(Boolean);
  return {
    json: local(json.stdout.trimEnd()),
    words: local(words.stdout),
    entries: entries.map((line) => JSON.parse(line)).filter(({ type }) => type !== "tick"),
    shown: shown.stdout,
    catCode: lines.code,
    catErrors: local(lines.stderr),
  };
}

/**
 * @param {string} name
 * @param {Observed} observed
 * @param {string} folder How the package names the demo's folder.
 */
function compare(name, observed, folder) {
  const wanted = expected.get(name);
  const local = (/** @type {string} */ text) => text.replaceAll(folder, "");
  const { report, entries, error } = observed;
  if ("kind" in report) {
    assert.deepEqual([report.kind, local(report.message)], ["not_a_demo", JSON.parse(wanted.json).error], name);
  } else {
    assert.equal(local(report.json), wanted.json, name);
    assert.equal(report.verdict, JSON.parse(wanted.json).verdict, name);
    const findings = report.findings.flatMap(({ label, lines }) => [label, ...lines]);
    const said = [`${name.replace(/.*\//, "")}:`, report.headline, ...findings].join(" ");
    assert.equal(wanted.words.replace(/\s+/g, " ").slice(0, local(said).length), local(said), name);
  }

  // The command warns where the package gives an entry for a missing start or end.
  const isEdge = (/** @type {any} */ entry) => ["missing_part", "unfinished"].includes(entry.cause);
  const inside = entries.filter((entry) => !isEdge(entry));
  assert.equal(inside.length, wanted.entries.length, name);
  for (const [at, entry] of inside.entries()) {
    assert.deepEqual(asLine(entry, wanted.entries[at]), wanted.entries[at], name);
    if ("readable" in entry) assert.ok(wanted.shown.includes(`| ${entry.readable}\n`), `${name}: ${entry.readable}`);
  }
  const isUnfinished =
    error?.kind === "unfinished" || entries.some((entry) => "cause" in entry && entry.cause === "unfinished");
  assert.equal(isUnfinished, wanted.catErrors.includes("the demo is unfinished"), name);
  const failure = error?.kind === "unfinished" ? null : error;
  assert.equal(failure?.kind, [undefined, "damaged", "not_a_demo"][wanted.catCode], name);
  if (failure) assert.ok(wanted.catErrors.includes(local(failure.message)), `${name}: ${failure.message}`);
}

/**
 * An entry as `tickreel cat --json` writes it. `model` is that line, and tells in which forms it gives the payload.
 * @param {any} entry
 * @param {object} model
 */
function asLine(entry, model) {
  const { type, tick, channel } = entry;
  const unlessPublic = (/** @type {string} */ audience) => (audience === "public" ? undefined : audience);
  const ifIn = (/** @type {string} */ key, /** @type {unknown} */ value) => (key in model ? value : undefined);
  let line;
  if (type === "mark") {
    line = { ...entry, subject: entry.subject ?? undefined, audience: unlessPublic(entry.audience) };
  } else if (type === "gap") {
    const { firstTick, lastTick, recordsLost, cause } = entry;
    const audience = cause === "withheld" ? entry.audience : undefined;
    line = { type, first_tick: firstTick, last_tick: lastTick, records_lost: recordsLost, cause, audience };
  } else {
    line = {
      tick,
      channel: channel.name,
      schema: channel.schema ?? undefined,
      audience: unlessPublic(channel.audience),
      encoding: ifIn("base64", channel.encoding === "bytes" ? undefined : channel.encoding),
      keyframe: entry.isKeyframe || undefined,
      reset: entry.isReset || undefined,
      base64: ifIn("base64", entry.base64),
      text: ifIn("text", entry.text),
      json: ifIn("json", entry.value),
      decoded: ifIn("decoded", entry.value),
    };
  }
  return Object.fromEntries(Object.entries(line).filter(([, value]) => value !== undefined));
}
