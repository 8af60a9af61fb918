// Uses the package's types as a strict TypeScript project does. It is only type-checked.

import { open, TickreelError, verify } from "tickreel";
import type { Demo, DemoRecord, Entry, Gap, PlayerEvent, Report } from "tickreel";
import { openDemo, startRecording } from "tickreel/record";
import type { Recorder } from "tickreel/record";

export async function read(input: File | FileList | Uint8Array | URL | string): Promise<DemoRecord[]> {
  using demo: Demo = await open(input);
  const records: DemoRecord[] = [];
  for await (const entry of demo.read({ from: 1, channels: ["chat"] })) {
    if (entry.type === "record") records.push(entry);
    // @ts-expect-error Only a record has a payload.
    else void entry.payload;
  }
  return records;
}

export async function ticks(file: File): Promise<[number | null, bigint | null, readonly Gap<bigint>[]]> {
  const exact = await open(file, { bigint: true });
  // @ts-expect-error Its ticks are bigints.
  const entries: AsyncIterable<Entry> = exact.read();
  void entries;
  return [(await open(file)).lastTick, exact.play().tick, exact.gaps];
}

export function frame(demo: Demo): number[] {
  const events: PlayerEvent[] = [...demo.play().advance(16)];
  // @ts-expect-error A tick is no string.
  demo.play().seek("1");
  return events
    .flatMap((event) => (event.type === "record" ? (event.positions()?.players ?? []) : []))
    .map(({ x }) => x);
}

export async function check(file: File, publicKey: string): Promise<Report["tone"] | string> {
  try {
    // @ts-expect-error The option is misspelt.
    await verify(file, { publickey: publicKey });
    return (await verify(file, { publicKey, onProgress: ({ doneBytes }) => doneBytes.toFixed() })).tone;
  } catch (error) {
    if (error instanceof TickreelError) return error.kind;
    throw error;
  }
}

export async function record(): Promise<Report> {
  const recorder: Recorder = await startRecording({ game: "arena", map: "dm_box", tickRate: 60 });
  const state = recorder.channel("state");
  recorder.advance(0, (keyframe) => keyframe.put(state, {}));
  // @ts-expect-error A channel is not given by its name.
  recorder.record("state", {});
  const { name, evidence } = await recorder.saveClip({ seconds: 5 });
  return verify(await openDemo(name), { evidence });
}
