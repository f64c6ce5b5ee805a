#!/bin/sh
# Fills in the lessons' numbers and records their stacks. Needs gdb-multiarch, qemu-user and binutils.
set -eu
cd "$(dirname "$0")"
LC_ALL=C.UTF-8 exec gdb-multiarch -q -nx -batch \
    -ex 'python import sys; sys.path.insert(0, "."); sys.dont_write_bytecode = True' \
    -ex 'python import record; record.main()'
