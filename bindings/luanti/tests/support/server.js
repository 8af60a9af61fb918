// A Minetest server with the mod installed as docs/luanti.md says. It listens on loopback, and announces itself nowhere.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { appendFile, cp, mkdir, readdir, readFile, rename, symlink, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { promisify } from "node:util";

import { Desk, until } from "../../../../tests/browser/support/desk.js";
import { Bot } from "./bot.js";

const ROOT = resolve(import.meta.dirname, "../../../..");
const LIBRARY = resolve(process.env.REEL_LIBRARY ?? join(ROOT, "target/debug/libtickreel_c.so"));
/** Debian's `minetestserver` on PATH is a script that adds the system's settings and log. */
const PROGRAM = process.env.REEL_LUANTI_SERVER ?? "/usr/lib/minetest/minetestserver";

/** What keeps the server and the client from any address but loopback. */
export const OFFLINE = {
  bind_address: "127.0.0.1",
  ipv6_server: false,
  enable_ipv6: false,
  server_announce: false,
  serverlist_url: "",
  contentdb_url: "",
  update_information_url: "",
  update_last_checked: "disabled",
  enable_remote_media_server: false,
};

/** @param {Record<string, unknown>} settings */
export function configText(settings) {
  return Object.entries(settings)
    .map(([name, value]) => `${name} = ${value}\n`)
    .join("");
}

/**
 * @typedef {object} Options
 * @property {Record<string, unknown>} [settings] For minetest.conf.
 * @property {string} [before] The code of a mod called `before`, which loads before tickreel.
 * @property {string} [after] The code of a mod called `after`, which loads after it.
 * @property {boolean} [withoutMod]
 * @property {boolean} [emptyGame] In place of Minetest Game, which takes a second to load.
 * @property {boolean} [faultyDisk] Whether `setDisk` works.
 * @property {(server: Server) => Promise<unknown>} [prepare] Changes the installed files.
 */

/** @typedef {{tick: number, channel?: string, audience?: string, type?: string, [field: string]: any}} Line */

export class Server {
  log = "";
  port = 0;
  /** @type {import("node:child_process").ChildProcess | undefined} */
  #child;
  /** @type {Promise<unknown[]> | undefined} */
  #exited;
  /** @type {Bot[]} */
  #bots = [];
  #runs = 0;

  /** @param {Desk} desk */
  constructor(desk) {
    this.desk = desk;
    this.world = join(desk.folder, "valley");
    this.mod = join(desk.folder, ".minetest/mods/tickreel");
    this.library = join(this.mod, "libtickreel_c.so");
    this.replays = desk.replays = join(this.world, "replays");
    this.diskCalls = join(desk.folder, "disk-calls");
  }

  /**
   * Starts a server, which is ended after the test.
   * @param {{after: (close: () => Promise<void>) => void}} test
   * @param {Options} options
   */
  static async start(test, options = {}) {
    const server = new Server(await Desk.create());
    test.after(() => server.#close());
    await server.#install(options);
    await options.prepare?.(server);
    await server.#launch(options);
    return server;
  }

  /** @param {Options} options */
  async #install({ before = "", after = "", withoutMod = false, emptyGame = false, settings }) {
    await cp(join(ROOT, "bindings/luanti/tickreel"), this.mod, { recursive: true });
    await symlink(LIBRARY, this.library);
    await appendFile(join(this.mod, "mod.conf"), "optional_depends = before\n");
    const remote = await readFile(join(import.meta.dirname, "remote.lua"), "utf8");
    for (const [name, code] of Object.entries({ before, after, remote })) {
      const folder = join(this.world, "worldmods", name);
      await mkdir(folder, { recursive: true });
      await writeFile(join(folder, "init.lua"), code);
      await writeFile(
        join(folder, "mod.conf"),
        configText({ name, optional_depends: name === "before" ? "" : "tickreel" }),
      );
    }
    if (emptyGame) {
      const game = join(this.desk.folder, ".minetest/games/empty");
      await mkdir(join(game, "mods"), { recursive: true });
      await writeFile(join(game, "game.conf"), "title = Empty\n");
    }
    const world = {
      gameid: emptyGame ? "empty" : "minetest",
      backend: "dummy",
      player_backend: "dummy",
      load_mod_tickreel: !withoutMod,
    };
    await writeFile(
      join(this.world, "world.mt"),
      configText({ ...world, auth_backend: "sqlite3", mod_storage_backend: "dummy" }),
    );

    const probe = createSocket("udp4").bind(0, "127.0.0.1");
    await once(probe, "listening");
    this.port = probe.address().port;
    probe.close();
    const usual = {
      "secure.trusted_mods": "tickreel",
      name: "admin",
      mg_name: "singlenode",
      static_spawnpoint: "0, 0, 0",
      disable_anticheat: true,
      chat_message_limit_per_10sec: 0,
      max_users: 100,
      sqlite_synchronous: 0,
    };
    const all = { ...usual, ...settings, ...OFFLINE, port: this.port };
    await writeFile(join(this.desk.folder, "minetest.conf"), configText(all));
  }

