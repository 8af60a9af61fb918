// The globals of the page that `recording.js` makes, for the functions that tests run in it.

import type * as record from "../../js/record.js";

declare global {
  var reel: typeof record;
  var notices: record.Notice[];
  /** The recorder that a test keeps between two of its calls. */
  var recorder: record.Recorder;
  function start(options: Partial<record.RecordingOptions>): Promise<record.Recorder>;
  function play(recorder: record.Recorder, first: number, last: number, noiseBytes?: number): void;
  function stored(name: string): Promise<record.StoredDemo | undefined>;
  function failure(call: () => unknown): Promise<string>;
}
