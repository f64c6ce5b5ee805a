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

lines=(-g --debug-prefix-map "$PWD=.")
c_lines=(-g1 -fdebug-prefix-map="$PWD=.")

# attach NAME SOURCE: the page shows the text of the source's lines from this section.
attach() { "$tools/llvm/bin/llvm-objcopy" --add-section ".unwindx.source.${2##*/}=$2" "$out/$1.elf"; }
# assemble NAME SOURCE [FLAG...]
assemble() { "${gnu}as" -mx86-used-note=no "${lines[@]}" "${@:3}" "$2" -o "$work/$1.o"; }
# link NAME SOURCE
link() { "${gnu}ld" -z noseparate-code -z noexecstack -x "$work/$1.o" -o "$out/$1.elf" && attach "$@"; }
build() { assemble "$@" && link "$1" "$2"; }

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
link methods methods.s

freestanding=(-fno-pie -fno-ident -fno-stack-protector -fasynchronous-unwind-tables -ffreestanding)
clang "${freestanding[@]}" -O2 -gdwarf-5 -fdebug-compilation-dir=. -c types.c -o "$work/types.o"
link types types.c

static=(-no-pie -static -nostdlib "-Wl,-z,max-page-size=4096,-z,norelro,-x,--build-id=none")
powerpc64-linux-gnu-gcc "${freestanding[@]}" "${static[@]}" "${c_lines[@]}" ppc64.c -o "$out/elfv1.elf"
powerpc64le-linux-gnu-gcc "${freestanding[@]}" "${static[@]}" "${c_lines[@]}" ppc64.c -o "$out/elfv2.elf"
attach elfv1 ppc64.c
attach elfv2 ppc64.c

# tour NAME COMPILER [FLAG...]
tour() {
    "${@:2}" -O2 "${freestanding[@]}" "${static[@]}" "${c_lines[@]}" -Wl,-z,noseparate-code \
        tour.c -o "$out/tour-$1.elf"
    attach "tour-$1" tour.c
}
tour x86_64 gcc -fcf-protection=none
tour i386 i686-linux-gnu-gcc -fcf-protection=none
tour aarch64 aarch64-linux-gnu-gcc -mbranch-protection=pac-ret
tour arm arm-linux-gnueabihf-gcc -Wl,--no-merge-exidx-entries,--defsym=__aeabi_unwind_cpp_pr{0,1}=0
tour ppc64 powerpc64-linux-gnu-gcc
tour ppc64le powerpc64le-linux-gnu-gcc
tour riscv32 riscv64-linux-gnu-gcc -march=rv32imac -mabi=ilp32
tour riscv64 riscv64-linux-gnu-gcc
tour s390x s390x-linux-gnu-gcc

g++ -O1 -no-pie -fno-pie -fno-ident -fno-stack-protector -fcf-protection=none "${c_lines[@]}" \
    -Wl,-z,noseparate-code,-z,norelro,--build-id=none exception.cpp -o "$out/exception.elf"
attach exception exception.cpp

# It has the real libsupc++ and libgcc, and of a C library only what they call.
gcc "${freestanding[@]}" -O1 -c throw-support.c -o "$work/support.o"
g++ "${freestanding[@]}" "${static[@]}" "${c_lines[@]}" -O1 throw.cpp "$work/support.o" -lsupc++ -lgcc_eh \
    -Wl,--eh-frame-hdr,--gc-sections,-u,_ZTIi,-z,noseparate-code -o "$out/throw.elf"
attach throw throw.cpp

# The rest have their sources among the test fixtures.
source=$questions/return-address-in-register/case.s
for build in 3:2.46.1 2:2.45.1; do
    prefix=$tools/binutils-${build#*:}/bin/x86_64-conda-linux-gnu-
    "${prefix}as" --gsframe "${lines[@]}" "$source" -o "$work/case.o"
    "${prefix}ld" -z noseparate-code --eh-frame-hdr "$work/case.o" -o "$out/sframe-${build%:*}.elf"
    attach "sframe-${build%:*}" "$source"
done

# arm NAME [FLAG...]
arm() {
    local source=$questions/custom-arm-frame/case.s
    arm-linux-gnueabihf-as "${lines[@]}" "${@:2}" "$source" -o "$work/case.o"
    arm-linux-gnueabihf-ld -z max-page-size=4096 "$work/case.o" -o "$out/$1.elf"
    attach "$1" "$source"
}
arm arm
arm arm-bare --defsym NOCFI=1

source=$questions/exit-hook/case.c
for level in O0 O2; do
    i686-linux-gnu-gcc -finstrument-functions -static -nostdlib -fno-stack-protector -fno-pie -no-pie \
        -Wl,-z,noseparate-code,-z,norelro,--build-id=none "${c_lines[@]}" -"$level" "$source" \
        -o "$out/hook-$level.elf"
    attach "hook-$level" "$source"
done

fault=$questions/../dumps/cortex-m-hardfault
cp "$fault/firmware.elf" "$out/firmware.elf"
cp "$fault/paste.txt" ../site/stacks/firmware.txt
attach firmware "$fault/firmware.c"

chmod a-x "$out"/*.elf
