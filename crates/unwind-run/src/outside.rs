//! Steps over a function of another file, and forgets all that it could have changed.
//!
//! That is the registers that calls do not preserve, the variables that it can name, and whatever
//! it or an earlier one has been given a pointer to. Some of the C library is known to change less.

use std::ops::Range;
use std::rc::Rc;

use unwind_check::never_returns;
use unwind_isa::EntryReturnAddress;
use unwind_isa::effects::Flow;
use unwind_isa::exact::{Bus, Halt, Value};
use unwind_protocol::{Address, Register};

use crate::calls::Kind;
use crate::cause::Cause;
use crate::ending::Ending;
use crate::memory::PAGE;
use crate::runner::Runner;

/// They write nothing that their caller can see.
const HARMLESS: &str = "_ZdaPv _ZdlPv _ZdlPvm _Znam _Znwm __errno_location __tls_get_addr abs \
    atoi atol bcmp calloc ceil clock cos exp fabs floor fmod free getenv getpid getppid getuid labs \
    log malloc memchr memcmp pow sin sleep sqrt strcasecmp strchr strcmp strdup strlen strncmp \
    strnlen strrchr strstr tolower toupper usleep write";
/// They keep no pointer and write through none, but may use a buffer or a function that the
/// library was given earlier.
const STATEFUL: &str = "__fprintf_chk __printf_chk fflush fprintf fputc fputs fwrite getchar \
    perror printf putc putchar puts rand random srand";
/// The most that `memcpy` and `memset` are carried out for, and that is searched for pointers.
const LONGEST: u64 = 256 << 10;
/// How much below the stack pointer a callee is taken to have used.
const CALLEE_FRAME: u64 = 4 * PAGE;
/// How many words of arguments on the stack are looked at. A structure goes there even while
/// registers are free.
const STACK_ARGUMENTS: usize = 8;

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

impl Runner {
    /// The PC is at the function, as a call or a tail call leaves it.
    pub(crate) fn step_over(&mut self, name: String) -> Result<(), Ending> {
        if never_returns(&name) {
            return Err(Ending::NeverReturns(name));
        }
        let world = Rc::clone(&self.world);
        let cells = &mut self.state.cells;
        let back = match (world.abi.entry_return_address, world.link) {
            (EntryReturnAddress::LinkRegister, Some(link)) => cells[link],
            _ => {
                let slot = cells[world.sp];
                cells[world.sp] = slot + u64::from(world.word());
                slot.get().map_or(slot, |slot| self.state.memory.peek(slot, world.word()))
            }
        };
        let back = back.get().ok_or(Ending::Halt(Halt::Destination(back.why)))?;
        // Nothing follows a call that its compiler knew not to return.
        let [after, before] = [back, back.wrapping_sub(2)]
            .map(|it| world.function_start(world.target.code_address(it)));
        let is_tail_call = self.state.calls.last().is_some_and(|call| call.kind == Kind::First);
        if after != before && before.is_some() && !is_tail_call {
            return Err(Ending::NeverReturns(name));
        }

        let why = world.backdrop.blame(Cause::Call(name.clone()));
        let (from, saves) = (self.state.pc, self.state.calls.last().map(|call| call.saves.clone()));
        self.state.jump(&world, back);
        self.state.end_calls(&world, Flow::Return { pops: 0 }, from);
        // A stub keeps the data pointer in its caller's frame.
        if let Some((call, sp)) = self.state.calls.last_mut().zip(self.state.cells[world.sp].get())
        {
            let is_new = |at: &u64| *at >= sp && !call.saves.contains(at);
            let new = Vec::from_iter(saves.into_iter().flatten().filter(is_new));
            Rc::make_mut(call).saves.extend(new);
        }
        let result = self.copy_or_fill(&name);
        if result.is_none() && !is_among(HARMLESS, &name) {
            let (pointers, ranges) =
                if self.only_reads_arguments(&name) { Default::default() } else { self.offered() };
            self.forget_what_escapes(pointers, ranges, why);
        }
        if let Some(fault) = self.state.memory.fault {
            return Err(Ending::Fault(fault));
        }
        self.forget_scratch(why);
        if let Some((result, cell)) = result.zip(world.cell(world.semantics.result)) {
            self.state.cells[cell] = result.into();
        }
        Ok(())
    }

    /// As the caller has left it.
    fn argument(&self, number: usize) -> Option<u64> {
        let (world, registers) = (&*self.world, self.world.semantics.arguments);
        match registers.get(number) {
            Some(&register) => self.state.get(world, Register(register)).get(),
            None => self
                .state
                .memory
                .peek(self.stack_argument(number - registers.len())?, world.word())
                .get(),
        }
    }

