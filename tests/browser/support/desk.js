// A folder of matches and a `tickreel serve` on it, which last as long as one test or file of tests.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";

/** @import { ChildProcessWithoutNullStreams as Child } from "node:child_process" */

const ROOT = resolve(import.meta.dirname, "../../..");

export class Desk {
  /** The address of the list of matches, which ends in a slash. */
  url = "";
  /** All that the server has printed. */
  output = "";
  /** @type {Child | null} */
  #server = null;
  /** @type {Set<Child>} */
  #children = new Set();
  #accounts = 0;

  /**
   * @param {string} folder
   * @param {string} binary
   */
  constructor(folder, binary) {
    this.folder = folder;
    this.binary = binary;
    this.replays = join(folder, "replays");
    this.state = join(folder, "state");
  }

  /** An empty desk that is not serving yet. Call `close` when done. */
  static async create(binary = process.env.REEL_BINARY ?? join(ROOT, "target/debug/tickreel")) {
    if (!existsSync(binary)) throw new Error(`${binary} is missing: build tickreel, or name it in REEL_BINARY`);
    const desk = new Desk(await mkdtemp(join(tmpdir(), "tickreel-browser-")), resolve(binary));
    await mkdir(desk.replays);
    return desk;
  }

  /**
   * Starts the server on loopback. After `stop`, it takes the same port again.
   * @param {string[]} flags
   */
  async serve(...flags) {
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const server = this.#spawn(["serve", this.replays, "--listen", listen, ...flags]);
    this.#server = server;
    this.output = "";
    for (const stream of [server.stdout, server.stderr]) stream.on("data", (text) => (this.output += text));
    this.url = await this.printed(/^Serving .* at (http:\S+)$/m);
  }

  /**
   * Waits until the server has printed a match of `pattern`, and gives its first group.
   * @param {RegExp} pattern
   */
  printed(pattern) {
    return until(`the server to print ${pattern}`, () => {
      if (this.#server?.exitCode !== null) throw new Error(`the server has exited:\n${this.output}`);
      return pattern.exec(this.output)?.[1];
    });
  }

  /**
   * Signs a page in with a new account's link, as a moderator would.
   * @param {import("playwright-core").Page} page
   */
  async signIn(page, role = "moderator") {
    const printed = await this.run(
      "account",
      "add",
      `${role}-${++this.#accounts}`,
      "--role",
      role,
      "--desk",
      this.state,
    );
    await page.goto(new URL(/staff\/sign-in\S+/.exec(printed)?.[0] ?? "", this.url).href);
    await page.getByRole("button", { name: "Sign in" }).click();
    await page.getByRole("button", { name: "Sign out" }).waitFor();
  }

  async stop() {
    if (this.#server) await this.#kill(this.#server);
  }

  async close() {
    await Promise.all([...this.#children].map((child) => this.#kill(child)));
    await rm(this.folder, { recursive: true, force: true });
  }

  /**
   * Runs a command in the desk's folder, and gives what it printed. It fails unless the command exits with 0.
   * @param {string[]} args
   */
  async run(...args) {
    return (await promisify(execFile)(this.binary, args, { cwd: this.folder })).stdout;
  }

  /**
   * Starts a `tickreel host` that records into the served folder.
   * @param {string} server Its name, which is in the names of its matches.
   * @param {string[]} flags
   */
  host(server, ...flags) {
    const settings = ["--replay-dir", this.replays, "--replay-server", server, "--replay-min-free-mib", "0"];
    const child = this.#spawn(["host", ...settings, ...flags]);
    let log = "";
    child.stdout.resume();
    child.stderr.on("data", (text) => (log += text));
    const exited = once(child, "close");
    const find = async () => {
      const names = await readdir(join(this.replays, "matches")).catch(() => []);
      return names.find((name) => name.includes(server) && name.endsWith(".reel") && !name.includes(".part"));
    };
    return {
      /** @param {Iterable<object>} lines */
      async write(lines) {
        for (const line of lines) if (!child.stdin.write(`${JSON.stringify(line)}\n`)) await once(child.stdin, "drain");
      },
      /** The path of its match below the served folder, once there is one. */
      path: async () => `matches/${await until(`a match of ${server}`, find)}`,
      async end() {
        child.stdin.end();
        const [code] = await exited;
        if (code !== 0) throw new Error(`the host exited with ${code}:\n${log}`);
      },
    };
  }

  /**
   * Records a whole match, and gives its path below the served folder.
   * @param {string} server
   * @param {Iterable<object>} lines
   * @param {string[]} flags
   */
  async record(server, lines, ...flags) {
    const host = this.host(server, ...flags);
    await host.write(lines);
    await host.end();
    return host.path();
  }

  /** @param {string[]} args */
  #spawn(args) {
    const child = spawn(this.binary, args);
    this.#children.add(child);
    child.on("exit", () => this.#children.delete(child));
    return child;
  }

  /** @param {Child} child */
  async #kill(child) {
    if (!this.#children.has(child)) return;
    child.kill("SIGKILL");
    await once(child, "exit");
  }
}

/** How long anything may take on a machine that is busy with other work. */
export const PATIENCE_MS = 45_000;

/**
 * Asks `check` until it gives something truthy, and gives that.
 * @template T
 * @param {string} what For the error.
 * @param {() => T | Promise<T>} check
 * @returns {Promise<NonNullable<T>>}
 */
export async function until(what, check, patienceMs = PATIENCE_MS) {
  const deadline = Date.now() + patienceMs;
  for (;;) {
    const found = await check();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await new Promise((wake) => setTimeout(wake, 25));
  }
}
