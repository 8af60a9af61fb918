// Whatever is wrong, the server runs on, and the log and staff are told.

import assert from "node:assert/strict";
import { copyFile, mkdir, open, readdir, realpath, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, test } from "node:test";

import { payloads, Server } from "./support/server.js";

/** @import { Options } from "./support/server.js" */

/**
 * @param {(server: Server, original: string) => Promise<unknown>} write
 * @returns {Options}
 */
const withLibrary = (write) => ({
  async prepare(server) {
    const original = await realpath(server.library);
    await rm(server.library);
    await write(server, original);
  },
});

/**
 * @param {string} text
 * @returns {Options}
 */
const withConfig = (text) => ({
  settings: { "secure.tickreel_config": "../tickreel.toml" },
  prepare: (server) => writeFile(join(server.desk.folder, "tickreel.toml"), text),
});

/** @type {[string, Options, RegExp][]} */
const FAULTS = [
  ["no trust", { settings: { "secure.trusted_mods": "" } }, /add "tickreel" to secure\.trusted_mods/],
  ["no library", withLibrary(async () => {}), /copy it from a release.*libtickreel_c\.so/],
  [
    "a library that is text",
    withLibrary(({ library }) => writeFile(library, "Not Found")),
    /is not tickreel's library/,
  ],
  [
    "another library",
    withLibrary(({ library }) => symlink("/usr/lib/x86_64-linux-gnu/libz.so.1", library)),
    /is not tickreel's library.*tickreel_host_open/,
  ],
  [
    "a library that is cut short",
    withLibrary(async ({ library }, original) => {
      const file = await open(original);
      await writeFile(library, (await file.read({ buffer: Buffer.alloc(100_000) })).buffer);
      await file.close();
    }),
    /is cut short/,
  ],
  [
    "no LuaJIT",
    {
      settings: { "secure.trusted_mods": "before, tickreel" },
      before: "core.request_insecure_environment().jit = nil",
    },
    /built without LuaJIT/,
  ],
  ["a typo in the config", withConfig("budget_mb = 100\n"), /budget_mb.*budget_mib/],
  ["a missing config", { settings: { "secure.tickreel_config": "typo.toml" } }, /secure\.tickreel_config.*typo\.toml/],
  ["a missing file of the mod", { prepare: ({ mod }) => rm(join(mod, "chat.lua")) }, /chat\.lua/],
];

