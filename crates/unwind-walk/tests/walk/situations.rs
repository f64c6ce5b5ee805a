//! Stacks written out word by word. The answers come from each fixture's source and `expect.md`.

use std::fs;
use std::sync::Arc;

use unwind_core::{Input, Opened};
use unwind_protocol::scenario::StackSource;
use unwind_protocol::scenario::{Edits, Method};
use unwind_protocol::stack::SlotRole;
use unwind_stack::Layout;
use unwind_test_support::fixture;
use unwind_walk::{FRAME_LIMIT, Process, Report, Stop, Walk, compare};

use crate::{empty_process, open};

const SP: u64 = 0x7ff0_0000;

struct Stack(Process);

impl Stack {
    /// Stopped at `pc`, with the stack pointer at `SP`.
    fn at(file: &str, pc: &str) -> Self {
        let stack = Self(empty_process(&open(&fixture(file)).expect("the fixture opens")));
        let mut stack = stack.with("sp", SP);
        stack.0.capture.registers.pc = Some(stack.address(pc));
        stack
    }

    fn address(&self, name: &str) -> u64 {
        self.0.layout.modules[0].program.as_ref().unwrap().resolve(name).unwrap().0
    }

    fn with(mut self, register: &str, value: u64) -> Self {
        let register = self.0.target().register(register).unwrap();
        self.0.capture.set_register(register, value);
        self
    }

    fn word(mut self, offset: u64, value: u64) -> Self {
        let edits = Edits { words: [(SP + offset, value)].into(), ..Edits::default() };
        self.0.capture = self.0.capture.edited(&edits);
        self
    }

    fn returns_to(self, offset: u64, name: &str) -> Self {
        let address = self.address(name);
        self.word(offset, address)
    }

    fn value(&self, walk: &Walk, frame: usize, register: &str) -> Option<u64> {
        walk.frames[frame].register(self.0.target().register(register).unwrap()).value()
    }

    /// The frames' locations, then the reason for the stop.
    fn summary(&self, method: Method) -> String {
        let walk = self.0.walk(method);
        let report = Report::new(&self.0, &walk);
        let mut parts: Vec<_> =
            (0..walk.frames.len()).map(|index| report.location(index)).collect();
        parts.push(report.stop().reason);
        parts.join(" ")
    }
}

fn scrambled() -> Stack {
    Stack::at("cases/register-expressions/case.elf", "0x4000d7")
        .with("r12", 0xffff_ffff_ffff_dddd)
        .with("rax", 1)
        .word(0, 0x1111)
        .returns_to(8, "_start+1")
}

#[test]
fn each_kind_of_rule_gives_the_value_that_gdb_gave() {
    let stack = scrambled();
    let walk = stack.0.walk(Method::Dwarf);
    let values = ["rbx", "r12", "r13", "rsp", "rax"].map(|name| stack.value(&walk, 1, name));
    assert_eq!(values, [Some(0x1111), Some(0x2222), Some(SP + 40), Some(SP + 16), None]);
    let origin = |name| {
        Report::new(&stack.0, &walk).origin(1, stack.0.target().register(name).unwrap()).to_string()
    };
    assert_eq!(origin("rbx"), "saved at 0x7ff00000 by frame 0, which you edited");
    assert_eq!(origin("rax"), "caller-saved, and no rule restores it");
    assert_eq!(origin("r15"), "not among the registers given");
}

#[test]
fn an_expression_steps_one_operation_at_a_time() {
    let stack = Stack::at("cases/cfa-deref-expression/case.elf", "0x4000d7")
        .with("rcx", 2)
        .word(16, SP + 64)
        .returns_to(64, "_start+1");
    let walk = stack.0.walk(Method::Auto);
    let report = Report::new(&stack.0, &walk);
    let steps = report.steps(0);
    let stacks: Vec<_> =
        steps.iter().filter_map(|step| Some(step.operation.clone()?.stack)).collect();
    let expected: [&[u64]; 7] =
        [&[SP], &[2, SP], &[3, 2, SP], &[16, SP], &[SP + 16], &[SP + 64], &[SP + 72]];
    assert_eq!(stacks, expected);
    assert_eq!(steps.iter().filter_map(|step| step.slot).collect::<Vec<_>>(), [SP + 16, SP + 64]);
    let slots: Vec<_> = report.slots(0).iter().map(|slot| (slot.address, slot.role)).collect();
    assert_eq!(slots, [(SP + 64, SlotRole::ReturnAddress), (SP + 16, SlotRole::Cfa)]);
}

