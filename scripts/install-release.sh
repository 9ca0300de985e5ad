#!/bin/sh
# Installs a release's programs into ~/.local/bin, or $HOOKLEDGER_BIN, after checking their SHA-256 sum.
set -eu

# The release workflow fills in the address.
release=${HOOKLEDGER_RELEASE:-@RELEASE@}
bin=${HOOKLEDGER_BIN:-$HOME/.local/bin}

fail() {
  echo "$1" >&2
  exit 1
}

case "$(uname -s) $(uname -m)" in
  "Linux x86_64") target=x86_64-unknown-linux-gnu ;;
  "Linux aarch64") target=aarch64-unknown-linux-gnu ;;
  "Darwin arm64") target=aarch64-apple-darwin ;;
  *) fail "There is no build for $(uname -sm). On Linux and macOS, run install.sh from the source." ;;
esac

mkdir -p "$bin"
# Beside the programs, so that each is replaced by a rename and running hooks are not disturbed.
work=$(mktemp -d "$bin/.hookledger.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
for ending in tar.gz sha256; do
  curl -fsSLO "$release/hookledger-$target.$ending" || fail "Cannot download from $release."
done
actual=$(if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"hookledger-$target.tar.gz")
[ "${actual%% *}" = "$(cut -d ' ' -f 1 "hookledger-$target.sha256")" ] || fail "The checksum does not match. Nothing was installed."

mkdir programs
tar -xzf "hookledger-$target.tar.gz" -C programs
mv -f programs/hookledger* ..
echo "Installed in $bin. Next: $bin/hookledger install-hooks"