    fn stack_argument(&self, number: usize) -> Option<u64> {
        let world = &*self.world;
        let first = (world.semantics.stack_arguments)(world.target.has_function_descriptors());
        self.sp()?.checked_add(first + number as u64 * u64::from(world.word()))
    }

    /// Compilers call these where the source does not, and rely on the result that this gives.
    fn copy_or_fill(&mut self, name: &str) -> Option<u64> {
        let name = name.strip_prefix("__").and_then(|it| it.strip_suffix("_chk")).unwrap_or(name);
        let fills = match name {
            "memset" => true,
            "memcpy" | "memmove" | "mempcpy" => false,
            _ => return None,
        };
        let (to, source, size) = (self.argument(0)?, self.argument(1)?, self.argument(2)?);
        let memory = &mut self.state.memory;
        let offsets = 0..Some(size).filter(|&size| size <= LONGEST)?;
        let byte = |offset| {
            if fills { source.into() } else { memory.load(source.wrapping_add(offset), 1) }
        };
        let bytes: Vec<Value> = offsets.clone().map(byte).collect();
        offsets
            .zip(bytes)
            .for_each(|(offset, byte)| memory.store(to.wrapping_add(offset), 1, byte));
        Some(if name == "mempcpy" { to.wrapping_add(size) } else { to })
    }

    fn only_reads_arguments(&self, name: &str) -> bool {
        // `%n` stores through an argument.
        let may_count = || {
            let number =
                usize::from(name.contains("fprintf")) + usize::from(name.ends_with("_chk"));
            let Some(start) = self.argument(number) else { return true };
            let bytes =
                (start..).take(PAGE as usize * 4).map(|at| self.state.memory.peek(at, 1).get());
            let format: Option<Vec<u64>> = bytes.take_while(|&byte| byte != Some(0)).collect();
            format.is_none_or(|format| {
                let mut conversions = format.split(|&byte| byte == u64::from(b'%')).skip(1);
                conversions.any(|it| {
                    it.iter().find(|&&byte| !b"hljzt$0123456789".contains(&(byte as u8)))
                        == Some(&u64::from(b'n'))
                })
            })
        };
        is_among(STATEFUL, name) && !(name.contains("printf") && may_count())
    }

    fn forget_scratch(&mut self, why: u32) {
        let (world, state) = (&*self.world, &mut self.state);
        let semantics = world.semantics;
        let is_kept = |register: Register| {
            world.abi.is_callee_saved(register)
                && world.abi.fields.is_none_or(|it| it.whole != register)
                || world.abi.fixed.contains(&register.0)
                || semantics.data_pointer.is_some_and(|it| it.0 == register)
        };
        let whole = world.registers().filter(|it| is_kept(it.0)).map(|it| it.1);
        let whole = whole.chain([world.sp, semantics.thread_cell]).map(|cell| (cell, u64::MAX));
        let old = std::mem::replace(&mut *state.cells, [Value::because(why); _]);
        for (cell, bits) in
            whole.chain(semantics.preserved.iter().chain(semantics.cleared).copied())
        {
            state.cells[cell] = state.cells[cell].merged(old[cell], bits);
        }
        if let Some(sp) = state.sp(world) {
            let (first, end) = semantics.save_area;
            state.memory.forget(sp.saturating_sub(CALLEE_FRAME)..sp, why);
            state.memory.forget(sp.saturating_add(first)..sp.saturating_add(end), why);
        }
    }

    /// The arguments that may be pointers, and the variables that another file can name.
    fn offered(&self) -> (Vec<u64>, Vec<Range<u64>>) {
        let world = &*self.world;
        let in_registers = world.semantics.arguments.len();
        let own_frame =
            self.state.calls.len().checked_sub(1).map_or(Vec::new(), |top| self.locals(top));
        let is_own = |number: &usize| {
            let address = self.stack_argument(number - in_registers);
            address.is_some_and(|at| own_frame.iter().any(|it| it.contains(&at)))
        };
        let on_stack = (in_registers..).take(STACK_ARGUMENTS).filter(is_own);
        let pointers =
            Vec::from_iter((0..in_registers).chain(on_stack).filter_map(|it| self.argument(it)));

        let modules = world.process.layout.modules.iter();
        let shared =
            modules.filter_map(|module| Some((module, module.image()?.shared_variables())));
        let shared = shared.flat_map(|(module, all)| {
            all.into_iter().map(|it| module.to_runtime(it.start)..module.to_runtime(it.end))
        });
        (pointers, shared.collect())
    }

