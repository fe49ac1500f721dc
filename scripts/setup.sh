# shellcheck shell=bash
# Sourced by every script: moves to the project's root and gets what a build needs.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

readonly rust_version=1.96.0 wasm_target=wasm32-unknown-unknown
readonly tools_dir="${XDG_CACHE_HOME:-$HOME/.cache}/saw-bridge"

say() { echo "==> $*" >&2; }
fail() { echo "error: $*" >&2; exit 1; }
has() { command -v "$1" >/dev/null; }

# Installs Debian packages where that needs no password, and otherwise names the command.
install_packages() {
  local admin=()
  has apt-get || fail "missing: $*. Install that with your package manager (on macOS: brew install $*), then run this again."
  if [ "$(id -u)" != 0 ]; then
    sudo -n true 2>/dev/null || fail "missing: $*. Run this, then try again: sudo apt-get install $*"
    admin=(sudo)
  fi
  say "Installing $*"
  { "${admin[@]}" apt-get update -qq &&
    "${admin[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -q "$@"; } >&2 ||
    fail "could not install $*. Run this, then try again: sudo apt-get install $*"
}

need_rust() {
  local own="$tools_dir/rust-$rust_version"
  has cc || install_packages build-essential
  if has rustc && [ -d "$(rustc --print target-libdir --target $wasm_target 2>/dev/null)" ]; then
    return
  elif [ -d "$own/lib/rustlib/$wasm_target" ]; then
    PATH="$own/bin:$PATH"
  elif has micromamba; then
    say "Installing Rust $rust_version with the WASM target into $own"
    micromamba create -y -p "$own" -c conda-forge "rust=$rust_version" "rust-std-$wasm_target=$rust_version" >&2
    PATH="$own/bin:$PATH"
  elif has rustup; then
    say "Adding Rust's WASM target"
    rustup target add $wasm_target
  else
    fail "Rust is missing. Install it from https://rustup.rs, then run this again."
  fi
}

need_node() {
  { has node && has npm; } || install_packages nodejs npm
  if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then
    say "Installing the npm packages"
    npm ci --ignore-scripts >&2
  fi
}

need_browser() {
  [ -z "${SAW_BRIDGE_BROWSER:-}" ] || return 0
  for browser in chromium chromium-browser google-chrome "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    ! has "$browser" || return 0
  done
  install_packages chromium
}

need_rust
need_node
