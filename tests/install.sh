#!/bin/bash
# Installs the project in each way that a user can, in a scratch folder, and tries the result.
# Run `cargo xtask test` first, which gets the browser. `cargo install --git` sees only what is committed.
set -euo pipefail
cd "$(dirname "$0")/.."
repository=$PWD
target=${CARGO_TARGET_DIR:-$repository/target}
case=$repository/tests/fixtures/cases/nested-remember-restore/case.elf
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
trap 'echo "tests/install.sh failed at line $LINENO: $BASH_COMMAND" >&2' ERR
set -o errtrace

answers_rightly() {
    "$1" at "$case" after_inner_restore --json | grep -F '"offset":48' >/dev/null
}

release_archive() {
    mkdir archive
    tar -xzf "$target"/dist/*.tar.gz --strip-components=1 -C archive
    answers_rightly archive/unwindx
    bash -n archive/completions/unwindx.bash
    grep -q '^\.TH unwindx-table ' archive/man/unwindx-table.1
    grep -q '^gimli v' archive/THIRD-PARTY-NOTICES.txt
    grep -q '^yew v' archive/site/THIRD-PARTY-NOTICES.txt
    if grep -rlF -e "$repository/" -e "$HOME/" archive/site; then
        echo "the site names a folder of this machine" >&2
        exit 1
    fi

    # With no --site, `open` must find the one beside it. It serves until it is stopped.
    { timeout 5 archive/unwindx open "$case" || true; } | grep '^http://127.0.0.1:' >/dev/null
    SITE=$work/archive/site UNWINDX=$work/archive/unwindx \
        node --test --test-reporter=spec "$repository/tests/browser/open.test.js"
}

npm_package() {
    mkdir project
    echo '{ "private": true, "type": "module" }' >project/package.json
    (cd project && npm install --silent --offline --no-audit "$target"/dist/*.tgz)
    PROJECT=$work/project UNWINDX=$work/archive/unwindx \
        node --test --test-reporter=spec "$repository/tests/browser/installed/npm.test.js"
}

# The packages stand in for the registry's, so nothing of the checkout is in the build.
rust_packages() {
    local package name patches=()
    mkdir crates
    for package in "$target"/dist/package/*.crate; do tar -xzmf "$package" -C crates; done
    for package in "$work"/crates/unwind-*; do
        name=$(basename "${package%-*}")
        patches+=(--config "patch.crates-io.$name.path='$package'")
    done
    local build=(--quiet --target-dir "$target" "${patches[@]}" --config profile.dev.debug=false)

    cargo build "${build[@]}" --manifest-path crates/unwindx-*/Cargo.toml
    answers_rightly "$target/debug/unwindx"

    (
        cd crates/unwind-explorer-*
        example() { cargo run "${build[@]}" --features assembler --example "$@"; }
        example backtrace examples/panic.txt examples/app.elf | grep -Fx '#3 0x420000b4 poll_radio at app.c:25'
        example deepest_frames examples/app.elf | grep -Fx '     208 0x42000092 poll_radio'
    )
}

from_git() {
    cargo install --quiet --debug --locked --git "file://$repository" \
        --rev "$(git -C "$repository" rev-parse HEAD)" --target-dir "$target" --root from-git unwindx
    answers_rightly from-git/bin/unwindx

    local said status=0
    said=$(env -u UNWINDX_SITE timeout 5 from-git/bin/unwindx open "$case" 2>&1) || status=$?
    [[ $status == 2 && $said == *"release archive"* && $said != *$'\n'* ]]
}

cargo xtask dist
cd "$work"
for way in release_archive npm_package rust_packages from_git; do
    "$way"
    echo "$way works, after $SECONDS s"
done
