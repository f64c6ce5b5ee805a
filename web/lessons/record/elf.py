"""What binutils and llvm-dwarfdump say about a program's file."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

TOOLS = Path(os.environ.get("UNWIND_EXPLORER_TOOLS", Path.home() / ".cache/unwind-explorer"))
READELF = TOOLS / "binutils-2.46.1/bin/x86_64-conda-linux-gnu-readelf"


class Cpu(NamedTuple):
    qemu: str
    triple: str
    word: int
    registers: list[str]


class Instruction(NamedTuple):
    address: int
    end: int
    text: str
    function: str | None


def numbered(first: int, last: int) -> list[str]:
    return [f"r{number}" for number in range(first, last + 1)]


X86 = ["ax", "bx", "cx", "dx", "si", "di", "bp", "sp"]
# By e_machine, as its two bytes lie in the file.
CPUS = {
    b"\x3e\0": Cpu("x86_64", "x86_64-linux-gnu", 8, ["r" + name for name in X86] + numbered(8, 15)),
    b"\x03\0": Cpu("i386", "i686-linux-gnu", 4, ["e" + name for name in X86]),
    b"\x28\0": Cpu("arm", "arm-linux-gnueabihf", 4, [*numbered(0, 12), "sp", "lr"]),
    b"\0\x15": Cpu("ppc64", "powerpc64-linux-gnu", 8, [*numbered(0, 31), "lr"]),
    b"\x15\0": Cpu("ppc64le", "powerpc64le-linux-gnu", 8, [*numbered(0, 31), "lr"]),
}


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def found(pattern: str | re.Pattern[str], text: str, flags: int = 0) -> re.Match[str]:
    """The first match of a pattern that must be there."""
    if match := re.search(pattern, text, flags):
        return match
    raise ValueError(f"nothing matches {pattern}")


class Elf:
    def __init__(self, path: Path) -> None:
        self.path, self.bytes = path, path.read_bytes()
        self.cpu = CPUS[self.bytes[18:20]]
        symbols = re.findall(r"(\w+) +\d+ FUNC .* (\S+)$", self.readelf("-sW"), re.M)
        self.symbols = {name: int(value, 16) for value, name in symbols}
        self.code = list(self.disassemble())

    def readelf(self, *flags: str) -> str:
        return output(READELF, *flags, self.path)

    def disassemble(self) -> Iterator[Instruction]:
        syntax = ["-Mintel", "--insn-width=15"] if "86" in self.cpu.qemu else []
        function = None
        for line in output(self.cpu.triple + "-objdump", "-d", *syntax, self.path).splitlines():
            if (label := re.fullmatch(r"\w+ <\.?(\w+)>:", line)) and label[1] in self.symbols:
                function = label[1]
            elif parts := re.fullmatch(r" *(\w+):\t([0-9a-f ]+)\t(.*)", line):
                address, size = int(parts[1], 16), len(parts[2].replace(" ", "")) // 2
                yield Instruction(address, address + size, " ".join(parts[3].split()), function)

    def instruction(self, function: str, start: str, nth: int) -> Instruction:
        return [i for i in self.code if i.function == function and i.text.startswith(start)][nth]

    def function_at(self, address: int) -> str | None:
        return next((i.function for i in self.code if i.address <= address < i.end), None)

    def section(self, name: str) -> bytes:
        pattern = rf"\] {re.escape(name)} +\w+ +\w+ (\w+) (\w+)"
        offset, size = (int(field, 16) for field in found(pattern, self.readelf("-SW")).groups())
        return self.bytes[offset : offset + size]

    def cie(self, field: str) -> int:
        return int(found(rf"{field}: +(-?\d+)", self.readelf("-wf"))[1])

    def opcodes(self, function: str) -> bytes:
        """The opcodes of a function's FDE in .eh_frame, whose CIE must have the augmentation zR."""
        pattern = rf"^(\w+) (\w+) \w+ FDE cie=\w+ pc=0*{self.symbols[function]:x}\."
        offset, size = (int(field, 16) for field in found(pattern, self.readelf("-wf"), re.M).groups())
        return self.section(".eh_frame")[offset + 17 : offset + 4 + size]

    def sframe_version(self) -> int:
        return int(found(r"SFRAME_VERSION_(\d)", self.readelf("--sframe"))[1])

    def debug_info(self) -> str:
        return output(TOOLS / "llvm/bin/llvm-dwarfdump", self.path)

    def base_types(self, name: str) -> list[int]:
        """The byte size of each base type of this name."""
        pattern = rf'\("{name}"\)\s+DW_AT_encoding.*\s+DW_AT_byte_size\s+\((\w+)\)'
        return [int(size, 16) for size in re.findall(pattern, self.debug_info())]

    def location(self, variable: str) -> str:
        """The last of a variable's location expressions, one operation a line."""
        entry = next(entry for entry in self.debug_info().split("\n\n") if f'("{variable}")' in entry)
        operations = re.findall(r"DW_OP_.*(?=\)$)", entry, re.M)[-1]
        return re.sub(r'\(0x\w+\) "(.*?)"', r"\1", operations).replace(", ", "\n").replace("DW_OP_", "")
