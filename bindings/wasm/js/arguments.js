// Checks of what callers pass. WebAssembly would take a value of the wrong type for a number, or trap on it.

/**
 * The error for an argument of the wrong type. It names the type and never the value, which may be a secret.
 * @param {string} name
 * @param {string} wanted
 * @param {unknown} value
 */
export function wrongType(name, wanted, value) {
  const type = typeof value === "object" ? Object.prototype.toString.call(value).slice(8, -1) : typeof value;
  return new TypeError(`${name} must be ${wanted}, not ${value === null ? "null" : type}`);
}

/**
 * Fails unless `options` is a plain object with only the `known` keys. A misspelt `publicKey` must not pass unnoticed.
 * @param {unknown} options
 * @param {string[]} known
 */
export function checkOptions(options, known) {
  if (Object.prototype.toString.call(options) !== "[object Object]") throw wrongType("options", "an object", options);
  const unknown = Object.keys(/** @type {object} */ (options)).find((key) => !known.includes(key));
  if (unknown !== undefined) throw new TypeError(`there is no option "${unknown}", only ${known.join(", ")}`);
}

/**
 * Fails unless the value is of this type, or is not given.
 * @param {string} name
 * @param {unknown} value
 * @param {"boolean" | "function" | "string"} type
 */
export function checkOptional(name, value, type) {
  if (value !== undefined && typeof value !== type) throw wrongType(name, `a ${type}`, value);
}

/**
 * Fails unless the value is an `AbortSignal` that has not aborted, or is not given.
 * @param {AbortSignal | undefined} signal
 */
export function checkSignal(signal) {
  if (signal !== undefined && !hasTag(signal, "AbortSignal")) throw wrongType("signal", "an AbortSignal", signal);
  signal?.throwIfAborted();
}

/**
 * Whether the value is of one of these built-in classes. Unlike `instanceof`, it also knows those of another frame.
 * @param {unknown} value
 * @param {string[]} tags
 */
export function hasTag(value, ...tags) {
  return tags.includes(Object.prototype.toString.call(value).slice(8, -1));
}

/**
 * @param {unknown} value
 * @returns {value is Blob}
 */
export function isBlob(value) {
  return hasTag(value, "Blob", "File");
}

/**
 * The bytes of a buffer or a view; undefined for any other value.
 * @param {unknown} value
 */
export function bytesOf(value) {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  if (hasTag(value, "ArrayBuffer", "SharedArrayBuffer")) return new Uint8Array(/** @type {ArrayBuffer} */ (value));
  return undefined;
}

/**
 * Fails unless the value is a number that is neither infinite nor NaN.
 * @param {string} name
 * @param {unknown} value
 * @returns {asserts value is number}
 */
export function checkFinite(name, value) {
  if (typeof value !== "number") throw wrongType(name, "a number", value);
  if (!Number.isFinite(value)) throw new RangeError(`${name} must be finite, not ${value}`);
}

/** The greatest tick of any demo. */
export const TICK_MAX = 2n ** 64n - 1n;

/**
 * A tick as WebAssembly takes it. A fraction is dropped, since a slider gives those, and the rest is clamped.
 * @param {string} name
 * @param {unknown} value
 */
export function toTick(name, value) {
  if (typeof value !== "bigint") checkFinite(name, value);
  const tick = typeof value === "bigint" ? value : BigInt(Math.floor(value));
  return tick < 0n ? 0n : tick > TICK_MAX ? TICK_MAX : tick;
}

/**
 * The names of a choice of channels, and whether they are the only ones to give.
 * @param {{channels?: readonly string[], exceptChannels?: readonly string[]}} options
 * @returns {[string[], boolean]}
 */
export function toFilter({ channels, exceptChannels }) {
  for (const [name, list] of Object.entries({ channels, exceptChannels })) {
    if (list === undefined) continue;
    if (!Array.isArray(list)) throw wrongType(name, "an array of names", list);
    for (const each of list) if (typeof each !== "string") throw wrongType(`each of ${name}`, "a string", each);
  }
  if (!channels) return [[...(exceptChannels ?? [])], false];
  return [channels.filter((name) => !exceptChannels?.includes(name)), true];
}
