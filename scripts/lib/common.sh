# shellcheck shell=bash
# What the scripts that build have in common. Source it from the top of the checkout.

# Outside the checkout, so that a fresh clone does not build Bevy again. Each feature set is a build of its own.
cache="${XDG_CACHE_HOME:-$HOME/.cache}/tickreel"
export CARGO_TERM_COLOR=never CARGO_INCREMENTAL=0

step() {
  printf '\n== %s (at %d s)\n' "$*" "$SECONDS"
  "$@"
}

# Cargo goes by file times, and would take this project's crates as another checkout built them, with its code and paths.
# Further arguments tell `cargo clean` which profile and target the folder is used for.
build_in() {
  export CARGO_TARGET_DIR="$cache/$1"
  if [ -d "$CARGO_TARGET_DIR" ] && ! grep -qsxF "$PWD" "$CARGO_TARGET_DIR.checkout"; then
    step cargo clean --workspace "${@:2}"
  fi
  mkdir -p "$cache"
  echo "$PWD" >"$CARGO_TARGET_DIR.checkout"
}

install_packages() {
  local missing=() as_root=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Keeps this machine's folders out of what is built from here on. The checkout needs no rule, since cargo names the
# workspace's files by relative paths.
hide_build_paths() {
  local rule rust_flags=() c_flags=()
  for rule in "${CARGO_HOME:-$HOME/.cargo}=/cargo" "$(rustc --print sysroot)=/rust" "$CARGO_TARGET_DIR=/target"; do
    rust_flags+=("--remap-path-prefix=$rule")
    c_flags+=("'-ffile-prefix-map=$rule'")
  done
  CARGO_ENCODED_RUSTFLAGS=$(
    IFS=$'\x1f'
    echo "${rust_flags[*]}"
  )
  export CARGO_ENCODED_RUSTFLAGS CFLAGS="${c_flags[*]}" CC_SHELL_ESCAPED_FLAGS=1
}

has_target() {
  compgen -G "$(rustc --print target-libdir --target "$1")/libstd-*.rlib" >/dev/null
}

# Puts a Rust for TARGET on the PATH: the present one if it has the target or rustup can add it, and else conda-forge's,
# which is installed in a folder of the cache named NAME, together with PACKAGE.
# Usage: use_rust_for TARGET NAME PACKAGE
use_rust_for() {
  local target=$1 name=$2 package=$3 version=1.96.0
  local fallback="$cache/$name-$version"
  has_target "$target" && return
  if [ ! -d "$fallback" ] && command -v rustup >/dev/null && rustup target add "$target"; then
    return
  fi
  [ -d "$fallback" ] || micromamba create -y -q -p "$fallback" -c conda-forge --no-deps \
    {rust,rust-std-x86_64-unknown-linux-gnu,"$package"}="$version"
  export PATH="$fallback/bin:$PATH"
}
