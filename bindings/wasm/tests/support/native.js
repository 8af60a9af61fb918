// The native command, which makes the tests' demos and says what the package must say.

import { execFile } from "node:child_process";
import { join } from "node:path";

import { BINARY, PROJECT } from "./package.js";

/**
 * Runs the command, whatever its exit code.
 * @param {string[]} args
 * @returns {Promise<{code: number, stdout: string, stderr: string}>}
 */
export function native(args, input = "") {
  return new Promise((resolve, reject) => {
    const child = execFile(BINARY, args, { maxBuffer: 1 << 28 }, (error, stdout, stderr) => {
      const code = error ? error.code : 0;
      if (typeof code === "number") resolve({ code, stdout, stderr });
      else reject(error);
    });
    // A command that reads no input may have exited already.
    child.stdin?.on("error", () => {}).end(input);
  });
}

/**
 * Records a demo in the project's folder at 10 ticks a second, and gives its path.
 * @param {string} name
 * @param {Iterable<object | string>} lines
 * @param {string[]} flags
 */
export async function record(name, lines, ...flags) {
  const path = join(PROJECT, name);
  const input = Array.from(lines, (line) => `${typeof line === "string" ? line : JSON.stringify(line)}\n`).join("");
  const { code, stderr } = await native(["record", path, "--tick-rate", "10", ...flags], input);
  if (code !== 0) throw new Error(stderr);
  return path;
}

/**
 * All that an iterator gives.
 * @template T
 * @param {AsyncIterable<T>} iterable
 */
export async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}
