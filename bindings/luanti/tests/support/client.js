// The real Minetest client, drawn in software on a display of its own, and driven by its keyboard and mouse.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";

import { until } from "../../../../tests/browser/support/desk.js";
import { configText, OFFLINE } from "./server.js";

/** @import { ChildProcess } from "node:child_process" */
/** @import { Server } from "./server.js" */

const PROGRAM = process.env.REEL_LUANTI_CLIENT ?? "/usr/games/minetest";
const [WIDTH, HEIGHT] = [480, 270];
const CHEAP = {
  screen_w: WIDTH,
  screen_h: HEIGHT,
  fps_max: 30,
  fps_max_unfocused: 30,
  viewing_range: 20,
  undersampling: 4,
  enable_shaders: false,
  enable_clouds: false,
  enable_minimap: false,
  enable_sound: false,
  smooth_lighting: false,
  menu_clouds: false,
};

export class Client {
  display = "";
  /** @type {ChildProcess[]} */
  #children = [];

  /**
   * @param {Server} server
   * @param {string} name
   */
  constructor(server, name) {
    this.server = server;
    this.name = name;
    /** The player in the server's Lua. */
    this.player = `core.get_player_by_name("${name}")`;
  }

  /**
   * Starts a display, which is ended after the test together with the client.
   * @param {import("node:test").TestContext} test
   * @param {Server} server
   * @param {string} name
   */
  static async create(test, server, name) {
    const client = new Client(server, name);
    // The display removes its socket on SIGTERM.
    test.after(() => client.#children.forEach((child, index) => child.kill(index ? "SIGKILL" : "SIGTERM")));
    const args = ["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", `${WIDTH}x${HEIGHT}x24`];
    const display = spawn("Xvfb", args, { stdio: ["ignore", "pipe", "ignore"] });
    client.#children.push(display);
    client.display = `:${String((await once(display.stdout, "data"))[0]).trim()}`;
    return client;
  }

  /** Starts the client, and waits until its keys reach the server. */
  async join() {
    const { folder } = this.server.desk;
    const config = join(folder, "client.conf");
    await writeFile(config, configText({ ...CHEAP, ...OFFLINE }));
    const account = ["--name", this.name, "--password", "only-for-tests"];
    const address = ["--go", "--address", "127.0.0.1", "--port", String(this.server.port)];
    const env = {
      HOME: folder,
      LANG: "C.UTF-8",
      DISPLAY: this.display,
      LIBGL_ALWAYS_SOFTWARE: "1",
      LP_NUM_THREADS: "1",
    };
    const args = ["--config", config, "--logfile", "", ...address, ...account];
    this.#children.push(spawn(PROGRAM, args, { env, stdio: "ignore" }));
    await this.server.luaUntil(`${this.player} ~= nil`);
    // No window manager is there to give the focus.
    const window = (await this.xdotool("search", "--sync", "--onlyvisible", "--name", "Minetest")).split("\n")[0];
    await this.xdotool("windowfocus", "--sync", window);
    await until("the client to take keys", async () => {
      await this.xdotool("keydown", "z");
      return this.server.lua(`return ${this.player}:get_player_control().zoom`);
    });
    await this.xdotool("keyup", "z");
  }

  /** Waits until the server has thrown the player out, and ends the client. */
  async thrownOut() {
    await this.server.luaUntil(`${this.player} == nil`);
    this.#children.pop()?.kill("SIGKILL");
  }

  /**
   * Holds a key or the mouse's button 1 or 3, until a Lua expression is true on the server.
   * @param {string | number} key
   * @param {string} expression
   */
  async hold(key, expression) {
    const device = typeof key === "number" ? "mouse" : "key";
    await this.xdotool(`${device}down`, String(key));
    await this.server.luaUntil(expression);
    await this.xdotool(`${device}up`, String(key));
  }

  /**
   * Types a line into the chat.
   * @param {string} text
   */
  async say(text) {
    // The client lets go of every key when its chat opens, which is how the server can tell.
    await this.xdotool("keydown", "z");
    await this.server.luaUntil(`${this.player}:get_player_control().zoom`);
    await this.hold("t", `not ${this.player}:get_player_control().zoom`);
    await this.xdotool("keyup", "z");
    await this.xdotool("key", "ctrl+u");
    await this.xdotool("type", text);
    await this.xdotool("key", "Return");
  }

  /** @param {string[]} args */
  async xdotool(...args) {
    const options = { env: { ...process.env, DISPLAY: this.display }, timeout: 45_000 };
    return (await promisify(execFile)("xdotool", args, options)).stdout;
  }
}
