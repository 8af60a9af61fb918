// A real match from the folder of traces that `REEL_TRACES` names, as JSON Lines for `tickreel host`.

import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** A trace's records hold a time, and then for each body an id and 13 floats: position, quaternion and velocities. */
const BODY_BYTES = 56;
const KEYFRAME = 0xffff;
/** A quarter of the pitch, from the back of a goal to the halfway line. */
const QUARTER = [
  [6000, 0],
  [6000, 893],
  [5120, 893],
  [5120, 2944],
  [3968, 4096],
  [0, 4096],
];

/**
 * @param {string} folder
 * @returns {Generator<object>}
 */
export function* rocketLeagueLines(folder) {
  const trace = execFileSync("zstd", ["-dcq", join(folder, "rocketleague-1.trace.zst")], { maxBuffer: 1 << 28 });
  yield { type: "header", game: "Rocket League", map: "Stadium", tick_rate: trace.readUInt32LE(8) };
  const lines = [1, -1].flatMap((side) => [1, -1].map((flank) => QUARTER.map(([x, y]) => [x * side, y * flank])));
  yield { type: "outline", bounds: [-6000, -4096, 6000, 4096], lines };

  let at = 14;
  for (let channels = trace.readUInt16LE(12); channels > 0; channels--) at += 1 + trace[at];
  /** @type {Map<number, object>} */
  let sides = new Map();
  while (at < trace.length) {
    const tick = trace.readUInt32LE(at);
    const isRecord = trace.readUInt16LE(at + 4) !== KEYFRAME;
    const payload = trace.subarray(at + 10, at + 10 + trace.readUInt32LE(at + 6));
    at += 10 + payload.length;
    if (!isRecord) continue;
    const before = sides;
    sides = new Map();
    const players = [];
    for (let body = 4; body + BODY_BYTES <= payload.length; body += BODY_BYTES) {
      const id = payload.readUInt32LE(body);
      const [x, y, z, i, j, k, w] = Array.from({ length: 7 }, (_, nth) => payload.readFloatLE(body + 4 + nth * 4));
      // The trace has no teams, but a car appears in its own half, and the ball on the halfway line.
      sides.set(id, before.get(id) ?? (Math.abs(y) < 1000 ? { kind: "ball" } : { team: y < 0 ? "blue" : "orange" }));
      // A quarter turn puts the goals left and right.
      const yaw = Math.atan2(2 * (w * k + i * j), 1 - 2 * (j * j + k * k)) - Math.PI / 2;
      players.push({ id, x: y, y: -x, z, yaw, ...sides.get(id) });
    }
    yield { type: "positions", tick, players };
  }
}
