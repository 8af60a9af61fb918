// The checker, opened from the disk with the network off.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFile, cp, mkdir, readFile, readdir, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { after, test } from "node:test";

import { assertAccessible, launch, newPage } from "../../../tests/browser/support/browser.js";
import { Watch } from "../../../tests/browser/support/watch.js";
import { Checker, makeCase, pack } from "./support/checker.js";

const GOLDEN = join(import.meta.dirname, "../../../tests/golden");
const HOSTILE = '<img src=x onerror="alert(1)">\u202e';
const FIRST_TICK = 1000;
const game = { seconds: 40, rate: 16, firstTick: FIRST_TICK, players: ["Ada", HOSTILE, "Céline"], map: "<b>yard</b>" };

const [browser, real, forged] = await Promise.all([launch(), makeCase(game), makeCase(game)]);
after(() => Promise.all([browser.close(), real.desk.close(), forged.desk.close()]));

/** @type {(t: import("node:test").TestContext, options?: Parameters<typeof newPage>[2]) => Promise<Checker>} */
const open = async (t, options) => Checker.open(await newPage(browser, t, options));
const inOneLine = (/** @type {string} */ text) => text.replace(/\s+/g, " ").trim();

/**
 * Fails unless the page's verdicts have the command's words, and the tone of its exit codes.
 * @param {Checker} checker
 * @param {string[]} files
 * @param {string[]} flags
 */
async function assertAsNative(checker, files, ...flags) {
  const verdicts = await checker.verdicts();
  const firsts = files.filter((file) => !file.includes(".part"));
  assert.deepEqual(verdicts.map(({ name }) => name).sort(), firsts.map((file) => basename(file)).sort());
  for (const file of firsts) {
    const name = basename(file);
    const native = spawnSync(real.desk.binary, ["verify", name, ...flags], { cwd: dirname(file), encoding: "utf8" });
    const shown = verdicts.find((verdict) => verdict.name === name);
    assert(shown);
    const tones = [flags.length > 0 ? ["good"] : ["neutral"], ["bad"], ["unchecked"], ["warn"]][native.status ?? 2];
    assert(tones.includes(shown.tone), `${name} is ${shown.tone}, and the command exits with ${native.status}`);
    if (native.stdout === "") {
      assert.equal(`error: ${name}: ${shown.headline.replace("not checked: ", "")}`, native.stderr.trim());
    } else {
      const findings = shown.findings.replace(/ Signed with .*/, "").replace(" Files ", " ");
      assert.equal(inOneLine(`${name}: ${shown.headline} ${findings}`), inOneLine(native.stdout));
    }
  }
}

test("golden demos and exports get the command's verdict", async (t) => {
  const checker = await open(t);
  const files = [];
  for (const folder of ["v1", "v2/edges", "v2/export", "v2/moments"]) {
    const names = (await readdir(join(GOLDEN, folder))).filter((name) => /\.(reel|zip)$/.test(name));
    files.push(...names.map((name) => join(GOLDEN, folder, name)));
  }
  await checker.choose(...files);
  await assertAsNative(checker, files);
  assert.equal((await checker.verdicts())[0].tone, "bad", "failures come first");

  const key = join(GOLDEN, "v1/server.key.pub");
  await checker.paste(`The key is\r\n\`${(await readFile(key, "utf8")).trim().toUpperCase()}\`. Have a good day`);
  await checker.trust();
  await assertAsNative(checker, files, "--public-key", (await readFile(key, "utf8")).trim());

  await checker.page.getByRole("button", { name: "Watch parts.reel" }).click();
  assert((await (await new Watch(checker.page).loaded()).state()).lastTick > 0);
});

