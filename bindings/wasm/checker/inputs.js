// All that the reader has given, and what of it they trust.

/** @import { Examined, Found, Recording, Voucher } from "../js/worker/check.js" */
/** @import { Arrival } from "./arrivals.js" */

/**
 * A key, evidence or a hash. The page cannot tell a file from the zip from one that the reader has fetched, so each starts
 * `unanswered`, and only an answer makes it `trusted`. It is `doubted` if it came with the recording, and `replaced` if
 * other evidence has taken its place.
 * @typedef {Omit<Voucher, "isTrusted"> & {found: Found, standing: "unanswered" | "trusted" | "doubted" | "replaced"}} Offer
 */

/** @typedef {{name: string, reason: string, isSecret: boolean}} Refused */

export class Inputs {
  /** @type {(Recording & {hasReplaced: boolean})[]} */
  recordings = [];
  /** @type {Offer[]} */
  offers = [];
  /** @type {Refused[]} */
  refused = [];

  /**
   * @param {Arrival} arrival
   * @param {Examined} examined
   */
  add({ name, blob }, examined) {
    this.refused = this.refused.filter((each) => each.name !== name);
    if (examined.kind === "refused") {
      this.refused.push({ name, reason: examined.reason, isSecret: examined.is_secret });
      // The verdict on an earlier file of that name would be taken for this one's.
      this.recordings = this.recordings.filter((each) => each.name !== name);
    } else if (examined.kind === "vouchers") {
      const { bytes } = examined;
      if (this.offers.some((each) => each.name === name && each.bytes.join() === bytes.join())) return;
      for (const [index, found] of examined.found.entries()) {
        this.offers.push({ name, bytes, index, found, standing: "unanswered" });
      }
    } else {
      // Two files of one name could not be told apart in a verdict. Size and date do not show that they are the same.
      const others = this.recordings.filter((each) => each.name !== name);
      const hasReplaced = others.length < this.recordings.length;
      this.recordings = [...others, { name, blob, isZip: examined.kind === "zip", hasReplaced }];
    }
  }

  /** @param {object} item One of a list's. */
  remove(item) {
    this.recordings = this.recordings.filter((each) => each !== item);
    this.offers = this.offers.filter((each) => each !== item);
    this.refused = this.refused.filter((each) => each !== item);
  }

  clear() {
    this.recordings = [];
    this.offers = [];
    this.refused = [];
  }

  /**
   * @param {Offer} offer
   * @param {Offer["standing"]} standing
   */
  answer(offer, standing) {
    // A check takes one evidence.
    if (standing === "trusted" && offer.found.kind === "evidence") {
      for (const other of this.offers) {
        if (other.found.kind === "evidence" && other.standing === "trusted") other.standing = "replaced";
      }
    }
    offer.standing = standing;
  }

  /** What a check is given. Evidence that is not trusted may be an unpacked export's own, which is shown as a claim. */
  get forCheck() {
    const counts = (/** @type {Offer} */ offer) => offer.standing === "trusted" || offer.found.kind === "evidence";
    const vouchers = this.offers.filter(counts).map(({ name, bytes, index, standing }) => {
      return { name, bytes, index, isTrusted: standing === "trusted" };
    });
    return { recordings: this.recordings, vouchers };
  }
}

/**
 * Whether two checks are given the same, so that one's verdict is the other's too.
 * @param {Inputs["forCheck"]} a
 * @param {Inputs["forCheck"]} b
 */
export function isSameCheck(a, b) {
  /** @type {(check: Inputs["forCheck"]) => unknown[]} */
  const values = ({ recordings, vouchers }) => [...recordings, ...vouchers.flatMap(Object.values)];
  const [left, right] = [values(a), values(b)];
  return left.length === right.length && left.every((value, at) => value === right[at]);
}
