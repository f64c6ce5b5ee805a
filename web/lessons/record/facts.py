"""The names that a lesson's expressions can use: the methods of Run, which asks gdb."""

import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import gdb

from elf import Elf, found


class Hex(int):
    """A value or an address. The distance between two is a plain number."""

    def __str__(self) -> str:
        return hex(self)

    def __format__(self, spec: str) -> str:
        return str(self)

    def __add__(self, other: int) -> "Hex":
        return Hex(int(self) + other)

    def __sub__(self, other: int) -> int:
        return int(self) - int(other) if isinstance(other, Hex) else Hex(int(self) - other)


class Place(Hex):
    """An address in code, shown as name+offset."""

    name: str

    def __str__(self) -> str:
        return self.name


def command(text: str) -> str:
    printed: str = gdb.execute(text, to_string=True)
    return printed


class Run:
    """A program under qemu, stopped where a step wants it."""

    def __init__(self, path: Path, stop: str) -> None:
        self.elf = Elf(path)
        self.cpu = self.elf.cpu
        self.stop: int = self.evaluate_raw(stop)
        self.planned: list[str] = []
        self.is_edited = False
        self.qemu: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp())
        shutil.copy(self.elf.path, self.folder / "program")
        (self.folder / "program").chmod(0o700)
        for setting in ["confirm off", "backtrace past-main", "backtrace past-entry", "backtrace limit 12"]:
            command(f"set {setting}")
        command("set suppress-cli-notifications on")
        # An inferior keeps the architecture of its last target.
        command("add-inferior -no-connection")
        command(f"inferior {max(inferior.num for inferior in gdb.inferiors())}")
        command(f"file {self.folder}/program")
        command("handle SIGILL nostop noprint pass")
        self.replay()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def kill(self) -> None:
        if self.qemu:
            command("kill")
            self.qemu.kill()
            self.qemu.wait()

    def start(self) -> None:
        self.kill()
        socket = self.folder / "socket"
        socket.unlink(missing_ok=True)
        emulator = shutil.which(f"qemu-{self.cpu.qemu}")
        if emulator is None:
            raise FileNotFoundError(f"qemu-{self.cpu.qemu} is not on PATH")
        # The stack's size decides its address, and would otherwise follow `ulimit -s`.
        qemu = [emulator, "-s", "8M", "-g", str(socket), "./program"]
        self.qemu = subprocess.Popen(qemu, cwd=self.folder, env={}, stderr=subprocess.DEVNULL)
        while not socket.exists() and self.qemu.poll() is None:
            time.sleep(0.02)
        time.sleep(0.02)
        command(f"target remote {socket}")
        # A round address on clean memory keeps the arguments and qemu's random bytes out of sight.
        top = (self.sp() & ~0xFFFF) - 0x8000
        command(f"set $sp = {top}")
        self.stack_end = top + (32 if "ppc" in self.cpu.qemu else self.cpu.word)

    def run_to(self, address: int) -> None:
        command(f"tbreak *{int(address)}")
        command("continue")

    def replay(self) -> None:
        self.start()
        self.run_to(self.stop)
        if self.is_edited:
            self.edit()

    def plan(self, edit: str) -> None:
        """Takes note of a step's `edit:`, as `slot` and `new`."""
        kind, place = edit.split()[:2]
        if kind == "run":
            self.planned += ["stepi"] * int(place)
            return
        self.new = edit.split()[-1]
        if kind == "word":
            self.slot = Hex(int(place, 16))
            self.planned.append(f"set *(unsigned long *) {place} = {self.new}")
        elif kind == "register":
            self.planned.append(f"set ${place} = {self.new}")
        elif kind == "throw":
            # The program stands at its call of __cxa_throw, whose second argument is the type.
            mangled = "i" if place == "int" else f"{len(place)}{place}"
            self.planned.append(f"set $rsi = (long) &_ZTI{mangled}")

    def edit(self) -> None:
        self.is_edited = True
        for planned in self.planned:
            command(planned)

    def evaluate_raw(self, expression: str) -> Any:
        return eval(expression, {name: getattr(self, name) for name in dir(self)})

    def evaluate(self, expression: str) -> str:
        value = self.evaluate_raw(expression)
        if isinstance(value, list):
            return ", ".join(map(str, value))
        return value.hex(" ") if isinstance(value, bytes) else re.sub(r"^-", "−", str(value))

    # The code

    def place(self, address: int, is_return: bool = False) -> Place:
        place, function = Place(address), self.elf.function_at(address - is_return)
        offset = function and int(address) - self.elf.instruction(function, "", 0).address
        place.name = f"{function}+{offset:#x}" if offset else function or hex(address)
        return place

    def at(self, function: str, start: str = "", nth: int = 0) -> Place:
        """The nth instruction of the function that begins with `start`."""
        return self.place(self.elf.instruction(function, start, nth).address)

    def after(self, function: str, start: str, nth: int = 0) -> Place:
        return self.place(self.elf.instruction(function, start, nth).end, True)

    def operand(self, address: int) -> int:
        """The constant that ends the instruction at this address."""
        return int(next(i for i in self.elf.code if i.address == address).text.split(",")[-1], 0)

    def source(self, file: str, first: str, last: str) -> str:
        """Lines of a source file, from the one that holds `first` to the next that holds `last`."""
        text = (Path("../programs") / file).read_text()
        lines = found(rf"(?m)^.*{re.escape(first)}(?s:.*?){re.escape(last)}.*", text)[0]
        return re.sub(r"(?m)^\t", "", lines).replace("\t", " ")

    # The stack

    def frame(self, number: int) -> gdb.Frame:
        frame = gdb.newest_frame()
        for _ in range(number):
            frame = frame.older()
        return frame

    def reg(self, name: str, frame: int = 0) -> Hex:
        value = self.frame(frame).read_register(name)
        return Hex(int(value) % (1 << 8 * self.cpu.word))

    def sp(self, frame: int = 0) -> Hex:
        return self.reg("sp", frame)

    def cfa(self, frame: int = 0) -> Hex:
        return self.sp(frame + 1)

    def is_return(self, frame: gdb.Frame) -> bool:
        """Whether a frame's PC is the address after a call, and not that of its next instruction."""
        return frame.newer() is not None and gdb.SIGTRAMP_FRAME not in (frame.type(), frame.newer().type())

    def pc(self, frame: int = 0) -> Place:
        return self.place(self.frame(frame).pc(), self.is_return(self.frame(frame)))

    def word(self, address: int) -> Hex:
        return Hex(int(gdb.parse_and_eval(f"*(unsigned long *) {int(address)}")))

    def saved(self, name: str, frame: int = 0) -> Hex:
        """Where a frame keeps its caller's register."""
        return Hex(int(found(rf"\b{name} at (0x\w+)", command(f"info frame level {frame}"))[1], 16))

    def find(self, value: int) -> list[Hex]:
        """The addresses of the stack's words that hold this value, lowest first."""
        addresses = range(self.sp(), self.stack_end, self.cpu.word)
        return [Hex(address) for address in addresses if self.word(address) == value]

    def short(self, address: int) -> str:
        """An address as the stack panel shows it."""
        return f"…{int(address) & 0xFFFF:04x}"

    def variable(self, name: str, frame: int = 0) -> int:
        return int(self.frame(frame).read_var(name))

    def names(self, addresses: Iterable[int]) -> str:
        """A backtrace, up to the first address that is in no function."""
        functions = [self.elf.function_at(address) for address in addresses] + [None]
        names = [name for name in functions[: functions.index(None)] if name]
        return " ← ".join(names if names[-1] == "_start" else [*names, "?"])

    def lookups(self) -> Iterator[int]:
        frame = gdb.newest_frame()
        while frame:
            yield frame.pc() - self.is_return(frame)
            frame = frame.older()

    def backtrace(self) -> str:
        return self.names(self.lookups())

    def chain(self) -> str:
        """The backtrace by frame pointers on x86-64, or by the back chain on ppc64. gdb has neither."""
        link, offset = (self.word(self.sp()), 16) if "ppc" in self.cpu.qemu else (self.reg("rbp"), 8)
        addresses: list[int] = [self.pc()]
        while link:
            addresses.append(self.word(link + offset) - 1)
            link = self.word(link)
        return self.names(addresses)

    # What happens later

    def later(self, address: int, name: str) -> Hex:
        """A register's value once the program has gone on to this address."""
        self.run_to(address)
        value = self.reg(name)
        self.replay()
        return value

    def route(self) -> str:
        """The functions whose landing pads the x86-64 program's throw enters, and how it ends."""
        places = ("_Unwind_SetIP", "__cxa_begin_catch", "_ZSt9terminatev")
        set_ip, begin_catch, _ = (int(gdb.parse_and_eval(f"(long) &{place}")) for place in places)
        for place in places:
            command(f"break *{place}")

        names: list[str] = []
        while True:
            command("continue")
            caller = self.elf.function_at(self.word(self.sp()) - 1)
            if self.pc() == set_ip:
                names.append(str(self.elf.function_at(self.reg("rsi"))))
            elif self.pc() != begin_catch or names[-1:] == [caller]:
                break
        outcome = "caught" if self.pc() == begin_catch else "terminate"

        command("delete")
        self.replay()
        return " → ".join([*names, outcome])

    def score(self) -> str:
        """At how many of an ARM program's instructions gdb's backtrace is the calls that are open."""
        self.start()
        returns: list[int] = []
        results: list[bool] = []
        while True:
            here = next(i for i in self.elf.code if i.address == self.pc())
            if returns and returns[0] == here.address:
                returns.pop(0)
            callers = list(self.lookups())[1 : 1 + len(returns)]
            results.append(callers == [address - 1 for address in returns])
            if here.text.startswith("svc"):
                break
            if here.text.startswith("bl "):
                returns.insert(0, here.end)
            command("stepi")
        self.replay()
        return f"{sum(results)} of {len(results)}"
