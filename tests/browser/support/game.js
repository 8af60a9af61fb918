// A made-up game of capture the flag, as the JSON Lines that its server would send to `tickreel host`.

const NAMES = ["Ada", "Brook", "Céline", "Dmitri", "Esme", "Farid", "Gwen", "Hiro", "Imani", "Jonas"];
const CHAT = ["going left", "two at mid", "nice shot", "need cover", "flag is down", "on my way", "falling back"];
const WIDTH = 2800;
const HEIGHT = 1200;
/** Players walk between these places. Each has its x, its y, and the places that it has a clear way to. */
const PLACES = [
  [200, 600, 1, 2, 3],
  [420, 1030, 0, 4],
  [420, 170, 0, 5],
  [760, 600, 0, 6, 4, 5],
  [1120, 1030, 1, 3, 7],
  [1120, 170, 2, 3, 8],
  [1400, 600, 3, 9],
  [1680, 1030, 4, 9, 10],
  [1680, 170, 5, 9, 11],
  [2040, 600, 6, 7, 8, 12],
  [2380, 1030, 7, 12],
  [2380, 170, 8, 12],
  [2600, 600, 9, 10, 11],
];
const HALF_WALLS = [
  [470, 720, 700, 720, 830, 900, 540, 900],
  [470, 480, 700, 480, 830, 300, 540, 300],
  [1010, 730, 1300, 730, 1300, 900, 1150, 900],
  [1010, 470, 1300, 470, 1300, 300, 1150, 300],
];

/** How fast honest players run, in units a second. */
export const RUN_SPEED = 240;

/**
 * @typedef {object} Game
 * @property {number} seconds
 * @property {number} [rate]
 * @property {number} [firstTick]
 * @property {string} [map]
 * @property {string[] | number} [players] Their names, or how many. Their ids are `p0`, `p1` and so on.
 * @property {boolean} [outline]
 * @property {boolean} [positions]
 * @property {{player: number, from: number, to: number}} [speedHack] Three times the speed, between two seconds.
 * @property {{player: number, at: number}} [aimSnap] Half a turn in one tick, at a second.
 * @property {Record<number, object[]>} [extra] More lines, by the second at which they come.
 */

/**
 * The lines of a whole match.
 * @param {Game} game
 */
export function* matchLines(game) {
  for (const lines of matchTicks(game)) yield* lines;
}

/**
 * The lines of each tick in turn. The same game always gives the same lines.
 * @param {Game} game
 * @returns {Generator<object[]>}
 */
export function* matchTicks(game) {
  const { rate = 32, firstTick = 0, map = "ctf_foundry", players = 8, speedHack, aimSnap } = game;
  const random = seeded(7);
  const names = Array.isArray(players) ? players : Array.from({ length: players }, (_, at) => NAMES[at] ?? `bot ${at}`);
  const walkers = names.map((name, at) => new Walker(`p${at}`, name, at % 2 ? "blue" : "red", random));
  const roster = walkers.map(({ id, name }) => ({ id, name }));
  for (let step = 0; step < game.seconds * rate; step++) {
    const second = step / rate;
    /** @type {object[]} */
    const lines = [];
    if (step === 0) lines.push({ type: "header", game: "flagrun", map, tick_rate: rate, players: roster });
    if (step === 0 && (game.outline ?? game.positions ?? true)) lines.push(outline());
    for (const [at, walker] of walkers.entries()) {
      const hacking = at === speedHack?.player && second >= speedHack.from && second < speedHack.to;
      walker.walk(1 / rate, hacking ? 3 : 1);
      if (at === aimSnap?.player && second === aimSnap.at) walker.yaw += 3;
    }
    const someone = walkers[Math.floor(random() * walkers.length)];
    if (step % (7 * rate) === 3 * rate) {
      lines.push({ type: "chat", id: someone.id, text: CHAT[Math.floor(random() * CHAT.length)] });
    }
    if (step % (3 * rate) === rate && someone !== walkers[speedHack?.player ?? -1] && someone.hurt()) {
      lines.push({ type: "mark", kind: "kill", label: `${someone.name} is down`, subject: someone.id });
    }
    const flag = { id: "flag", kind: "flag", x: WIDTH / 2, y: HEIGHT / 2 + 60 };
    const shown = [...walkers.map((walker) => walker.position()), flag];
    lines.push(game.positions === false ? { type: "tick" } : { type: "positions", players: shown });
    lines.push(...(game.extra?.[second] ?? []));
    yield lines.map((line) => ({ ...line, tick: firstTick + step }));
  }
}

