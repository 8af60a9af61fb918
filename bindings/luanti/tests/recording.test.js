// What goes into a demo, and who may see it.

import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { assertNear } from "../../../tests/browser/support/watch.js";
import { payloads, Server } from "./support/server.js";

describe("recording", { concurrency: 3 }, () => {
  test("places and facings agree with the engine's, seen from above", async (t) => {
    const server = await Server.start(t);
    const ada = await server.join("Ada");
    const poses = [0, 90, 200, 300].map((yaw, index) => ({
      x: 10 + index,
      y: 5,
      z: -7.25,
      yaw,
      pitch: 40 - 25 * index,
    }));
    const looks = [];
    for (const pose of poses) {
      ada.follow(() => pose);
      await server.luaUntil(`core.get_player_by_name("Ada"):get_pos().x == ${pose.x}`);
      looks.push(await server.lua(`return core.get_player_by_name("Ada"):get_look_dir()`));
    }
    await server.stop();
    await server.verify();

    const seen = payloads(await server.lines(), "positions").flat();
    for (const [index, look] of looks.entries()) {
      const { id, y, z, yaw, pitch, health } = seen.findLast((position) => position.x === poses[index].x);
      assert.deepEqual({ id, y, z, health }, { id: "Ada", y: -7.25, z: 5, health: 20 });
      assertNear(Math.cos(pitch) * Math.cos(yaw), look.x, 0.002);
      assertNear(Math.cos(pitch) * Math.sin(yaw), look.z, 0.002);
      assertNear(Math.sin(pitch), look.y, 0.002);
    }
  });

  test("ticks follow the clock through steps of any length, so speeds are in nodes a second", async (t) => {
    // The engine cuts the `dtime` of a long step to 2 seconds, so a count of steps or of their times would be wrong.
    const after = `
      local steps = 0
      core.register_on_joinplayer(function(player)
        table.insert(core.registered_globalsteps, 1, function()
          player:set_pos(vector.new(core.get_us_time() / 1e6 % 4096 * 4, 0, 0))
          steps = steps + 1
        end)
        core.callback_origins[core.registered_globalsteps[1]] = { mod = "after" }
      end)
      function steps_so_far() return steps end`;
    const server = await Server.start(t, { after });
    await server.join("Ada");
    await server.luaUntil("steps_so_far() > 3");
    await server.lua("local start = core.get_us_time() while core.get_us_time() < start + 2.5e6 do end");
    const steps = await server.lua("return steps_so_far()");
    await server.luaUntil(`steps_so_far() > ${steps + 3}`);
    await server.stop();

    const lines = await server.lines();
    const records = lines.filter((line) => line.decoded?.[0]?.x > 0);
    const [first, last] = [records[1], records[records.length - 1]];
    const { tick_rate: tickRate } = await server.info();
    const nodes = (last.decoded[0].x - first.decoded[0].x + 16384) % 16384;
    assertNear(nodes / ((last.tick - first.tick) / tickRate), 4, 0.15);
  });

  test("joins, leaves, digging, placing, deaths and the anticheat's flags are events", async (t) => {
    const server = await Server.start(t, { settings: { disable_anticheat: false, enable_damage: true } });
    await server.join("Ada");
    const bob = await server.join("Bob");
    await server.luaUntil("core.get_node_or_nil(vector.new(1, 2, 3)) ~= nil");
    await server.lua(`
      local ada, place = core.get_player_by_name("Ada"), vector.new(1, 2, 3)
      core.item_place_node(ItemStack("default:dirt"), ada, { type = "node", under = place, above = place })
      core.node_dig(place, core.get_node(place), ada)
      core.set_node(place, { name = "default:dirt" })
      core.dig_node(place)
      ada:set_hp(0, { type = "fall" })`);
    bob.follow((seconds) => ({ x: 1000 + seconds, y: 0, z: 0 }));
    await server.logs(/Bob moved too fast/);
    bob.leave();
    await server.logs(/Bob leaves game/);
    await server.stop();

    const lines = await server.lines();
    const { game, map } = await server.info();
    assert.deepEqual([game, map], ["luanti", "valley"]);
    assert.deepEqual(
      payloads(lines, "events").map(({ event, name, text }) => `${event} ${name} ${text}`),
      ["place Ada default:dirt at (1,2,3)", "dig Ada default:dirt at (1,2,3)", "death Ada fall at (0,0,0)"],
    );
    assert.deepEqual(payloads(lines, "events-staff")[0], {
      event: "anticheat",
      id: "Bob",
      name: "Bob",
      text: "moved_too_fast",
    });
    const roster = payloads(lines, "roster").flatMap(({ event, id }) => (event ? [`${event} ${id}`] : []));
    assert.deepEqual(roster, ["join Ada", "join Bob", "leave Bob"]);
  });

  test("only what the engine sends to everyone is public, and no password or address is recorded", async (t) => {
    /** @param {string} sign */
    const takes = (sign) => `core.register_on_chat_message(function(_, text) return text:sub(1, 1) == "${sign}" end)`;
    const server = await Server.start(t, { before: takes("@"), after: takes("#") });
    const admin = await server.join("admin");
    const muted = await server.join("Muted");
    await server.lua(`${takes("%")} core.set_player_privs("Muted", {})`);
    const awkward = 'a "?" \\ \u001b(c@#f00)red é 🙂 ","audience":"staff';
    const taken = ["@secret one", "#secret two", "%secret three", "/msg Muted secret four"];
    const commands = ["/setpassword Muted hunter2", "/setpasswordhunter2", " /unban 10.1.2.3"];
    for (const text of [awkward, ...taken, ...commands, "last"]) admin.say(text);
    await muted.hears(/last/);
    muted.say("secret five");
    await muted.hears(/permission to shout/);
    await server.stop();

    const lines = await server.lines();
    const open = await server.publicLines();
    assert.deepEqual(
      payloads(open, "chat").map(({ text }) => text),
      [awkward, "last"],
    );
    assert.doesNotMatch(JSON.stringify(open), /secret|setpassword/);
    const staff = payloads(lines, "chat-staff");
    assert.deepEqual(
      staff.map(({ text }) => text),
      [...taken, "secret five"],
    );
    assert.equal(staff[4].cancelled, true);
    assert.deepEqual(
      payloads(lines, "events-staff").map(({ text }) => text),
      ["/setpassword", "/unban"],
    );
    assert.doesNotMatch(JSON.stringify(lines), /hunter2|10\.1\.2\.3|127\.0\.0/);
  });

  test("an invisible player's place is for staff", async (t) => {
    const server = await Server.start(t);
    await server.join("Ada");
    await server.lua("");
    await server.lua(`
      local ada = core.get_player_by_name("Ada")
      ada:set_properties({ visual_size = { x = 0, y = 0 } })
      ada:set_pos(vector.new(100, 0, 0))`);
    await server.lua("");
    await server.stop();

    /** @param {any[][]} lists */
    const places = (lists) => [...new Set(lists.flat().map(({ x }) => x))];
    const open = payloads(await server.publicLines(), "positions");
    assert.deepEqual([places(open), open.at(-1)], [[0], []]);
    assert.deepEqual(places(payloads(await server.lines(), "positions-staff")), [100]);
  });

  test("settings keep places private and private chat unrecorded, even if misspelt", async (t) => {
    const settings = { tickreel_private_places: "ture", tickreel_record_private_chat: "False", enable_damage: true };
    const server = await Server.start(t, { settings });
    const ada = await server.join("Ada");
    ada.say("/msg Ada secret");
    await ada.hears(/secret/);
    await server.lua(`core.get_player_by_name("Ada"):set_hp(0)`);
    await server.stop();

    assert.match(server.log, /tickreel_private_places must be true or false, and is taken as true/);
    const channels = new Set((await server.lines()).flatMap(({ channel }) => channel ?? []));
    channels.delete("map");
    assert.deepEqual([...channels].sort(), ["events-staff", "positions-staff", "roster"]);
  });
});