    fn forget_what_escapes(
        &mut self,
        mut pointers: Vec<u64>,
        mut waiting: Vec<Range<u64>>,
        why: u32,
    ) {
        let frames = self.state.escaped_frames.iter().flat_map(|&position| self.locals(position));
        waiting.extend(frames.chain(self.state.escaped.clone()));
        let (world, memory) = (&*self.world, &mut self.state.memory);
        let imported = memory.touched().filter(|&page| world.backdrop.is_imported_variable(page));
        waiting.extend(imported.map(|page| page..page + PAGE));
        let closed = world.process.layout.modules.iter().filter(|it| it.program.is_none());
        closed.for_each(|module| memory.forget(module.range.clone(), why));
        loop {
            match (pointers.pop(), waiting.pop_if(|_| pointers.is_empty())) {
                (None, None) => break,
                (pointer, range) => {
                    waiting.extend(pointer.map_or(Vec::new(), |pointer| self.escape(pointer)));
                    if let Some(range) = range {
                        pointers.extend(self.words_in(&range));
                        self.state.memory.forget(range, why);
                    }
                }
            }
        }
    }

    fn words_in(&self, range: &Range<u64>) -> Vec<u64> {
        let (word, end) = (self.world.word(), range.end.min(range.start.saturating_add(LONGEST)));
        let first = range.start.checked_next_multiple_of(word.into()).unwrap_or(end);
        (first..end)
            .step_by(word.into())
            .filter_map(|at| self.state.memory.peek(at, word).get())
            .collect()
    }

    /// The frame of the call at `position`, but for the words that hold callers' values.
    fn locals(&self, position: usize) -> Vec<Range<u64>> {
        let (calls, word) = (&self.state.calls, u64::from(self.world.word()));
        let bottom = calls.get(position + 1).map_or(self.sp(), |inner| inner.sp);
        let Some((mut start, end)) = bottom.zip(calls[position].sp) else { return Vec::new() };
        let saves = calls[position..].iter().take(2).flat_map(|call| call.saves.iter().copied());
        let mut saves = Vec::from_iter(saves.filter(|at| (start..end).contains(at)).chain([end]));
        saves.sort_unstable();
        saves
            .into_iter()
            .map(|at| std::mem::replace(&mut start, at.saturating_add(word))..at)
            .collect()
    }

    /// Notes that another file has `pointer`, and gives the memory that this newly lays open.
    fn escape(&mut self, pointer: u64) -> Vec<Range<u64>> {
        let (world, calls) = (&*self.world, &self.state.calls);
        let above = calls.partition_point(|call| call.sp > Some(pointer));
        if above > 0 && self.sp().is_some_and(|sp| sp <= pointer) {
            let is_new = !self.state.escaped_frames.contains(&(above - 1));
            self.state.escaped_frames.extend(is_new.then_some(above - 1));
            return if is_new { self.locals(above - 1) } else { Vec::new() };
        }

        let module = world.process.layout.module_at(pointer);
        let mut ranges = match module.and_then(|module| Some((module, module.image()?))) {
            Some((module, image)) => {
                let at = module.to_file(pointer);
                let variables =
                    image.sections().iter().filter(|it| it.is_loaded() && it.is_variable());
                // A function that is called back can change any variable.
                let is_callback = image.is_code(image.code_behind(at))
                    && world.program_at(pointer).is_some_and(|(program, at)| {
                        let code = Address(world.target.code_address(image.code_behind(at).0));
                        program.function_at(code).is_some_and(|function| function.start == code)
                    });
                let nearest = image.symbols.within(Address(0)..at.saturating_add(1)).last();
                let object = nearest.filter(|it| !is_callback && at - it.address < it.size);
                let reached = variables.filter(|it| is_callback || it.contains(at));
                let reached = reached.map(|it| {
                    object.map_or(it.address..it.end(), |it| it.address..it.address + it.size)
                });
                reached.map(|it| module.to_runtime(it.start)..module.to_runtime(it.end)).collect()
            }
            None => {
                let pages = (pointer..pointer.saturating_add(LONGEST)).step_by(PAGE as usize);
                let count = pages.take_while(|&at| self.state.memory.is_touched(at)).count() as u64;
                let end = (pointer - pointer % PAGE).saturating_add(count.max(1) * PAGE);
                let is_below_stack = self.sp().is_some_and(|sp| {
                    (pointer..end).contains(&sp) || sp.wrapping_sub(pointer) < LONGEST
                });
                let is_known = count > 0 || self.state.memory.peek(pointer, 1).get().is_some();
                Vec::from_iter((is_known && !is_below_stack).then_some(pointer..end))
            }
        };
        let escaped = &mut self.state.escaped;
        ranges
            .retain(|new| !escaped.iter().any(|old| old.start <= new.start && new.end <= old.end));
        escaped.extend(ranges.clone());
        ranges
    }
}
