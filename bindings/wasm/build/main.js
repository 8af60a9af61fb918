// Makes the npm package's folder and the checker from the scripts and from what wasm-bindgen has put into `generated`.
// `scripts/web-package` runs it. Usage: node main.js VERSION PACKAGE_FOLDER OUT [--debug]

import { copyFile, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";

import { build } from "esbuild";

import { writeChecker } from "./checker.js";
import { writeDeclarations } from "./declarations.js";
import { writeEmbedded, writeText } from "./embedded.js";
import { pack } from "./pack.js";

const HOME = join(import.meta.dirname, "..");
/** The WebAssembly modules. Each is the crate, built with the feature of that name. */
const MODULES = ["read", "record"];
/** The package's scripts and their sources. Those that users import are also in `exports` of `package/package.json`. */
const ENTRIES = {
  index: "js/index.js",
  node: "js/node.js",
  player: "js/player.js",
  record: "js/record.js",
};

const [version, folder, out, flag] = process.argv.slice(2);
const isDebug = flag === "--debug";

for (const name of MODULES) await packModule(name);
await writeEmbedded();
await writeChecker(version, folder, out, isDebug);
await build({
  absWorkingDir: HOME,
  entryPoints: ENTRIES,
  outdir: folder,
  bundle: true,
  splitting: true,
  format: "esm",
  target: "es2022",
  external: ["node:*"],
  logLevel: "warning",
});
const manifest = JSON.parse(await readFile(join(HOME, "package/package.json"), "utf8"));
await writeFile(join(folder, "package.json"), JSON.stringify({ name: manifest.name, version, ...manifest }, null, 2));
await copyFile(join(HOME, "package/README.md"), join(folder, "README.md"));
await writeDeclarations(HOME, folder, manifest);

/**
 * Writes `generated/NAME-packed.js`, whose default export is the module in the form that `js/unpack.js` takes.
 * @param {string} name
 */
async function packModule(name) {
  const path = join(HOME, "generated", name);
  await writeText(`${name}-packed`, pack(await readFile(`${path}_bg.wasm`), isDebug));
}