#[test]
fn every_stop_has_its_reason() {
    let in_memory = || Stack::at("cases/cfa-deref-expression/case.elf", "0x4000d7");
    let in_rax = || Stack::at("cases/cfa-deref-expression/case.elf", "0x4000c6").with("rax", SP);
    let cases = [
        ("a scratch register is not given", in_memory(), 1, "register-unknown"),
        ("a word is absent", in_memory().with("rcx", 0), 1, "memory-missing"),
        ("a wild return address", in_rax().word(0, 0xdead_beef), 2, "outside-code"),
        ("a return address of zero", in_rax().word(0, 0), 1, "outermost"),
        ("an undefined return address", scrambled(), 2, "outermost"),
        ("an outer CFA in a scratch register", in_rax().word(0, 0x4000c7), 2, "register-unknown"),
        (
            "the entry point needs no FDE",
            Stack::at("lessons/custom-arm-frame/nocfi.elf", "_start").with("lr", 0),
            1,
            "outermost",
        ),
    ];
    for (name, stack, frames, reason) in cases {
        let walk = stack.0.walk(Method::Auto);
        let stop = Report::new(&stack.0, &walk).stop();
        assert_eq!((walk.frames.len(), stop.reason.as_str()), (frames, reason), "{name}");
        assert!(!stop.advice.is_empty(), "{name}");
    }
    assert!(scrambled().summary(Method::Sframe).ends_with(" no-fde"));
}

#[test]
fn the_frame_above_a_signal_is_looked_up_at_its_pc() {
    let stack = Stack::at("cases/signal-at-first-instruction/case.elf", "handler")
        .returns_to(0, "restorer")
        .word(8 + 160, SP + 0x400)
        .returns_to(8 + 168, "victim")
        .returns_to(0x400, "_start+1");
    assert_eq!(stack.summary(Method::Auto), "handler restorer victim _start+0x1 outermost");
}

#[test]
fn a_call_through_a_null_pointer_has_a_caller() {
    let stack = Stack::at("cases/register-expressions/case.elf", "0x0").returns_to(0, "_start+1");
    assert_eq!(stack.summary(Method::Auto), "0x0 _start+0x1 outermost");
    assert_eq!(stack.summary(Method::Dwarf), "0x0 outside-code");
}

#[test]
fn auto_does_not_use_ehabi_before_the_prologue() {
    let stack = Stack::at("stacks/recorded/arm-bare-ehabi/program", "busy").with("lr", 0x1235);
    let walk = stack.0.walk(Method::Auto);
    assert_eq!((walk.frames[1].pc, walk.frames[1].sp()), (0x1234, Some(SP)));
    assert_eq!(stack.summary(Method::Ehabi), "busy memory-missing");
}

#[test]
fn a_plt_stub_needs_no_entry() {
    let cases = [(".plt", SP), (".plt+4", SP + 16), (".plt+36", SP)];
    for (pc, caller_sp) in cases {
        let stack = Stack::at("tables/targets/aarch64.so", pc).with("x30", 0x1234);
        let walk = stack.0.walk(Method::Auto);
        assert_eq!((walk.frames[1].pc, walk.frames[1].sp()), (0x1234, Some(caller_sp)), "{pc}");
    }
}

#[test]
fn with_no_table_auto_follows_a_chain_that_the_prologues_show() {
    let folder = fixture("stacks/recorded/x86_64-bare-fp-sframe-O0");
    let core = Input::from_bytes("core", fs::read(folder.join("calls.core.gz")).unwrap());
    let Ok(Opened::Other(core, _)) = core.open() else { panic!("the core does not open") };
    let walk = |bytes: Vec<u8>, method| {
        let program = Arc::new(Input::from_bytes("program", bytes).open_program().unwrap());
        let capture = unwind_stack::open(
            &StackSource::Core { file: String::new(), thread: None },
            Some(&core),
            &[],
        )
        .unwrap();
        let layout = Layout::new(&capture, &[program], &Default::default());
        Process::new(capture, layout).walk(method)
    };
    let mut bytes = fs::read(folder.join("program")).unwrap();
    let by_table = walk(bytes.clone(), Method::Dwarf);
    blank_tables(&mut bytes);
    assert_eq!(walk(bytes.clone(), Method::Dwarf).stop, Stop::NoEntry);
    let by_chain = walk(bytes, Method::Auto);
    let pcs = |walk: &Walk| walk.frames.iter().map(|frame| frame.pc).collect::<Vec<_>>();
    assert_eq!(pcs(&by_chain), pcs(&by_table));
}

