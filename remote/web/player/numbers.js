/**
 * `value`, kept from `least` to `most`. If those cross, `least` wins.
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(value, most));
}

/**
 * The least number of at least `value` that is one of `steps` times a power of ten.
 * @param {number} value Above zero.
 * @param {number[]} steps Rising from 1, and below 10.
 */
export function roundUp(value, steps = [1, 2, 5]) {
  const power = 10 ** Math.floor(Math.log10(value));
  return (steps.find((step) => step * power >= value) ?? 10) * power;
}

/**
 * The middle value, or the lower of the two in the middle.
 * @param {number[]} values
 * @returns {number | undefined}
 */
export function median(values) {
  return values.toSorted((a, b) => a - b)[(values.length - 1) >> 1];
}

/**
 * The highest value in each of `columns` equal slices of a span of ticks, or NaN where there is none. Taking the
 * highest keeps a peak of one bucket visible when buckets outnumber pixels.
 * @param {ArrayLike<number | null>} buckets
 * @param {number} bucketTicks
 * @param {{from: number, span: number}} ticks
 * @param {number} columns
 */
export function peaks(buckets, bucketTicks, { from, span }, columns) {
  const highest = new Float64Array(columns).fill(NaN);
  for (let column = 0; column < columns; column++) {
    const first = Math.floor((from + (column / columns) * span) / bucketTicks);
    const end = (from + ((column + 1) / columns) * span) / bucketTicks;
    // A match's last tick is at the right edge itself, so the last column includes its end.
    const last = column === columns - 1 ? Math.floor(end) : Math.ceil(end) - 1;
    for (let bucket = first; bucket <= Math.min(last, buckets.length - 1); bucket++) {
      const value = buckets[bucket];
      if (value !== null && !(value <= highest[column])) highest[column] = value;
    }
  }
  return highest;
}
