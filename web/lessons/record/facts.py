"""The names that a lesson's expressions can use: the methods of Run, which asks gdb."""

import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import gdb

from elf import Elf


class Hex(int):
    """A value or an address. The distance between two is a plain number."""

    def __str__(self):
        return hex(self)

    def __format__(self, spec):
        return str(self)

    def __add__(self, other):
        return Hex(int(self) + other)

    def __sub__(self, other):
        return int(self) - int(other) if isinstance(other, Hex) else Hex(int(self) - other)


class Place(Hex):
    """An address in code, shown as name+offset."""

    def __str__(self):
        return self.name


def command(text):
    return gdb.execute(text, to_string=True)


class Run:
    """A program under qemu, stopped where a step wants it."""

    def __init__(self, path, stop):
        self.elf = Elf(path)
        self.cpu = self.elf.cpu
        self.stop = self.evaluate_raw(stop)
        self.planned, self.is_edited, self.qemu = None, False, None

    def __enter__(self):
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

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def kill(self):
        if self.qemu:
            command("kill")
            self.qemu.kill()
            self.qemu.wait()

    def start(self):
        self.kill()
        socket = self.folder / "socket"
        socket.unlink(missing_ok=True)
        # The stack's size decides its address, and would otherwise follow `ulimit -s`.
        qemu = [shutil.which(f"qemu-{self.cpu.qemu}"), "-s", "8M", "-g", socket, "./program"]
        self.qemu = subprocess.Popen(qemu, cwd=self.folder, env={}, stderr=subprocess.DEVNULL)
        while not socket.exists() and self.qemu.poll() is None:
            time.sleep(0.02)
        time.sleep(0.02)
        command(f"target remote {socket}")
        # A round address on clean memory keeps the arguments and qemu's random bytes out of sight.
        top = (self.sp() & ~0xFFFF) - 0x8000
        command(f"set $sp = {top}")
        self.stack_end = top + (32 if "ppc" in self.cpu.qemu else self.cpu.word)

    def run_to(self, address):
        command(f"tbreak *{int(address)}")
        command("continue")

    def replay(self):
        self.start()
        self.run_to(self.stop)
        if self.is_edited:
            self.edit()

    def plan(self, edit):
        """Takes note of a step's `edit:`, as `slot` and `new`."""
        kind, place = edit.split()[:2]
        self.new = edit.split()[-1]
        if kind == "word":
            self.slot = Hex(int(place, 16))
            self.planned = f"set *(unsigned long *) {place} = {self.new}"
        elif kind == "register":
            self.planned = f"set ${place} = {self.new}"

    def edit(self):
        self.is_edited = True
        if self.planned:
            command(self.planned)

    def evaluate_raw(self, expression):
        return eval(expression, {name: getattr(self, name) for name in dir(self)})

    def evaluate(self, expression):
        value = self.evaluate_raw(expression)
        if isinstance(value, list):
            return ", ".join(map(str, value))
        return value.hex(" ") if isinstance(value, bytes) else re.sub(r"^-", "−", str(value))

    # The code

    def place(self, address, is_return=False):
        place, function = Place(address), self.elf.function_at(address - is_return)
        offset = function and int(address) - self.elf.instruction(function, "", 0).address
        place.name = f"{function}+{offset:#x}" if offset else function or hex(address)
        return place

    def at(self, function, start="", nth=0):
        """The nth instruction of the function that begins with `start`."""
        return self.place(self.elf.instruction(function, start, nth).address)

    def after(self, function, start, nth=0):
        return self.place(self.elf.instruction(function, start, nth).end, True)

    def operand(self, address):
        """The constant that ends the instruction at this address."""
        return int(next(i for i in self.elf.code if i.address == address).text.split(",")[-1], 0)

    def source(self, file, first, last):
        """Lines of a source file, from the one that holds `first` to the next that holds `last`."""
        text = (Path("../programs") / file).read_text()
        lines = re.search(rf"(?m)^.*{re.escape(first)}(?s:.*?){re.escape(last)}.*", text)[0]
        return re.sub(r"(?m)^\t", "", lines).replace("\t", " ")

    # The stack

    def frame(self, number):
        frame = gdb.newest_frame()
        for _ in range(number):
            frame = frame.older()
        return frame

    def reg(self, name, frame=0):
        value = self.frame(frame).read_register(name)
        return Hex(int(value) % (1 << 8 * self.cpu.word))

    def sp(self, frame=0):
        return self.reg("sp", frame)

    def cfa(self, frame=0):
        return self.sp(frame + 1)

    def is_return(self, frame):
        """Whether a frame's PC is the address after a call, and not that of its next instruction."""
        return frame.newer() is not None and gdb.SIGTRAMP_FRAME not in (frame.type(), frame.newer().type())

    def pc(self, frame=0):
        return self.place(self.frame(frame).pc(), self.is_return(self.frame(frame)))

    def word(self, address):
        return Hex(int(gdb.parse_and_eval(f"*(unsigned long *) {int(address)}")))

    def saved(self, name, frame=0):
        """Where a frame keeps its caller's register."""
        return Hex(int(re.search(rf"\b{name} at (0x\w+)", command(f"info frame level {frame}"))[1], 16))

    def find(self, value):
        """The addresses of the stack's words that hold this value, lowest first."""
        addresses = range(self.sp(), self.stack_end, self.cpu.word)
        return [Hex(address) for address in addresses if self.word(address) == value]

    def short(self, address):
        """An address as the stack panel shows it."""
        return f"…{int(address) & 0xFFFF:04x}"

    def variable(self, name, frame=0):
        return int(self.frame(frame).read_var(name))

    def names(self, addresses):
        """A backtrace, up to the first address that is in no function."""
        names = [self.elf.function_at(address) for address in addresses] + [None]
        names = names[: names.index(None)]
        return " ← ".join(names if names[-1] == "_start" else [*names, "?"])

    def lookups(self):
        frame = gdb.newest_frame()
        while frame:
            yield frame.pc() - self.is_return(frame)
            frame = frame.older()

    def backtrace(self):
        return self.names(self.lookups())

    def chain(self):
        """The backtrace by frame pointers on x86-64, or by the back chain on ppc64. gdb has neither."""
        link, offset = (self.word(self.sp()), 16) if "ppc" in self.cpu.qemu else (self.reg("rbp"), 8)
        addresses = [self.pc()]
        while link:
            addresses.append(self.word(link + offset) - 1)
            link = self.word(link)
        return self.names(addresses)

    # What happens later

    def later(self, address, name):
        """A register's value once the program has gone on to this address."""
        self.run_to(address)
        value = self.reg(name)
        self.replay()
        return value

    def score(self):
        """At how many of an ARM program's instructions gdb's backtrace is the calls that are open."""
        self.start()
        returns, results = [], []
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
