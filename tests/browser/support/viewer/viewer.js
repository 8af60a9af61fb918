// A stand-in for a game's web viewer: loads a WebAssembly module and the start of its demo, and says what it got.

const { searchParams } = new URL(location.href);
await WebAssembly.instantiateStreaming(fetch("game.wasm"));
const answer = await fetch(searchParams.get("demo") ?? "", { headers: { Range: "bytes=0-9" } });
const facts = {
  bytes: (await answer.arrayBuffer()).byteLength,
  access: answer.headers.get("Tickreel-Access"),
  tick: searchParams.get("tick"),
};
document.querySelector("output")?.append(JSON.stringify(facts));
export {};
