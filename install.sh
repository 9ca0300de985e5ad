#!/bin/sh
# Builds and installs hookledger, then runs `hookledger install-hooks` with the given flags.
set -eu

case "$(uname -s)" in
  Linux | Darwin) ;;
  *) echo "hookledger supports Linux and macOS only. On Windows, use it inside WSL." >&2 && exit 1 ;;
esac
command -v cargo >/dev/null || { echo "This needs Rust 1.95 or later: https://rustup.rs" >&2 && exit 1; }

root=${CARGO_INSTALL_ROOT:-${CARGO_HOME:-$HOME/.cargo}}
mkdir -p "$root"
root=$(cd "$root" && pwd)
# Built from its own directory, for the static linking in .cargo/config.toml; --project means the caller's.
(cd "$(dirname "$0")" && cargo install --locked --force --path . --root "$root")

case ":$PATH:" in
  *":$root/bin:"*) ;;
  *) echo "Add $root/bin to PATH, so that you and your agents can run hookledger." ;;
esac
exec "$root/bin/hookledger" install-hooks "$@"