class Walker {
  x = 0;
  y = 0;
  yaw = 0;
  health = 100;
  #place = 0;
  #cameFrom = 0;
  #goal = { x: 0, y: 0 };
  #pace = 1;
  #agility = 1;
  #random;

  /**
   * @param {string} id
   * @param {string} name
   * @param {string} team
   * @param {() => number} random
   */
  constructor(id, name, team, random) {
    this.id = id;
    this.name = name;
    this.team = team;
    this.#random = random;
    this.#spawn();
  }

  /**
   * @param {number} seconds
   * @param {number} boost
   */
  walk(seconds, boost) {
    const heading = Math.atan2(this.#goal.y - this.y, this.#goal.x - this.x);
    const stride = RUN_SPEED * (boost > 1 ? boost : this.#pace) * seconds;
    const turn = Math.atan2(Math.sin(heading - this.yaw), Math.cos(heading - this.yaw));
    this.yaw += Math.sign(turn) * Math.min(Math.abs(turn) * 0.25, 7 * this.#agility * seconds);
    this.x += Math.cos(heading) * stride;
    this.y += Math.sin(heading) * stride;
    if (Math.hypot(this.#goal.x - this.x, this.#goal.y - this.y) <= stride) this.#chooseGoal();
  }

  /** Takes some health, and respawns the player if none is left. It says whether it did. */
  hurt() {
    this.health -= 30 + Math.floor(this.#random() * 40);
    if (this.health > 0) return false;
    this.#spawn();
    return true;
  }

  position() {
    const { id, team, health } = this;
    /** @type {(value: number, parts: number) => number} */
    const round = (value, parts) => Math.round(value * parts) / parts;
    return { id, team, health, x: round(this.x, 100), y: round(this.y, 100), yaw: round(this.yaw, 1000) };
  }

  #spawn() {
    this.#place = this.#cameFrom = this.team === "red" ? 0 : PLACES.length - 1;
    this.x = PLACES[this.#place][0] + (this.#random() - 0.5) * 200;
    this.y = PLACES[this.#place][1] + (this.#random() - 0.5) * 400;
    this.health = 100;
    this.#chooseGoal();
  }

  #chooseGoal() {
    const ways = PLACES[this.#place].slice(2).filter((place) => place !== this.#cameFrom);
    this.#cameFrom = this.#place;
    this.#place = ways[Math.floor(this.#random() * ways.length)];
    const [x, y] = PLACES[this.#place].map((value) => value + (this.#random() - 0.5) * 130);
    this.#goal = { x, y };
    this.#pace = 0.55 + this.#random() * 0.45;
    this.#agility = 0.4 + this.#random() * 0.6;
  }
}

function outline() {
  const mirrored = HALF_WALLS.map((wall) => wall.map((value, at) => (at % 2 ? value : WIDTH - value)));
  const lines = [[0, 0, WIDTH, 0, WIDTH, HEIGHT, 0, HEIGHT], ...HALF_WALLS, ...mirrored].map((corners) =>
    [0, 2, 4, 6, 0].map((at) => corners.slice(at, at + 2)),
  );
  return { type: "outline", bounds: [0, 0, WIDTH, HEIGHT], lines };
}

/**
 * Numbers from 0 to 1, by the Lehmer generator.
 * @param {number} seed
 */
function seeded(seed) {
  return () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
}
