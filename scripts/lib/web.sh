# shellcheck shell=bash
# Building for a browser.

source scripts/lib/common.sh

web=wasm32-unknown-unknown

# Puts a Rust that can build for the web on the PATH. zstd is written in C, so it also takes a clang.
use_web_toolchain() {
  if [ -z "${CC_wasm32_unknown_unknown:-}" ]; then
    install_packages clang-19 llvm-19
    export CC_wasm32_unknown_unknown=clang-19 AR_wasm32_unknown_unknown=llvm-ar-19
  fi
  use_rust_for "$web" web-rust "rust-std-$web"
}

# Puts wasm-opt and wasm-bindgen on the PATH. The latter must have the version of the crate of that name.
use_web_tools() {
  if ! command -v wasm-opt >/dev/null; then
    [ -d "$cache/binaryen" ] || micromamba create -y -q -p "$cache/binaryen" -c conda-forge binaryen
    PATH="$PATH:$cache/binaryen/bin"
  fi
  local version
  version=$(cargo pkgid --locked wasm-bindgen | sed 's/.*@//')
  [ "$(wasm-bindgen --version 2>/dev/null)" != "wasm-bindgen $version" ] || return 0
  local root="$cache/wasm-bindgen-$version"
  # Without optimisation, which takes longer than it saves. Not `--locked`, since its lock file names versions that are
  # newer than some mirrors have.
  [ -x "$root/bin/wasm-bindgen" ] || env -u CARGO_TARGET_DIR -u CARGO_ENCODED_RUSTFLAGS CARGO_PROFILE_DEV_DEBUG=false \
    cargo install -q --debug --root "$root" --version "$version" --bin wasm-bindgen wasm-bindgen-cli
  export PATH="$root/bin:$PATH"
}
