// The tarball as a whole: its files, its types, bundlers, the manual's samples, and memory.

import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { copyFile, readFile, readdir, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { build } from "esbuild";

import { launch, newPage } from "../../../tests/browser/support/browser.js";
import { GOLDEN, PROJECT, ROOT, serveProject } from "./support/package.js";

const INSTALLED = join(PROJECT, "node_modules/tickreel");

/**
 * Runs a program in the project, and gives what it printed. It fails with that unless the program exits with 0.
 * @param {string} program
 * @param {string[]} args
 */
async function run(program, ...args) {
  const running = promisify(execFile)(program, args, { cwd: PROJECT, timeout: 120_000 });
  return (await running.catch((error) => assert.fail(`${error.message}${error.stdout}`))).stdout;
}

test("it has its licences and no dependency, and names no folder of the machine that built it", async () => {
  const manifest = JSON.parse(await readFile(join(INSTALLED, "package.json"), "utf8"));
  assert.deepEqual([manifest.dependencies, manifest.scripts], [undefined, undefined]);
  const names = await readdir(INSTALLED);
  for (const name of ["README.md", "LICENSE-MIT", "LICENSE-APACHE"]) assert.ok(names.includes(name), name);
  const notices = await readFile(join(INSTALLED, "THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const crate of ["zstd-sys", "ed25519-dalek", "zip", "wasm-bindgen"]) assert.ok(notices.includes(`\n${crate} `));

  const scripts = names.filter((name) => name.endsWith(".js"));
  const texts = await Promise.all(scripts.map((name) => readFile(join(INSTALLED, name), "utf8")));
  // The first bytes of xz, in base64.
  const packed = texts.flatMap((text) => [...text.matchAll(/\/Td6WFoA[A-Za-z0-9+/]{1000}[^"'\\]*/g)]);
  const modules = packed.map(([base64]) =>
    execFileSync("xz", ["--decompress"], {
      input: Buffer.from(base64, "base64"),
      encoding: "latin1",
      maxBuffer: Infinity,
    }),
  );
  assert.ok(modules.length > 0);
  for (const text of [...texts, ...modules]) {
    for (const folder of [`${ROOT}/`, `${homedir()}/.`])
      assert.ok(!text.includes(folder), `it names ${folder}, as only a build with --debug may`);
  }
});

test("a strict TypeScript project can use it, and so can the manual's samples", async () => {
  await copyFile(join(import.meta.dirname, "consumer/types.ts"), join(PROJECT, "types.ts"));
  const files = ["types.ts"];
  for (const page of [join(ROOT, "docs/javascript.md"), join(INSTALLED, "README.md")]) {
    for (const [, sample] of (await readFile(page, "utf8")).matchAll(/^```[jt]s\n(.*?)^```$/gms)) {
      files.push(`sample-${files.length}.ts`);
      await writeFile(join(PROJECT, files[files.length - 1]), sample);
    }
  }
  assert.ok(files.length > 5);
  const tsc = [join(ROOT, "node_modules/.bin/tsc"), "--strict", "--noEmit", "--target", "es2022", ...files];
  await run(tsc[0], ...tsc.slice(1), "--module", "nodenext");
  await run(tsc[0], ...tsc.slice(1), "--module", "preserve", "--moduleResolution", "bundler");
});

test("a bundler needs no setting for it", async (t) => {
  const contents = `import { verify } from "tickreel";
    verify("golden/v1/parts.reel").then(({ verdict }) => (document.title = verdict));`;
  await build({
    stdin: { contents, resolveDir: PROJECT },
    bundle: true,
    minify: true,
    outfile: join(PROJECT, "app.js"),
  });
  const [server, browser] = await Promise.all([serveProject(), launch()]);
  const page = await newPage(browser, t);
  t.after(() => (server.close(), browser.close()));
  await page.goto(server.url);
  await page.addScriptTag({ url: "app.js" });
  await page.waitForFunction(() => document.title === "whole");
});

test("demos that are closed or dropped give their memory back, and none keeps node running", async () => {
  await copyFile(join(import.meta.dirname, "consumer/churn.js"), join(PROJECT, "churn.js"));
  const pages = JSON.parse(await run(process.execPath, "--expose-gc", "churn.js", join(GOLDEN, "v1/bulk.reel")));
  assert.ok(pages.kept > pages.dropped * 2, `the test must be able to see a leak: ${JSON.stringify(pages)}`);
  assert.ok(pages.dropped <= pages.warm * 1.25 && pages.closed <= pages.warm * 1.25, JSON.stringify(pages));
});
