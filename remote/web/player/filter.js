import { folded } from "./text.js";

/** @import { Line, Timeline } from "./source.js" */

/**
 * Something that can be turned off: a channel, or a kind of mark.
 * @typedef {{key: string, name: string, mark: boolean, binary: boolean, private: boolean}} Switch
 */

/** @type {(name: string, mark: boolean) => string} */
const keyOf = (name, mark) => `${mark ? "mark" : "channel"}:${name}`;

/** Which lines, marks and lanes the viewer wants to see. */
export class Filter {
  /** @type {Switch[]} */
  switches = [];
  /** Rises whenever the choice changes. */
  version = 0;
  #query = "";
  /** @type {Map<string, boolean>} */
  #chosen = new Map();
  /** Binary channels are noise, unless the demo has nothing else to show. */
  #binaryByDefault = false;

  /** @param {Timeline | null} timeline */
  learn(timeline) {
    /** @type {Map<string, Switch>} */
    const switches = new Map();
    /** @type {(name: string, mark: boolean, binary: boolean, secret: boolean) => void} */
    const add = (name, mark, binary, secret) => {
      const key = keyOf(name, mark);
      switches.set(key, { key, name, mark, binary, private: secret && (switches.get(key)?.private ?? true) });
    };
    for (const each of timeline?.channels ?? []) add(each.name, false, each.kind === "bytes", each.private);
    const marks = timeline?.marks ?? [];
    // With one kind of mark, the switch of the marks' channel is enough.
    if (marks.some(({ mark }) => mark !== marks[0].mark)) {
      for (const each of marks) add(each.mark ?? "", true, false, each.private);
    }
    const list = [...switches.values()];
    if (JSON.stringify(list) === JSON.stringify(this.switches)) return;
    this.switches = list;
    this.#binaryByDefault =
      !timeline?.has_positions && (timeline?.channels ?? []).every(({ kind }) => kind === "bytes");
    this.version++;
  }

  get searching() {
    return this.#query !== "";
  }

  /** Whether the log lists a binary channel, whose lines have to be asked for. */
  get raw() {
    return this.switches.some((each) => each.binary && this.isOn(each));
  }

  /** @param {string} text */
  search(text) {
    this.#query = folded(text.trim());
    this.version++;
  }

  /** @param {{key: string, binary: boolean}} which */
  isOn({ key, binary }) {
    return this.#chosen.get(key) ?? (!binary || this.#binaryByDefault);
  }

  /** @param {Switch} which */
  toggle(which) {
    this.#chosen.set(which.key, !this.isOn(which));
    this.version++;
  }

  /**
   * Whether a channel has a lane. A binary one has, although the log leaves it out at first.
   * @param {string} name
   */
  hasLane(name) {
    return this.#chosen.get(keyOf(name, false)) ?? true;
  }

  /**
   * Whether the line's channel is on, and its kind if it is a mark.
   * @param {Line} line
   */
  shows(line) {
    if (line.mark !== undefined && !this.isOn({ key: keyOf(line.mark, true), binary: false })) return false;
    return this.isOn({ key: keyOf(line.channel, false), binary: line.kind === "bytes" });
  }

  /**
   * Whether the log lists the line.
   * @param {Line} line
   * @param {string | null} subject The name of its player, if the line lacks it.
   */
  lists(line, subject) {
    return (
      this.shows(line) &&
      (!this.searching || folded(`${subject ?? line.name ?? ""}: ${line.text}`).includes(this.#query))
    );
  }
}
