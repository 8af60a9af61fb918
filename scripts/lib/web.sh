# shellcheck shell=bash
# Building for a browser.

source scripts/lib/common.sh

web=wasm32-unknown-unknown

has_web_target() {
  compgen -G "$(rustc --print target-libdir --target "$web")/libstd-*.rlib" >/dev/null
}

# Puts a Rust that can build for the web on the PATH: the present one if it has the target or rustup can add it, and else
# conda-forge's. zstd is written in C, so it also takes a clang.
use_web_toolchain() {
  if [ -z "${CC_wasm32_unknown_unknown:-}" ]; then
    install_packages clang-19 llvm-19
    export CC_wasm32_unknown_unknown=clang-19 AR_wasm32_unknown_unknown=llvm-ar-19
  fi
  has_web_target && return
  local version=1.96.0
  local fallback="$cache/web-rust-$version"
  if [ ! -d "$fallback" ] && command -v rustup >/dev/null && rustup target add "$web"; then
    return
  fi
  [ -d "$fallback" ] || micromamba create -y -q -p "$fallback" -c conda-forge --no-deps \
    {rust,rust-std-x86_64-unknown-linux-gnu,rust-std-"$web"}="$version"
  export PATH="$fallback/bin:$PATH"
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
