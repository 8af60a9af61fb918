// Unpacks a WebAssembly module that the build has put into a script.
//
// A `.wasm` file beside the script would need a bundler that copies it, a server that knows its type, and other code in
// node. Text in a script works everywhere, and a server's compression takes back what base64 adds. It is
// packed with xz, since gzip, which browsers unpack by themselves, would leave the checker over 1 MB.

import { XzReadableStream } from "xz-decompress";

/**
 * @param {string} packed The module, packed with xz and then in base64.
 * @returns {Promise<WebAssembly.Module>}
 */
export async function compile(packed) {
  return WebAssembly.compile(await unpack(packed).arrayBuffer());
}

/** @param {string} packed Any bytes, packed with xz and then in base64. */
export function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new XzReadableStream(new Blob([bytes]).stream()));
}
