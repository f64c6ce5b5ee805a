#!/bin/sh
# Rebuilds the bundled example with gcc and binutils 2.46, whose assembler writes SFrame 3.
set -eu
cd "$(dirname "$0")"
tools="${UNWIND_EXPLORER_TOOLS:-$HOME/.cache/unwind-explorer}/binutils-2.46.1/bin/x86_64-conda-linux-gnu"

gcc -S -O2 -g1 -fdebug-prefix-map="$PWD"=. \
    -fno-pie -fno-ident -fno-toplevel-reorder -fno-reorder-functions -fno-stack-protector \
    -fno-reorder-blocks-and-partition -falign-functions=1 -fcf-protection=none -ffreestanding \
    -o - reader.c | "$tools-as" --gsframe -o reader.o
# Links and scenarios know the example by its build id, which must change if its code does.
"$tools-ld" --build-id=0xf47ace116029916b27d4d5c327ce62f06f31dada --eh-frame-hdr \
    -z noseparate-code -z noexecstack -o reader.elf reader.o
"$tools-objcopy" --add-section .unwindx.source.reader.c=reader.c reader.elf
rm reader.o
chmod a-x reader.elf