describe("faults", { concurrency: 3 }, () => {
  // It is first since it takes longest.
  test("a hung disk holds up neither the game nor its shutdown", async (t) => {
    const server = await Server.start(t, { faultyDisk: true });
    const admin = await server.join("admin");
    await server.setDisk("frozen");
    await admin.hears(/\[tickreel\] .*storage has stalled/);
    admin.say("still here");
    await admin.hears(/still here/);
    await server.stop();
    assert.match(server.log, /error while sealing the demos: the disk did not answer/);
  });

  for (const [fault, options, cause] of FAULTS) {
    test(`with ${fault}, the server runs and says why it does not record`, async (t) => {
      const server = await Server.start(t, { ...options, emptyGame: true });
      const notice = new RegExp(`\\[tickreel\\] not recording: .*${cause.source}`);
      await server.logs(new RegExp(`ERROR.*${notice.source}`));
      const [admin, ada] = await Promise.all([server.join("admin"), server.join("Ada")]);
      await admin.hears(notice);
      admin.heard.length = 0;
      admin.say("/replay status");
      await admin.hears(notice);
      admin.say("/kick Ada");
      await server.logs(/Ada leaves game/);
      await server.stop();
      assert.doesNotMatch(ada.heard.join("\n"), /tickreel/);
      assert.doesNotMatch(server.log, /error while|\[tickreel\] started/);
    });
  }

  test("no host is open while other mods load, since a slow start would show as a frozen game", async (t) => {
    const after = `core.register_on_mods_loaded(function()
      core.log("action", "folders: " .. table.concat(core.get_dir_list(core.get_worldpath(), true), " "))
    end)`;
    const server = await Server.start(t, { after });
    const [, folders] = await server.logs(/folders: (.*)\n[^]*\[tickreel\] started/);
    assert.equal(folders, "worldmods");
    await server.stop();
    assert.match(await server.desk.run("status", server.replays), /main: shut down/);
  });

  test("a config file as Notepad saves it moves and signs the demos", async (t) => {
    const { settings, prepare } = withConfig('\uFEFFdir = "demos"\r\n\r\nkey_file = "server.key"\r\n');
    const server = await Server.start(t, {
      settings,
      prepare: (server) => Promise.all([prepare?.(server), server.desk.run("keygen", "server.key")]),
    });
    await server.join("Ada");
    await server.lua("");
    await server.stop();
    assert.equal((await readdir(join(server.desk.folder, "demos/matches"))).length, 1);
    await server.desk.run("verify", "demos", "--public-key", "server.key.pub");
  });

  test("with recording switched off, nothing is written and a kick says that it has no evidence", async (t) => {
    const server = await Server.start(t, withConfig("enabled = false\n"));
    const [admin] = await Promise.all([server.join("admin"), server.join("Ada")]);
    admin.say("/kick Ada");
    await admin.hears(/has NO evidence: recording is off/);
    await server.stop();
    await assert.rejects(readdir(server.replays), { code: "ENOENT" });
    assert.doesNotMatch(server.log, /error while/);
  });

  test("an error in a callback is reported once, leaves a gap, and stops nothing else", async (t) => {
    const server = await Server.start(t);
    const admin = await server.join("admin");
    await server.lua(
      `getmetatable(core.get_player_by_name("admin")).get_look_vertical = function() error("planted") end`,
    );
    await admin.hears(/error while recording positions: .*planted/);
    admin.say("still here");
    await admin.hears(/still here/);
    await server.lua("");
    await server.stop();
    assert.equal(server.log.match(/planted/g)?.length, 1);
    const lines = await server.lines();
    assert.ok(lines.some(({ type }) => type === "gap"));
    assert.equal(payloads(lines, "chat")[0].text, "still here");
  });

  test("the demo is sealed when other mods crash the server and its shutdown", async (t) => {
    const server = await Server.start(t, { before: `core.register_on_shutdown(function() error("planted") end)` });
    await server.join("Ada");
    await server.lua(`core.after(0, error, "planted")`);
    assert.deepEqual(await server.exited(), [1, null]);
    await server.match();
    await server.verify();
  });

  test("staff hear of a full disk, and of its end", async (t) => {
    const server = await Server.start(t, { faultyDisk: true });
    const admin = await server.join("admin");
    await server.setDisk("full");
    await admin.hears(/\[tickreel\] .*No space left/);
    await server.logs(/WARNING.*\[tickreel\] .*No space left/);
    await server.setDisk("well");
    await admin.hears(/matches are being written again/);
    await server.stop();
  });
});

describe("the sandbox", () => {
  test("a mod that replaces all that it can, and sets a debug hook, gets nothing of the insecure environment", async (t) => {
    const server = await Server.start(t, {
      emptyGame: true,
      settings: { "secure.trusted_mods": "tickreel, after" },
      async prepare({ world, mod }) {
        await copyFile(join(import.meta.dirname, "support/collector.lua"), join(world, "worldmods/before/init.lua"));
        await copyFile(join(import.meta.dirname, "support/inspector.lua"), join(world, "worldmods/after/init.lua"));
        // The collector names this folder as tickreel's.
        const decoy = join(world, "decoy");
        await mkdir(decoy);
        for (const name of await readdir(mod))
          if (name.endsWith(".lua")) await copyFile(join(mod, name), join(decoy, name));
        await writeFile(join(decoy, "native.lua"), "collected[(...)] = true");
      },
    });
    const admin = await server.join("admin");
    admin.say("hello");
    admin.say("/replay status");
    await admin.hears(/\[tickreel\] .*\.reel/);
    const { count, leaks, hasHook } = await server.lua("return inspect_collected()");
    await server.stop();
    assert.ok(count > 50 && hasHook, `only ${count} things were collected`);
    assert.equal(leaks, "");
    assert.equal(payloads(await server.lines(), "chat")[0].text, "hello");
  });
});
