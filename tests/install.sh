#!/bin/bash
# Installs the project both ways that a user can, in a scratch folder, and tries the result.
# Run `cargo xtask test` first, which gets the browser. `cargo install --git` sees only what is committed.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
target=${CARGO_TARGET_DIR:-$PWD/target}

answers_rightly() {
    "$1" at tests/fixtures/cases/nested-remember-restore/case.elf after_inner_restore --json |
        grep -F '"offset":48' >/dev/null
}

cargo xtask dist
archives=("$target"/dist/*.tar.gz)
tar -xzf "${archives[-1]}" --strip-components=1 -C "$work"
answers_rightly "$work/unwindx"
bash -n "$work/completions/unwindx.bash"
grep -q '^\.TH unwindx-table ' "$work/man/unwindx-table.1"
grep -q '^gimli v' "$work/THIRD-PARTY-NOTICES.txt"
grep -q '^yew v' "$work/site/THIRD-PARTY-NOTICES.txt"
if grep -rlF -e "$PWD/" -e "$HOME/" "$work/site"; then
    echo "the site names a folder of this machine" >&2
    exit 1
fi
# With no --site, `open` must find the one beside it. It serves until it is stopped.
{ timeout 2 "$work/unwindx" open tests/fixtures/cases/nested-remember-restore/case.elf || true; } | grep '^http://127.0.0.1:' >/dev/null
SITE=$work/site UNWINDX=$work/unwindx node --test tests/browser/open.test.js

cargo install --quiet --debug --git "file://$PWD" --rev "$(git rev-parse HEAD)" \
    --target-dir "$target" --root "$work/cargo" unwindx
answers_rightly "$work/cargo/bin/unwindx"
echo "the archive and cargo install both work"
