// Goes through a match's entries, and waits for bytes and for a live match to grow.

/** @import { Match } from "./match.js" */
/** @import { Entry } from "./types.js" */

/**
 * @param {Match} match
 * @param {bigint} from
 * @param {bigint} to
 * @param {[string[], boolean]} filter
 * @param {AbortSignal | undefined} signal
 * @returns {AsyncGenerator<Entry<any>, void, undefined>}
 */
export async function* readEntries(match, from, to, filter, signal) {
  const reader = match.opened.reader(from, to, ...filter, match.maker);
  const free = match.own(reader);
  let known = match.facts;
  try {
    for (;;) {
      const breath = match.breath();
      if (breath) await breath;
      match.checkOpen();
      signal?.throwIfAborted();
      let entry = reader.next();
      if (entry === null) entry = await match.wait(signal, (stop) => reader.nextLater(stop));
      if (entry !== undefined) {
        yield entry;
        continue;
      }
      if (!known.isLive || (known.lastTick !== null && known.lastTick >= to)) return;
      if (known === match.facts) await match.changed(signal);
      match.checkOpen();
      known = match.facts;
      reader.extend();
    }
  } finally {
    free();
  }
}
