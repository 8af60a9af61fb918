// Unpacks a WebAssembly module that the build has put into a script.
//
// A `.wasm` file beside the script would need a bundler that copies it, a server that knows its type, and other code in
// node. Text in a script works everywhere, and a server's compression takes back what base64 adds.

/**
 * @param {string} packed The module, gzipped and then in base64.
 * @returns {Promise<WebAssembly.Module>}
 */
export async function compile(packed) {
  return WebAssembly.compile(await unpack(packed).arrayBuffer());
}

/** @param {string} packed Any bytes, gzipped and then in base64. */
export function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}
