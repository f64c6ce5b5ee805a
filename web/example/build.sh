#!/bin/sh
# Rebuilds the bundled example with gcc and binutils 2.46, whose assembler writes SFrame 3.
set -eu
cd "$(dirname "$0")"
tools="${UNWIND_EXPLORER_TOOLS:-$HOME/.cache/unwind-explorer}/binutils-2.46.1/bin/x86_64-conda-linux-gnu"

gcc -S -O2 -fno-pie -fno-ident -fno-toplevel-reorder -fno-reorder-functions -fno-stack-protector \
    -fno-reorder-blocks-and-partition -falign-functions=1 -fcf-protection=none -ffreestanding \
    -o - reader.c | "$tools-as" --gsframe -o reader.o
"$tools-ld" --build-id --eh-frame-hdr -z noseparate-code -z noexecstack -o reader.elf reader.o
rm reader.o
chmod a-x reader.elf
