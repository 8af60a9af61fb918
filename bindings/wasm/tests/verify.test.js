// Verifying against what the user trusts, with progress and cancelling.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { copyFile, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { native, record } from "./support/native.js";
import { GOLDEN, PROJECT, importInstalled } from "./support/package.js";

/** @type {typeof import("tickreel")} */
const { verify } = await importInstalled("tickreel");
const golden = (/** @type {string} */ name) => join(GOLDEN, name);
const KEYED = golden("v1/keyed.reel");
const ZIP = golden("v2/export/export.zip");
const key = await readFile(golden("v1/server.key.pub"), "utf8");
const evidence = await readFile(golden("v1/keyed.json"), "utf8");
const hash = JSON.parse((await verify(KEYED)).json).final_hash;

test("each kind of trust gives the command's JSON, and the tone says what was checked", async () => {
  const otherKey = golden("v2/export/server.key.pub");
  const filed = golden("v2/export/filed.json");
  /** @type {[string, import("tickreel").Trust, string[], string][]} */
  const cases = [
    [KEYED, {}, [], "neutral"],
    [KEYED, { publicKey: key }, ["--public-key", key], "good"],
    [KEYED, { finalHash: hash }, ["--expect", hash], "good"],
    [KEYED, { evidence }, ["--evidence", golden("v1/keyed.json")], "good"],
    [KEYED, { publicKey: await readFile(otherKey) }, ["--public-key", otherKey], "bad"],
    [KEYED, { publicKey: [await readFile(otherKey), key] }, ["--public-key", otherKey, "--public-key", key], "good"],
    [golden("v1/plain.reel"), { finalHash: hash }, ["--expect", hash], "bad"],
    [ZIP, { evidence: await readFile(filed) }, ["--evidence", filed], "caution"],
    [ZIP, { publicKey: key }, ["--public-key", key], "bad"],
  ];
  for (const [path, trust, flags, tone] of cases) {
    const [report, { stdout }] = await Promise.all([verify(path, trust), native(["verify", "--json", path, ...flags])]);
    assert.deepEqual([report.json, report.tone], [stdout.trimEnd(), tone]);
  }
});

test("nothing inside a zip vouches for it", async () => {
  const report = await verify(golden("v2/export/zipped-again.zip"));
  assert.match(report.headline, /not checked for forgery/);
  assert.equal(JSON.parse(report.json).authenticated_ticks, null);
});

test("evidence, keys and hashes work as people paste and save them", async () => {
  const forms = (/** @type {string} */ text) => [
    `\n  ${text}\n\n`,
    `\ufeff${text.replaceAll("\n", "\r\n")}`,
    `\`\`\`\n${text.trim()}\n\`\`\``,
    Buffer.from(`\ufeff${text}`, "utf16le"),
    new File([text], "saved.txt"),
    new TextEncoder().encode(text).buffer,
  ];
  const trusts = [
    ...[...forms(key), key.toUpperCase()].map((publicKey) => ({ publicKey })),
    ...[...forms(hash), hash.toUpperCase()].map((finalHash) => ({ finalHash })),
    ...[...forms(evidence), JSON.parse(evidence)].map((evidence) => ({ evidence })),
  ];
  for (const [at, trust] of trusts.entries()) assert.equal((await verify(KEYED, trust)).tone, "good", `form ${at}`);
});

test("what cannot be trusted is refused, and never repeated or ignored", async () => {
  const secret = await readFile(golden("v1/server.key"), "utf8");
  const digits = /[0-9a-f]{64}/.exec(secret)?.[0] ?? "";
  for (const option of ["publicKey", "finalHash", "evidence"]) {
    for (const value of [secret, "", new Uint8Array(2 << 20)]) {
      await assert.rejects(verify(KEYED, { [option]: value }), (/** @type {any} */ error) => {
        return error.kind === "bad_trust" && error.message.startsWith(option) && !error.message.includes(digits);
      });
    }
    await assert.rejects(verify(KEYED, { [option]: null }), TypeError);
  }
  await assert.rejects(verify(KEYED, { publicKey: [] }), TypeError);
  await assert.rejects(verify(KEYED, /** @type {any} */ ({ publickey: key })), /no option "publickey"/);
});

test("a changed byte in a zip is red, whether its entry is stored or compressed", async () => {
  for (const name of ["export.zip", "zipped-again.zip"]) {
    const bytes = await readFile(golden(`v2/export/${name}`));
    bytes[bytes.indexOf("match.part2.reel") + 300] ^= 1;
    const path = join(PROJECT, name);
    await writeFile(path, bytes);
    const [report, { stdout }] = await Promise.all([verify(path), native(["verify", "--json", path])]);
    assert.deepEqual([report.tone, report.verdict, report.json], ["bad", "damaged", stdout.trimEnd()]);
  }
});

test("a file that is named as a part of another recording gets its own verdict", async () => {
  await copyFile(golden("v1/parts.reel"), join(PROJECT, "mixed.reel"));
  await copyFile(golden("v1/damaged.reel"), join(PROJECT, "mixed.part2.reel"));
  for (const path of [join(PROJECT, "mixed.reel"), join(PROJECT, "mixed.part2.reel")]) {
    assert.equal((await verify(path)).json, (await native(["verify", "--json", path])).stdout.trimEnd());
  }
});

test("progress rises to the total, and aborting or throwing from it stops the work", async () => {
  const lines = Array.from({ length: 60 }, (_, at) => {
    return { tick: at * 10, channel: "noise", base64: randomBytes(60_000).toString("base64") };
  });
  const path = await record("large.reel", lines, "--compression", "off");
  /** @type {import("tickreel").Progress[]} */
  const seen = [];
  await verify(path, { onProgress: (progress) => seen.push(progress) });
  const size = (await readFile(path)).length;
  assert.ok(seen.length > 3 && seen.every(({ doneBytes }, at) => doneBytes >= (seen[at - 1]?.doneBytes ?? 0)));
  assert.deepEqual(seen.at(-1), { doneBytes: size, totalBytes: size });

  const controller = new AbortController();
  let calls = 0;
  const onProgress = () => void (++calls === 2 && controller.abort());
  await assert.rejects(verify(path, { onProgress, signal: controller.signal }), { name: "AbortError" });
  assert.equal(calls, 2);
  await assert.rejects(verify(path, { signal: controller.signal }), { name: "AbortError" });
  await assert.rejects(verify(path, { onProgress: () => assert.fail("mine") }), { message: "mine" });
});
