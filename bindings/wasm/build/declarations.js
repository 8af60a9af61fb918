// Type-checks the scripts, and writes the package's type declarations from their JSDoc.

import { execFileSync } from "node:child_process";
import { cp, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";

/**
 * @param {string} home The crate's folder.
 * @param {string} folder The package's folder.
 * @param {{exports: Record<string, string | {types: string}>}} manifest
 */
export async function writeDeclarations(home, folder, manifest) {
  const root = join(home, "../..");
  const all = await mkdtemp(join(tmpdir(), "tickreel-types-"));
  try {
    const flags = ["--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--rootDir", root, "--outDir", all];
    execFileSync(join(root, "node_modules/.bin/tsc"), ["-p", home, ...flags], { stdio: "inherit" });
    // Only what the entries reach is copied. The rest describes the package's insides.
    const emitted = join(all, relative(root, home));
    const entries = Object.values(manifest.exports).filter((entry) => typeof entry !== "string");
    const reached = new Set(entries.map(({ types }) => relative("types", types)));
    for (const file of reached) {
      if (!file.startsWith("js/")) throw new Error(`the public types refer to ${file}, which is not in the package`);
      await cp(join(emitted, file), join(folder, "types", file));
      const text = await readFile(join(emitted, file), "utf8");
      for (const [, path] of text.matchAll(/^(?!\s*\/?\*).*?["'](\.\.?\/[^"']+)\.js["']/gm)) {
        reached.add(join(dirname(file), `${path}.d.ts`));
      }
    }
  } finally {
    await rm(all, { recursive: true });
  }
}
