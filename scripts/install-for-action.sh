#!/usr/bin/env bash
# Gets the Action its flagmatrix. This is the one part that can't be written in Rust.
#   locate   sets the outputs `program` and, where it has to be built, `root` and `key`
#   build    builds the Action's own sources into $ROOT
set -euo pipefail
sources=$(cd "$(dirname "$0")/.." && pwd)

output() { echo "$1" >> "$GITHUB_OUTPUT"; }

locate() {
  if [ -n "$BINARY" ]; then
    command -v -- "$BINARY" > /dev/null || { echo "::error::The binary input names no program."; exit 2; }
    output "program=$BINARY"
    return
  fi
  # hashFiles() sees only the workspace, and the Action's sources lie outside it.
  local hash root
  hash=$(cd "$sources" && find Cargo.toml Cargo.lock src profiles templates -type f | LC_ALL=C sort |
    while IFS= read -r file; do echo "$file"; cat "$file"; done | git hash-object --stdin)
  root="$RUNNER_TEMP/flagmatrix-tool"
  output "root=$root"
  output "program=$root/bin/flagmatrix"
  # The image decides which C library the binary needs.
  output "key=flagmatrix-tool-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-own}-$hash"
}

build() {
  # The project's toolchain file and flags are not meant for this, and target-cpu=native in a
  # cached binary would crash on the next runner.
  cd "$RUNNER_TEMP"
  unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_BUILD_RUSTFLAGS CARGO_BUILD_TARGET
  cargo install --locked --force --path "$sources" --bin flagmatrix --root "$ROOT" \
    --target-dir "$RUNNER_TEMP/flagmatrix-tool-build"
}

case "${1:-}" in
  locate) locate ;;
  build) build ;;
  *) echo "usage: $0 locate|build" >&2; exit 2 ;;
esac
