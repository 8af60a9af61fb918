// The types of what `tickreel/record` takes and gives.

/**
 * @typedef {object} RecordingOptions
 * @property {string} game
 * @property {string} map
 * @property {number | string} tickRate Ticks per second, like `60`, `59.94` or `"200/3"`.
 * @property {string} [build] The game's version, for a viewer that must match it.
 * @property {Record<string, string>} [metadata] Anything else for the demo's header, which is public.
 * @property {string | null} [name] The demo's name in the storage, and its file name. The default is made of the time,
 *   the map and a random part. With `null` the match is not stored, and only clips are.
 * @property {number} [keyframeSeconds] How often a keyframe is due. The default is 10.
 * @property {number} [ringSeconds] How much of the match is kept in memory for clips, up to 32 MiB. The default is 60.
 * @property {number} [partBytes] The size at which the match goes on in `NAME.part2.reel`. The default is 512 MiB.
 * @property {(notice: Notice) => void} [onNotice] Hears of trouble. The default is a warning in the console.
 */

/**
 * Trouble that recording has met. The game can always go on.
 * @typedef {object} Notice
 * @property {"storage_full" | "storage_denied" | "exists" | "io" | "stalled" | "records_refused" | "keyframes_refused"
 *   | "records_dropped" | "backward_tick" | "bad_positions" | "no_keyframe" | (string & {})} kind Later releases may
 *   add kinds.
 * @property {string} message For a person. Show it as text and never as HTML.
 * @property {string | null} name The demo that it concerns, if it concerns only one.
 * @property {boolean} endsDemo Whether that demo is no longer being stored. What was stored stays readable.
 */

/**
 * @typedef {object} ChannelOptions
 * @property {"json" | "text" | "bytes" | "msgpack"} [encoding] A `json` channel, the default, takes any value that
 *   `JSON.stringify` does. A `text` channel takes strings, and the others take bytes.
 * @property {string} [audience] Who may see the records, like `"staff"`. Without one they are public.
 * @property {string} [schema] A label that says how to read the records.
 */

/**
 * A stream of records of one kind, from `Recorder.channel`.
 * @typedef {{readonly name: string, readonly encoding: "json" | "text" | "bytes" | "msgpack"}} Channel
 */

/**
 * The game's whole state before any record of a tick. It can be used only until the callback that got it returns.
 * @typedef {object} Keyframe
 * @property {(channel: Channel, state: unknown) => void} put Adds a part of the state.
 */

/**
 * Where a player or a thing is. Seen from above, +x is right and +y is up.
 * @typedef {object} Position
 * @property {string | number} id The id that was given to `join`.
 * @property {number} x
 * @property {number} y
 * @property {number} [z] Height.
 * @property {number} [yaw] Radians anticlockwise from +x.
 * @property {number} [pitch] Radians above the horizon.
 * @property {string | number} [team]
 * @property {number} [health]
 * @property {string} [kind] For what is not a player, like `"ball"`.
 */

/**
 * A map seen from above, in the coordinates of the positions.
 * @typedef {object} Outline
 * @property {readonly number[]} bounds `[x0, y0, x1, y1]`.
 * @property {readonly (readonly (readonly number[])[])[]} [lines] Each is a list of two or more points `[x, y]`.
 */

/**
 * @typedef {object} ClipOptions
 * @property {number} [seconds] How far back the clip reaches, widened to a keyframe. The default is 30.
 * @property {number} [secondsAfter] How long it goes on after now. The default is 0.
 * @property {string} [name] Its name in the storage. The default is made as for a match.
 */

/**
 * A demo that is sealed and stored.
 * @typedef {object} Saved
 * @property {string} name
 * @property {string[]} parts The names of all its files, in order. Only a long match has more than one.
 * @property {string} finalHash The hash in the seal of its last file.
 * @property {string} evidence JSON that identifies its last file's ticks by their hashes, for `verify`.
 */

/**
 * A file in the browser's storage: a match, one of its later parts, or a clip.
 * @typedef {object} StoredDemo
 * @property {string} name
 * @property {number} size In bytes.
 * @property {Date} created When it was begun, by the player's clock.
 * @property {boolean | null} isRecording Whether some tab is still writing it. It is null on a page that came over plain
 *   HTTP, where the browser does not say.
 */

export {};
