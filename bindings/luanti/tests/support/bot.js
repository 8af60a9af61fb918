// A player without a window: just enough of the engine's protocol to join a test's own server, move and chat.

import { createSocket } from "node:dgram";
import { once } from "node:events";

import { until } from "../../../../tests/browser/support/desk.js";

const PROTOCOL_ID = 0x4f457403;
const FIRST_SEQUENCE_NUMBER = 65500;
const [CONTROL, ORIGINAL, PIECE, RELIABLE] = [0, 1, 2, 3];
const [ACKNOWLEDGE, SET_PEER_ID, DISCONNECT] = [0, 1, 3];
const TO_SERVER = { init: 0x02, init2: 0x11, position: 0x23, chat: 0x32, ready: 0x43, register: 0x50 };
const TO_CLIENT = { hello: 0x02, accepted: 0x03, denied: 0x0a, chat: 0x2f };

/** @param {number} value */
const u16 = (value) => Buffer.from([value >> 8, value]);
/** @param {number} value */
const i32 = (value) => Buffer.from([value >> 24, value >> 16, value >> 8, value]);
/** @param {string} value */
const text = (value) => Buffer.concat([u16(Buffer.byteLength(value)), Buffer.from(value)]);

/** @typedef {{x: number, y: number, z: number, yaw?: number, pitch?: number}} Pose In nodes and degrees, as the engine has them. */

export class Bot {
  /** @type {string[]} Every chat message that it has been sent. */
  heard = [];
  /** Whether the server has thrown it out. */
  isDenied = false;
  #socket = createSocket("udp4");
  #peerId = 0;
  #isGreeted = false;
  #sequenceNumber = FIRST_SEQUENCE_NUMBER;
  /** @type {Map<number, Buffer>} */
  #unacknowledged = new Map();
  #seen = new Set();
  /** @type {Map<string, Buffer[]>} The pieces so far of each long packet. */
  #pieces = new Map();
  /** @type {((seconds: number) => Pose) | null} */
  #path = null;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;

  /** @param {string} name */
  constructor(name) {
    this.name = name;
  }

  /**
   * @param {number} port
   * @param {string} ownAddress A loopback address of its own, since the engine bans addresses.
   */
  async connect(port, ownAddress) {
    this.#socket.bind(0, ownAddress);
    await once(this.#socket, "listening");
    this.#socket.connect(port, "127.0.0.1");
    await once(this.#socket, "connect");
    this.#socket.on("message", (packet) => this.#receive(packet[6], packet.subarray(7)));
    // The server's port closes when it stops.
    this.#socket.on("error", () => {});
    this.#command(0);
    // As often as a real client sends its position.
    this.#timer = setInterval(() => this.#step(), 90);
  }

  /**
   * Keeps sending the pose that `path` gives for the seconds since this call.
   * @param {(seconds: number) => Pose} path
   */
  follow(path) {
    const start = performance.now() / 1000;
    this.#path = (now) => path(now - start);
  }

  /** @param {string} message */
  say(message) {
    this.#command(TO_SERVER.chat, u16(message.length), Buffer.from(message, "utf16le").swap16());
  }

  /** @param {RegExp} pattern */
  hears(pattern) {
    return until(`${this.name} to hear ${pattern}`, () => this.heard.find((message) => pattern.test(message)));
  }

  leave() {
    clearInterval(this.#timer);
    this.#send(0, Buffer.from([CONTROL, DISCONNECT]));
  }

  close() {
    clearInterval(this.#timer);
    this.#socket.close();
  }

  #step() {
    for (const body of this.#unacknowledged.values()) this.#send(0, body);
    // The server drops a greeting that comes before its next step, so clients repeat it.
    if (this.#peerId && !this.#isGreeted) {
      const [mapVersion, compression, oldestProtocol, newestProtocol] = [29, 0, 37, 41];
      const versions = [Buffer.from([mapVersion]), ...[compression, oldestProtocol, newestProtocol].map(u16)];
      this.#command(TO_SERVER.init, ...versions, text(this.name));
    }
    if (!this.#path || this.isDenied) return;
    const { x, y, z, yaw = 0, pitch = 0 } = this.#path(performance.now() / 1000);
    const numbers = [x * 1000, y * 1000, z * 1000, 0, 0, 0, pitch * 100, yaw * 100, 0].map(Math.round).map(i32);
    const [fieldOfView, viewingRange] = [100, 1];
    const rest = Buffer.from([fieldOfView, viewingRange]);
    this.#send(0, Buffer.concat([Buffer.from([ORIGINAL]), u16(TO_SERVER.position), ...numbers, rest]));
  }

  /**
   * @param {number} channel
   * @param {Buffer} body
   */
  #send(channel, body) {
    this.#socket.send(Buffer.concat([i32(PROTOCOL_ID), u16(this.#peerId), Buffer.from([channel]), body]));
  }

  /**
   * @param {number} command
   * @param {Buffer[]} fields
   */
  #command(command, ...fields) {
    const number = this.#sequenceNumber++ & 0xffff;
    const body = Buffer.concat([
      Buffer.from([RELIABLE]),
      u16(number),
      Buffer.from([ORIGINAL]),
      u16(command),
      ...fields,
    ]);
    this.#unacknowledged.set(number, body);
    this.#send(0, body);
  }

  /**
   * @param {number} channel
   * @param {Buffer} body
   */
  #receive(channel, body) {
    if (body[0] === RELIABLE) {
      const key = `${channel} ${body.readUInt16BE(1)}`;
      if (!this.#seen.has(key)) this.#receive(channel, body.subarray(3));
      this.#seen.add(key);
      this.#send(channel, Buffer.concat([Buffer.from([CONTROL, ACKNOWLEDGE]), body.subarray(1, 3)]));
    } else if (body[0] === CONTROL && body[1] === ACKNOWLEDGE) {
      this.#unacknowledged.delete(body.readUInt16BE(2));
    } else if (body[0] === CONTROL && body[1] === SET_PEER_ID) {
      this.#peerId = body.readUInt16BE(2);
    } else if (body[0] === ORIGINAL) {
      this.#obey(body.readUInt16BE(1), body.subarray(3));
    } else if (body[0] === PIECE) {
      const key = `${channel} ${body.readUInt16BE(1)}`;
      const pieces = this.#pieces.get(key) ?? [];
      this.#pieces.set(key, pieces);
      pieces[body.readUInt16BE(5)] = body.subarray(7);
      if (Object.keys(pieces).length < body.readUInt16BE(3)) return;
      this.#pieces.delete(key);
      this.#receive(channel, Buffer.concat([Buffer.from([ORIGINAL]), ...pieces]));
    }
  }

  /**
   * @param {number} command
   * @param {Buffer} data
   */
  #obey(command, data) {
    if (command === TO_CLIENT.hello) {
      this.#isGreeted = true;
      // A new account needs no proof of its password, so each name can join a world once.
      this.#command(TO_SERVER.register, text("salt"), text("verifier"), Buffer.from([0]));
    } else if (command === TO_CLIENT.accepted) {
      this.#command(TO_SERVER.init2, text(""));
      this.#command(TO_SERVER.ready, Buffer.from([5, 6, 1, 0]), text("bot"), u16(6));
    } else if (command === TO_CLIENT.denied) {
      this.isDenied = true;
    } else if (command === TO_CLIENT.chat) {
      const start = 6 + 2 * data.readUInt16BE(2);
      const message = data.subarray(start, start + 2 * data.readUInt16BE(start - 2));
      this.heard.push(Buffer.from(message).swap16().toString("utf16le"));
    }
  }
}
