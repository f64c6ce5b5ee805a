#!/bin/bash
# Builds the lessons' programs into ../site/programs. Run ../record/run.sh afterwards.
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

out=../site/programs
questions=../../../tests/fixtures/lessons
tools=${UNWIND_EXPLORER_TOOLS:-$HOME/.cache/unwind-explorer}
gnu=$tools/binutils-2.46.1/bin/x86_64-conda-linux-gnu-

# assemble NAME SOURCE [FLAG...]
assemble() { "${gnu}as" -mx86-used-note=no "${@:3}" "$2" -o "$work/$1.o"; }
link() { "${gnu}ld" -z noseparate-code -z noexecstack -x "$work/$1.o" -o "$out/$1.elf"; }
build() { assemble "$@" && link "$1"; }

build cfa cfa.s
build bytes bytes.s
build signals signals.s
build bug bug.s --defsym SECOND=0
build bug-2 bug.s --defsym SECOND=1
build second-stack second-stack.s --gsframe
build widths widths.s

assemble methods methods.s --gsframe
"$tools/kernels/6.12/objtool" --orc "$work/methods.o"
"${gnu}objcopy" --remove-section={,.rela}.discard.unwind_hints "$work/methods.o"
link methods

freestanding=(-fno-pie -fno-ident -fno-stack-protector -fasynchronous-unwind-tables -ffreestanding)
clang "${freestanding[@]}" -O2 -gdwarf-5 -fdebug-compilation-dir=. -c types.c -o "$work/types.o"
link types

static=(-no-pie -static -nostdlib "-Wl,-z,max-page-size=4096,-z,norelro,-x,--build-id=none")
powerpc64-linux-gnu-gcc "${freestanding[@]}" "${static[@]}" ppc64.c -o "$out/elfv1.elf"
powerpc64le-linux-gnu-gcc "${freestanding[@]}" "${static[@]}" ppc64.c -o "$out/elfv2.elf"

# These are test fixtures too, and have their sources and scripts there.
cp "$questions/return-address-in-register/case.elf" "$out/sframe-3.elf"
cp "$questions/return-address-in-register/v2-wrong.elf" "$out/sframe-2.elf"
cp "$questions/custom-arm-frame/case.elf" "$out/arm.elf"
cp "$questions/custom-arm-frame/nocfi.elf" "$out/arm-bare.elf"
cp "$questions/exit-hook/O0.elf" "$out/hook-O0.elf"
cp "$questions/exit-hook/O2.elf" "$out/hook-O2.elf"

chmod a-x "$out"/*.elf
