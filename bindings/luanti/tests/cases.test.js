// A case for every kick and ban, and the `/replay` command.

import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, test } from "node:test";

import { Server } from "./support/server.js";

/** @param {any[]} cases */
const summary = (cases) => cases.map(({ subject, kind, by, reason }) => [subject, kind, by, reason]).sort();

describe("cases", { concurrency: 3 }, () => {
  test("each kick and ban is one case, however it is issued", async (t) => {
    const before = "early_kick, early_ban = core.kick_player, core.ban_player";
    const server = await Server.start(t, { before });
    const names = ["Kicked", "Banned", "Called", "Cut", "Both", "Reversed", "EarlyKick", "EarlyBan", "Honest"];
    const [admin, ...bots] = await Promise.all(["admin", ...names].map((name) => server.join(name)));
    for (const bot of bots) bot.follow(() => ({ x: 0, y: 0, z: 0 }));
    admin.say('/kick Kicked spam from 10.1.2.3, "twice"');
    admin.say("/ban Banned");
    admin.say("/kick Nobody");
    const results = await server.lua(`
      core.kick_player("Called", "one")
      core.disconnect_player("Cut", core.colorize("red", "two") .. "\\0 and three")
      core.ban_player("Both") core.kick_player("Both", "four")
      core.kick_player("Reversed", "five") core.kick_player("Reversed", "five") core.ban_player("Reversed")
      early_kick("EarlyKick", "six")
      early_ban("EarlyBan")
      return { core.kick_player("Called", "one"), core.kick_player("Nobody"), (core.ban_player("Nobody")) }`);
    assert.deepEqual(results, [true, false, false]);
    await admin.hears(/evidence for the case kick-\d{8}-\d{6}-\d{4} \(kick of Kicked\) is saved in \S+\.json/);
    await server.logs(/evidence for the case \S+ \(ban of EarlyBan\)/);
    await server.stop();
    await server.verify();

    const cases = await server.cases();
    assert.deepEqual(summary(cases), [
      ["Banned", "ban", "admin", null],
      ["Both", "ban", "mod remote", "four"],
      ["Called", "kick", "mod remote", "one"],
      ["Cut", "kick", "mod remote", "two\uFFFD and three"],
      ["EarlyBan", "ban", "a mod", null],
      ["EarlyKick", "kick", "mod remote", "Kicked: six"],
      ["Kicked", "kick", "admin", 'spam from 10.1.2.3, "twice"'],
      ["Reversed", "ban", "mod remote", "five"],
    ]);
    assert.ok(cases.every(({ held, exhibits }) => held.length === 1 && exhibits.length === 1));
    assert.doesNotMatch(JSON.stringify(await server.publicLines()), /10\.1\.2\.3|127\.0\.0/);
    assert.doesNotMatch(bots[8].heard.join("\n"), /tickreel/);

    // The log's copy of the evidence is enough to check the demo.
    const filed = join(server.desk.folder, "filed.json");
    await writeFile(filed, (await server.logs(/\(ban of Banned\): (\{.*\})\n/))[1]);
    const clip = cases.find(({ subject }) => subject === "Banned").held[0];
    await server.desk.run("verify", join(server.replays, clip), "--evidence", filed);
  });

  test("the only player's kick has evidence, and a moderator without the privilege is told", async (t) => {
    const server = await Server.start(t, { settings: { default_privs: "shout, kick" } });
    await server.join("First");
    await server.lua(`core.kick_player("First")`);
    await server.logs(/First leaves game[^]*opening the case/);
    const [moderator] = await Promise.all([server.join("Moderator"), server.join("Second")]);
    moderator.say("/kick Second");
    await moderator.hears(/\(kick of Second\) is saved/);
    await server.stop();
    await server.verify();
    assert.doesNotMatch(moderator.heard.join("\n"), /kick of First/);
    assert.deepEqual(
      (await server.cases()).map(({ subject, evidence }) => [subject, Boolean(evidence)]),
      [
        ["First", true],
        ["Second", true],
      ],
    );
  });

  test("a shutdown's kicks are no case, but a ban or a /kick just before it is", async (t) => {
    const everyone = `for _, player in ipairs(core.get_connected_players()) do core.kick_player(player:get_player_name()) end`;
    const server = await Server.start(t, { before: `core.register_on_shutdown(function() ${everyone} end)` });
    await Promise.all(["Ada", "Bob", "Kicked", "Banned"].map((name) => server.join(name)));
    await server.lua(`
      core.registered_chatcommands.kick.func("admin", "Kicked rude")
      core.ban_player("Banned")
      core.kick_player("Ada", "restarting")
      core.request_shutdown()`);
    assert.deepEqual(await server.exited(), [0, null]);
    await server.verify();
    assert.deepEqual((await server.cases()).map(({ subject, kind }) => `${kind} ${subject}`).sort(), [
      "ban Banned",
      "kick Kicked",
    ]);
    assert.match(server.log, /evidence for the case \S+ \(ban of Banned\): \{/);
  });

  test("a banned player who takes long to go is one case", async (t) => {
    const server = await Server.start(t, { emptyGame: true });
    // The engine drops a banned player at their next packet, and this one sends none.
    const ada = await server.join("Ada");
    await server.lua(`core.ban_player("Ada")`);
    await server.logs(/opening the case/);
    await server.lua("local now = core.get_us_time core.get_us_time = function() return now() + 15e6 end");
    ada.say("still here");
    await server.logs(/Ada leaves game/);
    await server.stop();
    assert.deepEqual(summary(await server.cases()), [["Ada", "ban", "mod remote", null]]);
  });

  test("a setting leaves out the kicks by mods", async (t) => {
    const server = await Server.start(t, { settings: { tickreel_cases_for_mod_kicks: false } });
    const [admin] = await Promise.all(["admin", "Idle", "Rude"].map((name) => server.join(name)));
    await server.lua(`core.kick_player("Idle")`);
    admin.say("/kick Rude");
    await server.logs(/opening the case \S+ for the kick of Rude/);
    await server.stop();
    assert.deepEqual(
      (await server.cases()).map(({ subject }) => subject),
      ["Rude"],
    );
  });

  test("/replay needs its privilege, and its replies are plain text", async (t) => {
    const server = await Server.start(t);
    const [admin, ada] = await Promise.all([server.join("admin"), server.join("Ada")]);
    ada.say("/replay status");
    await ada.hears(/missing privileges.*replay/);
    admin.say("/replay status");
    await admin.hears(/^\[tickreel\] .*\.reel/);
    admin.say("/replay save 5 \u001b(c@#f00)red");
    await admin.hears(/evidence for the clip ".*red" is saved/);
    admin.say("/replay report ../report-1 ada flying");
    await admin.hears(/keeping evidence of this moment against "Ada"/);
    await server.stop();
    await server.verify();

    const told = admin.heard.filter((message) => message.includes("[tickreel]"));
    assert.ok(told.every((message) => !message.includes("\u001b")));
    assert.doesNotMatch(ada.heard.join("\n"), /tickreel/);
    const [{ name, kind, subject, by, private: isPrivate }] = await server.cases();
    assert.deepEqual([name, kind, subject, by, isPrivate], ["../report-1", "report", "Ada", "admin", true]);
    assert.match(server.log, /admin runs \/replay report/);
  });
});
