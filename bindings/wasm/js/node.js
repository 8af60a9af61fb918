// The main entry in node, where an input may also be a path.

import { open, readdir, stat } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { fileURLToPath } from "node:url";

import { partsAmong } from "../generated/read.js";
import { TickreelError } from "./error.js";
import { load } from "./load.js";
import { acceptPaths } from "./locate.js";

export * from "./index.js";

acceptPaths(async (input) => {
  if (/^https?:\/\//i.test(String(input)) || (input instanceof URL && input.protocol !== "file:")) return undefined;
  const path = /^file:\/\//i.test(String(input)) ? fileURLToPath(String(input)) : String(input);
  const named = await DiskFile.at(path);
  const name = basename(path);
  // A folder may let its files be read and not be listed. A part that is not found is then reported as missing.
  const [listed] = await Promise.all([readdir(dirname(path)).catch(() => []), load()]);
  const others = partsAmong(name, listed).filter((other) => other !== name);
  const names = others.map((other) => path.slice(0, -name.length) + other);
  return { named: path, names: [path, ...names], blobs: [named, ...(await Promise.all(names.map(DiskFile.at)))] };
});

/**
 * A stretch of a file on disk, with as much of a `Blob` as reading a demo takes. The file is open only during a read.
 *
 * `fs.openAsBlob` will not do: it fails once a file has grown, and in node 20 it gives a wrong size above 4 GiB.
 */
class DiskFile {
  /**
   * @param {string} path
   * @param {number} start
   * @param {number} size
   */
  constructor(path, start, size) {
    this.path = path;
    this.start = start;
    this.size = size;
  }

  /** @param {string} path */
  static async at(path) {
    /** @type {(cause: string) => never} */
    const refuse = (cause) => {
      throw new TickreelError("io", `${path}: cannot open it: ${cause}`);
    };
    const found = await stat(path).catch((error) => refuse(error.code === "ENOENT" ? "no such file" : error.message));
    if (!found.isFile()) refuse(found.isDirectory() ? "it is a folder" : "it is not a regular file");
    return /** @type {Blob} */ (/** @type {unknown} */ (new DiskFile(path, 0, found.size)));
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  slice(start, end) {
    return new DiskFile(this.path, this.start + start, Math.min(end, this.size) - start);
  }

  async arrayBuffer() {
    const bytes = new Uint8Array(this.size);
    const file = await open(this.path);
    try {
      for (let done = 0; done < this.size;) {
        const { bytesRead } = await file.read(bytes, done, this.size - done, this.start + done);
        if (bytesRead === 0) throw new Error("the file has become shorter");
        done += bytesRead;
      }
    } finally {
      await file.close();
    }
    return bytes.buffer;
  }
}
