// Writes the texts that the embedded player and the checker import: the worker's script, and the player's styles.

import { writeFile } from "node:fs/promises";
import { join } from "node:path";

import { build } from "esbuild";

import { embeddedStyles } from "./styles.js";

const HOME = join(import.meta.dirname, "..");

export async function writeEmbedded() {
  await writeText("worker-script", await classicScript("js/worker/main.js"));
  await writeText("player-styles", await embeddedStyles());
}

/**
 * A module and all that it imports, as one script.
 * @param {string} entry
 */
export async function classicScript(entry) {
  const { outputFiles } = await build({
    absWorkingDir: HOME,
    entryPoints: [entry],
    bundle: true,
    format: "iife",
    target: "es2022",
    banner: { js: '"use strict";' },
    minify: true,
    write: false,
    logLevel: "warning",
  });
  return outputFiles[0].text;
}

/**
 * Writes `generated/NAME.js`, whose default export is the text.
 * @param {string} name
 * @param {string} text
 */
export async function writeText(name, text) {
  const path = join(HOME, "generated", name);
  await writeFile(`${path}.js`, `export default ${JSON.stringify(text)};\n`);
  await writeFile(`${path}.d.ts`, "declare const text: string;\nexport default text;\n");
}