test("an export is genuine against what the reader trusts, and opens at its moment", async (t) => {
  const checker = await open(t);
  const { page } = checker;
  await assertAccessible(page);
  await checker.drop(real.key, real.zip);
  assert.match((await checker.verdicts())[0].headline, /^intact, but not checked for forgery/);
  const digits = (await readFile(real.key, "utf8")).trim().split(":")[1];
  assert.equal((await page.locator("#vouchers .fingerprint").textContent())?.replaceAll(" ", ""), digits);
  await checker.match.getByText(/tick 1320.*only a claim/).waitFor();

  await checker.trust();
  assert.match((await checker.verdicts())[0].headline, /^genuine, vouched for by the public key; left out/);
  await checker.remove("Public key server.key.pub");
  assert.match((await checker.verdicts())[0].headline, /^intact, but not checked/);

  await writeFile(real.path("filed.json"), real.evidence);
  await checker.paste(`> \`\`\`json\n> ${real.evidence.replaceAll("\n", "\n> ").replaceAll('"', "”")}\n> \`\`\``);
  await checker.trust();
  await assertAsNative(checker, [real.zip], "--evidence", "filed.json");
  await checker.match.getByText(/tick 1320.*the moderator's claim/).waitFor();

  const watch = await new Watch(page).loaded();
  const opened = await watch.state();
  await page.getByText("tick 1320", { exact: false }).and(page.locator(".tr-wall")).waitFor();
  assert.equal(opened.followed, "p1");
  await watch.timeline.click({ position: { x: 30, y: 10 } });
  assert((await (await watch.loaded()).tick()) < opened.tick);
  await page.getByRole("button", { name: "Go to the moment" }).click();
  assert.equal(await watch.tick(), opened.tick);
  assert.equal(await page.getByRole("button", { name: "Copy link" }).count(), 0);

  const text = (await checker.match.textContent()) ?? "";
  assert(
    text.includes(HOSTILE.replace("\u202e", "\ufffd")) && text.includes("<b>yard</b>") && !text.includes("\u202e"),
  );
  assert.equal(await page.locator("main img").count(), 0);
  await assertAccessible(page);
  await page.setViewportSize({ width: 360, height: 720 });
  await assertAccessible(page);
});

test("forged zips are red against the real key, and never genuine without one", async (t) => {
  const inside = (/** @type {typeof real} */ from, /** @type {string} */ name) => from.path(`unpacked/${name}`);
  const altered = await readFile(inside(real, "match.reel"));
  altered[altered.length >> 1] ^= 1;
  await writeFile(real.path("match.reel"), altered);
  await copyFile(forged.key, inside(forged, "server.key.pub"));
  const zips = [
    pack(real.path("altered.zip"), [real.path("match.reel"), inside(real, "evidence.json")]),
    pack(
      real.path("signed-again.zip"),
      ["match.reel", "evidence.json", "server.key.pub"].map((name) => inside(forged, name)),
    ),
    pack(real.path("swapped.zip"), [inside(real, "match.reel"), inside(forged, "evidence.json")]),
  ];
  const checker = await open(t);
  await checker.drop(...zips);
  await assertAsNative(checker, zips);
  for (const { tone, headline } of await checker.verdicts()) assert(tone !== "good" && !headline.includes("genuine"));
  assert.equal(await checker.page.locator("#vouchers li").count(), 0);

  // Bare digits, which could be a key or a hash.
  await checker.paste((await readFile(real.key, "utf8")).split(":")[1]);
  await checker.trust();
  assert.deepEqual(
    (await checker.verdicts()).map(({ tone }) => tone),
    ["bad", "bad", "bad"],
  );
  await checker.drop(real.match);
  assert.deepEqual(
    (await checker.verdicts()).map(({ tone }) => tone),
    ["bad", "bad", "bad", "good"],
  );
});

test("the key and the evidence of an unpacked zip vouch for nothing", async (t) => {
  await cp(forged.path("unpacked"), forged.path("Appeal"), { recursive: true });
  await copyFile(forged.key, forged.path("Appeal/server.key.pub"));
  await writeFile(forged.path("Appeal/._match.reel"), "attributes");
  const checker = await open(t);
  await checker.drop(forged.path("Appeal"));
  const [unanswered, ...others] = await checker.verdicts();
  assert.deepEqual([unanswered.name, others], ["Appeal/match.reel", []]);
  assert.match(unanswered.headline, /^intact, but not checked for forgery/);
  await checker.match.getByText(/tick 1320.*only a claim/).waitFor();
  await checker.page.getByText(/Not used: Appeal\/report.html/).waitFor();
  await assertAccessible(checker.page);

  const doubt = checker.page.getByRole("button", { name: "It came with the recording" });
  await doubt.first().click();
  await doubt.click();
  assert.deepEqual(await checker.verdicts(), [unanswered]);
  await checker.choose(real.key);
  await checker.trust();
  assert.equal((await checker.verdicts())[0].tone, "bad");
  await checker.match.getByText("fails its check").waitFor();
});

test("a verdict never outlives its inputs, and a check can be cancelled", async (t) => {
  const checker = await open(t);
  const { page } = checker;
  await checker.choose(real.zip, real.key);
  await checker.trust();
  assert.match((await checker.verdicts())[0].headline, /^genuine/);
  await checker.choose(forged.zip);
  assert.deepEqual(
    (await checker.verdicts()).map(({ name, tone }) => [name, tone]),
    [["appeal.zip", "bad"]],
  );
  await page.getByText("in place of the earlier file").waitFor();

  // In one task, so that the check cannot end in between.
  const shownMeanwhile = await page.evaluate(() => {
    /** @type {HTMLElement} */ (document.querySelector("#vouchers .remove")).click();
    const shown = document.querySelectorAll("article, tickreel-player").length;
    document.getElementById("cancel")?.click();
    return shown;
  });
  assert.equal(shownMeanwhile, 0);
  await page.locator("#doing").getByText("cancelled").waitFor();
  await page.getByRole("button", { name: "Check again" }).click();
  assert.match((await checker.verdicts())[0].headline, /^intact, but not checked/);
  await checker.remove("appeal.zip");
  assert.equal(await page.locator("article, tickreel-player").count(), 0);
});

test("what cannot be used says why", async (t) => {
  const checker = await open(t);
  const { page } = checker;
  const secret = await readFile(real.path("server.key"), "utf8");
  await checker.drop(real.path("server.key"));
  await checker.paste(secret);
  assert.equal(await page.locator("#refused").getByText("it holds a secret key").count(), 2);
  assert(!(await page.content()).includes(secret.trim().split(":")[1]));
  assert.equal(await page.locator("#vouchers li").count(), 0);

  await mkdir(real.path("odd"));
  const odd = (/** @type {string} */ name) => real.path(`odd/${name}`);
  await writeFile(odd("large.reel"), Buffer.alloc((16 << 20) + 1));
  await writeFile(odd("<i>text.reel"), "This is a letter, and no recording.");
  await copyFile(join(GOLDEN, "v1/parts.reel"), odd("parts.reel"));
  await copyFile(join(GOLDEN, "v1/parts.part2.reel"), odd("parts.part2 (1).reel"));
  const zip = pack(odd("repacked.zip"), [odd("large.reel")], "DEFLATED");
  await checker.drop(zip, ...["<i>text.reel", "parts.reel", "parts.part2 (1).reel"].map(odd));
  const unchecked = (await checker.verdicts()).filter(({ tone }) => tone === "unchecked");
  assert.deepEqual(
    unchecked.map(({ name }) => name),
    ["repacked.zip", "<i>text.reel"],
  );
  assert.match(unchecked[0].headline, /more than 16 MiB: unpack it first/);
  await page.getByText("more of this match is in parts.part2 (1).reel").waitFor();

  await copyFile(zip, odd("key.docx"));
  await checker.drop(odd("key.docx"));
  await page.locator("#refused").getByText("it is a document").waitFor();
  // A later file of the same name is no recording, so the first one's verdict must go.
  await writeFile(odd("parts.reel"), secret);
  await checker.drop(odd("parts.reel"));
  assert(!(await checker.verdicts()).some(({ name }) => name === "parts.reel"));
});

test("the page's policy forbids requests, and it has its version and licences", async (t) => {
  const { page } = await open(t, { expected: /Content Security Policy/ });
  // Without the policy, this request would succeed even with the network off.
  const attempt = () =>
    fetch("data:,").then(
      () => "made",
      () => "refused",
    );
  assert.equal(await page.evaluate(attempt), "refused");
  const started = page.waitForEvent("worker");
  await new Checker(page).drop(real.match);
  await started;
  await new Watch(page).loaded();
  assert.equal(await page.workers().at(-1)?.evaluate(attempt), "refused");

  await page.getByText(`Version ${(await real.desk.run("--version")).trim().split(" ")[1]}`).waitFor();
  await page.getByText("Licences:").click();
  await page.getByText(/zstd-sys .*, zstd\/LICENSE/).waitFor();
  await page.getByText("The Rust Standard Library is dual-licensed").waitFor();
});
