// Starting a recording.

import { RawRecorder } from "../../generated/record.js";
import { checkOptional, checkOptions, hasTag, wrongType } from "../arguments.js";
import { load } from "./load.js";
import { Recorder } from "./recorder.js";
import { amount, label, newName } from "./values.js";

/** @import { Notice, RecordingOptions } from "./types.js" */

const AMOUNTS = /** @type {const} */ (["keyframeSeconds", "ringSeconds", "partBytes"]);

/**
 * Starts recording a match to this site's storage in the browser. Each second is stored as it ends, so a tab that is
 * killed leaves a demo that plays to its last second.
 *
 * It rejects only for a wrong option. A storage that is full or denied gives a notice, and the game can go on.
 * @param {RecordingOptions} options
 * @returns {Promise<Recorder>}
 */
export async function startRecording(options) {
  checkOptions(options, ["game", "map", "tickRate", "build", "metadata", "name", "onNotice", ...AMOUNTS]);
  const { game, tickRate, build = "", metadata = {}, name, onNotice = warn } = options;
  checkOptional("onNotice", onNotice, "function");
  if (!hasTag(metadata, "Object")) throw wrongType("metadata", "an object of strings", metadata);
  if (!["number", "string"].includes(typeof tickRate)) throw wrongType("tickRate", "a number or a string", tickRate);
  const map = label("map", options.map);
  const fields = Object.entries(metadata).map(([key, value]) => [label("key", key), label(`metadata.${key}`, value)]);
  const amounts = AMOUNTS.filter((key) => options[key] !== undefined).map((key) => [key, amount(key, options[key])]);
  const settings = {
    game: label("game", game),
    map,
    tickRate: label("tickRate", String(tickRate)),
    build: label("build", build),
    metadata: Object.fromEntries(fields),
    name: name === null ? null : newName(name, map),
    ...Object.fromEntries(amounts),
  };
  await load();
  return new Recorder(new RawRecorder(JSON.stringify(settings)), settings, onNotice);
}

/** @param {Notice} notice */
function warn({ message }) {
  // eslint-disable-next-line no-console -- A game without a listener must still hear that its demo is being lost.
  console.warn("tickreel: %s", message);
}
