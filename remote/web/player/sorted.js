/**
 * How many leading items pass `test`, in a list where those that pass come first.
 * @template T
 * @param {ArrayLike<T>} items
 * @param {(item: T) => boolean} test
 */
export function countLeading(items, test) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * The entry that is in force at `tick`: the last that starts at or before it.
 * @template {{tick: number}} T
 * @param {T[]} entries
 * @param {number} tick
 * @returns {T | undefined}
 */
export function inForce(entries, tick) {
  return entries.findLast((entry) => entry.tick <= tick);
}