  /** @param {Options} options */
  async #launch({ faultyDisk }) {
    const { folder } = this.desk;
    /** @type {NodeJS.ProcessEnv} */
    const env = { HOME: folder, LANG: "C.UTF-8", TICKREEL_MIN_FREE_MIB: "0" };
    if (faultyDisk) {
      const shim = join(folder, "disk.so");
      const source = join(import.meta.dirname, "disk.c");
      await promisify(execFile)("cc", ["-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o", shim, source, "-ldl"]);
      Object.assign(env, { LD_PRELOAD: shim, DISK_FOLDER: this.replays, DISK_CONTROL: folder });
    }
    const args = ["--config", join(folder, "minetest.conf"), "--world", this.world, "--logfile", ""];
    const child = (this.#child = spawn(PROGRAM, args, { env, cwd: folder, stdio: ["ignore", "pipe", "pipe"] }));
    this.#exited = once(child, "close");
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding("utf8").on("data", (text) => (this.log += text));
    await this.logs(/listening on 127\.0\.0\.1:/);
  }

  /**
   * Waits until the log has a match of `pattern`, and gives it.
   * @param {RegExp} pattern
   */
  async logs(pattern) {
    const look = () => {
      const found = pattern.exec(this.log);
      if (!found && (this.#child?.exitCode !== null || this.#child.signalCode))
        throw new Error("the server has exited");
      return found;
    };
    return until(`the log to have ${pattern}`, look).catch((error) => assert.fail(`${error.message}:\n${this.log}`));
  }

  /**
   * Runs Lua in a step of the server, as an untrusted mod, and gives what it returns.
   * @param {string} code
   * @returns {Promise<any>}
   */
  async lua(code) {
    const number = ++this.#runs;
    await writeFile(join(this.world, "next.lua"), `return ${number}, (function() ${code} end)() or false`);
    await rename(join(this.world, "next.lua"), join(this.world, "run.lua"));
    return JSON.parse((await this.logs(new RegExp(`result ${number}: (.*)\n`)))[1]);
  }

  /**
   * Waits until a Lua expression is true in a step of the server.
   * @param {string} expression
   */
  luaUntil(expression) {
    return until(expression, () => this.lua(`return ${expression}`));
  }

  /**
   * Joins a bot, which has every privilege if it is called `admin`.
   * @param {string} name
   */
  async join(name) {
    const bot = new Bot(name);
    this.#bots.push(bot);
    await bot.connect(this.port, `127.0.0.${this.#bots.length + 1}`);
    await this.logs(new RegExp(`${name} \\S+ joins game`));
    return bot;
  }

  /**
   * Makes the disk under the demos' folder hang, be full or work.
   * @param {"frozen" | "full" | "well"} state
   */
  async setDisk(state) {
    await symlink(state, join(this.desk.folder, "next-state"));
    await rename(join(this.desk.folder, "next-state"), join(this.desk.folder, "disk-state"));
  }

  /** Shuts the server down as systemd would, and checks that it ends well. */
  async stop() {
    this.#child?.kill("SIGTERM");
    assert.deepEqual(await this.exited(), [0, null], this.log);
  }

  /** Waits for the server's end, and gives its exit code and signal. */
  async exited() {
    await until("the server to exit", () => this.#child?.exitCode !== null || this.#child.signalCode);
    return this.#exited;
  }

  /** The path of the only match. */
  async match() {
    const names = (await readdir(join(this.replays, "matches"))).filter((name) => name.endsWith(".reel"));
    assert.equal(names.length, 1, names.join(" "));
    return join(this.replays, "matches", names[0]);
  }

  /**
   * All records and marks of a demo, as `tickreel cat --json` gives them.
   * @param {string} [path]
   * @returns {Promise<Line[]>}
   */
  async lines(path) {
    const args = ["cat", "--json", path ?? (await this.match())];
    const { stdout } = await promisify(execFile)(this.desk.binary, args, { maxBuffer: 1 << 28 });
    return stdout.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
  }

  /** What `tickreel info --json` says of the only match. */
  async info() {
    return JSON.parse(await this.desk.run("info", "--json", await this.match()));
  }

  /** What the public can have of the only match, as `lines` gives it. */
  async publicLines() {
    const copy = join(this.desk.folder, "public.reel");
    await this.desk.run("redact", await this.match(), "-o", copy);
    return this.lines(copy);
  }

  /** @returns {Promise<any[]>} */
  async cases() {
    return JSON.parse(await this.desk.run("case", "list", "--dir", this.replays, "--json")).cases;
  }

  /** Fails unless every demo is sealed, whole and in the ledger. */
  async verify() {
    await this.desk.run("verify", this.replays);
  }

  async #close() {
    for (const bot of this.#bots) bot.close();
    this.#child?.kill("SIGKILL");
    await this.#exited;
    await this.desk.close();
  }
}

/**
 * The JSON payloads on one channel.
 * @param {Line[]} lines
 * @param {string} channel
 * @returns {any[]}
 */
export function payloads(lines, channel) {
  return lines.filter((line) => line.channel === channel).map((line) => line.decoded ?? line.json);
}