fn blank_tables(file: &mut [u8]) {
    let program = Input::from_bytes("program", file.to_vec()).open_program().unwrap();
    for &id in program.tables().flat_map(|table| &table.sections) {
        let section = program.image.section(id);
        let bytes = program.image.read_section(section, 0, section.size).unwrap();
        let start = file.windows(bytes.len()).position(|window| window == bytes).unwrap();
        file[start..][..bytes.len()].fill(0);
    }
}

#[test]
fn a_signature_is_stripped_whatever_the_size_of_the_address_space() {
    for signature in [0x1a << 48, 0x1a5a << 40] {
        let stack = Stack::at("cases/negate-ra-state/case.elf", "0x4000d0")
            .with("x30", signature | 0x4000c0);
        assert_eq!(stack.0.walk(Method::Auto).frames[1].pc, 0x4000c0);
    }
}

/// A frame pointer chain of `length` records, each returning into the function that it is in.
fn chain(length: u64) -> Stack {
    let mut stack = Stack::at("cases/register-expressions/case.elf", "0x4000d7").with("rbp", SP);
    let words = (1..=length).flat_map(|next| [SP + 16 * next, 0x4000d8]);
    stack.0.capture.memory.insert(SP, words.flat_map(u64::to_le_bytes).collect());
    stack
}

#[test]
fn a_zero_at_the_innermost_frame_is_not_the_end_of_the_stack() {
    let stack = chain(1).with("rbp", 0);
    assert!(stack.summary(Method::FramePointer).ends_with(" no-frame-record"));

    let leaf = Stack::at("stacks/recorded/ppc64le-bare/program", "leaf");
    let lr = leaf.address("busy+8");
    let walk = leaf.with("lr", lr).word(0, SP + 64).word(64 + 16, 0).0.walk(Method::FramePointer);
    assert_eq!((walk.frames[1].pc, walk.frames[1].sp()), (lr, Some(SP + 64)));
}

#[test]
fn a_chain_that_bites_its_tail_is_a_loop() {
    let stack = chain(3).word(32, SP);
    let walk = stack.0.walk(Method::FramePointer);
    assert_eq!(
        (walk.frames.len(), Report::new(&stack.0, &walk).stop().reason.as_str()),
        (4, "loop")
    );
}

#[test]
fn a_very_deep_stack_ends_at_the_frame_limit() {
    let stack = chain(FRAME_LIMIT as u64 + 1);
    let walk = stack.0.walk(Method::FramePointer);
    assert_eq!(walk.frames.len(), FRAME_LIMIT);
    assert_eq!(Report::new(&stack.0, &walk).stop().reason, "frame-limit");
}

#[test]
fn methods_part_where_a_function_keeps_no_frame_pointer() {
    let stack = scrambled().with("rbp", SP + 32).word(32, 0).returns_to(40, "_start+2");
    let comparison = compare(&stack.0);
    let partings: Vec<_> = comparison
        .columns
        .iter()
        .map(|it| (it.method, it.parting.as_ref().map(|p| p.frame)))
        .collect();
    assert_eq!(partings, [(Method::Dwarf, None), (Method::FramePointer, Some(1))]);
    let why = comparison.columns[1].parting.as_ref().unwrap().why.to_string();
    assert!(why.contains("has not pointed rbp at a frame record"), "{why}");
}

#[test]
fn an_example_frame_keeps_its_size_once_the_cfa_moves_to_the_frame_pointer() {
    // `outer` starts with `sub sp, sp, #32`, and its fifth instruction has the CFA at fp.
    let mut stack = Stack::at("lessons/custom-arm-frame/case.elf", "outer+16");
    let [pc, caller] =
        ["outer+16", "_start+16"].map(|it| unwind_protocol::Address(stack.address(it)));
    let program = stack.0.layout.modules[0].program.clone().unwrap();
    stack.0 = unwind_walk::Examples::default().make(&program, pc.into(), &[caller]).process;
    let walk = stack.0.walk(Method::Auto);
    assert_eq!(walk.frames[0].cfa, stack.value(&walk, 0, "sp").map(|sp| sp + 32));
}
