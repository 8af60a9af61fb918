# shellcheck shell=bash
# Building for Windows on Linux, and running the result under Wine.

source scripts/lib/common.sh

windows=x86_64-pc-windows-gnu

# Puts a Rust that can build for Windows on the PATH.
use_windows_toolchain() {
  install_packages gcc-mingw-w64-x86-64-win32
  use_rust_for "$windows" rust rust-src
  has_target "$windows" || step build_windows_std "$(rustc --print sysroot)"
}

# conda-forge has no standard library for this target, so this builds one and puts it where rustup would.
build_windows_std() (
  local sysroot=$1 work part
  local libraries="$sysroot/lib/rustlib/$windows/lib" source="$sysroot/lib/rustlib/src/rust"
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work" || exit
  export RUSTC_BOOTSTRAP=1
  CARGO_TARGET_DIR="$work/target" hide_build_paths
  mkdir -p "$libraries"
  for part in rsbegin rsend; do
    rustc --target "$windows" -O --remap-path-prefix "$sysroot=/rust" --emit=obj -o "$libraries/$part.o" "$source/library/rtstartup/$part.rs"
  done
  cargo init -q --lib --vcs none --name empty
  cargo build -q --target-dir target --release --target "$windows" -Zbuild-std=std,panic_abort,panic_unwind,test
  rm "target/$windows/release/deps"/libempty-*
  cp "target/$windows/release/deps"/*.{rlib,rmeta} "$libraries"
)

wine=/usr/lib/wine/wine64

# Starts a Wine server for a prefix of its own. The caller must run `stop_wine` when it exits.
start_wine() {
  install_packages wine wine64
  export WINEPREFIX="$cache/wine" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
  # Wine takes the encoding of file names from the locale.
  export LC_ALL=C.UTF-8
  unset DISPLAY WAYLAND_DISPLAY
  mkdir -p "$WINEPREFIX"
  /usr/lib/wine/wineserver64 --foreground --persistent &
  wine_server=$!
  # The first program starts Wine's services, which would keep a pipe open for as long as they run.
  "$wine" wineboot </dev/null >"$cache/wineboot.log" 2>&1
  # Otherwise a crash would wait for a debugger.
  "$wine" reg add 'HKLM\Software\Microsoft\Windows NT\CurrentVersion\AeDebug' /v Debugger /d '' /f >/dev/null
  local primitives="$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
  [ -e "$primitives" ] || windows_cc -shared -O2 scripts/lib/bcryptprimitives.c -ladvapi32 -o "$primitives"
}

# The server ends the programs that still run in its prefix.
stop_wine() {
  [ -n "${wine_server:-}" ] || return 0
  kill -INT "$wine_server" 2>/dev/null || true
  wait "$wine_server" || true
}

windows_cc() {
  x86_64-w64-mingw32-gcc -Wall -Wextra -Werror "$@"
}
