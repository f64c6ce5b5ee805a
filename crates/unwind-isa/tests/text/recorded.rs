//! The instructions that matter to unwinding, against objdump's recorded listing of them.

use unwind_isa::code::{Decoder, DecoderState, Syntax};
use unwind_isa::effects::Flow;
use unwind_protocol::{Address, Register, Style, TargetName};
use unwind_test_support::fixture_text;

use crate::compare::{Comparison, sample};
use crate::{objdump, target};

#[test]
fn frame_instructions_read_as_in_objdump() {
    let usual = TargetName::ALL.map(|name| (name.key(), "", Syntax::Intel));
    let att = ["x86_64", "i386"].map(|key| (key, "-att", Syntax::Att));
    for (key, suffix, syntax) in usual.into_iter().chain(att) {
        let recorded = fixture_text(format!("code/{key}{suffix}.objdump"));
        let lines = objdump::parse(target(key), &recorded);
        let found = Comparison::new(target(key), &lines, syntax);
        assert!(found.total > 15, "{key}");
        let faults = [found.wrong_length, found.wrong_flow, found.undecoded, found.other_text];
        assert!(faults.iter().all(Vec::is_empty), "{key}{suffix}: {}", sample(&faults.concat()));
    }
}

/// As much of a flow as objdump's text shows.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Shown {
    Next,
    Branch(Option<Address>),
    Jump(Option<Address>),
    Call(Option<Address>),
    Return,
}

/// The flow of each instruction in `bytes`, which are at 0x1000.
fn flows(key: &str, is_thumb: bool, bytes: &[u8]) -> Vec<Shown> {
    let (mut flows, mut at, mut state) = (Vec::new(), 0, DecoderState::start(is_thumb));
    while at < bytes.len() {
        let decoded = decoder(key).decode(Address(0x1000 + at as u64), &bytes[at..], state, None);
        flows.push(match decoded.flow {
            Flow::Branch(..) => Shown::Branch(decoded.flow.destination()),
            Flow::Jump(_) => Shown::Jump(decoded.flow.destination()),
            Flow::Call(_) => Shown::Call(decoded.flow.destination()),
            Flow::Return { .. } => Shown::Return,
            _ => Shown::Next,
        });
        (at, state) = (at + usize::from(decoded.length), decoded.next);
    }
    flows
}

fn decoder(key: &str) -> Decoder {
    Decoder::new(target(key)).unwrap()
}

#[test]
fn flow_depends_on_conditions_and_registers() {
    use Shown::{Branch, Call, Jump, Next, Return};
    let cases: &[(&str, &str, &[u8], &[Shown])] = &[
        ("syscall is no call", "x86_64", &[0x0f, 0x05], &[Next]),
        ("jne", "i386", &[0x75, 0x02], &[Branch(Some(Address(0x1004)))]),
        ("bxeq lr", "arm", &[0x1e, 0xff, 0x2f, 0x01], &[Branch(None)]),
        ("pop {r4, pc}", "arm", &[0x10, 0x80, 0xbd, 0xe8], &[Return]),
        ("add pc, pc, r0, lsl #2", "arm", &[0x00, 0xf1, 0x8f, 0xe0], &[Jump(None)]),
        ("beqlr", "ppc64", &[0x4d, 0x82, 0x00, 0x20], &[Branch(None)]),
        ("basr %r13,%r0 only reads the PC", "s390x", &[0x0d, 0xd0], &[Next]),
        ("basr %r14,%r1", "s390x", &[0x0d, 0xe1], &[Call(None)]),
        ("bras %r13 skips constants", "s390x", &[0xa7, 0xd5, 0, 6], &[Jump(Some(Address(0x100c)))]),
        ("ret x15", "aarch64", &[0xe0, 0x01, 0x5f, 0xd6], &[Jump(None)]),
        ("nopr %r7", "s390x", &[0x07, 0x07], &[Next]),
        (
            "auipc ra,0x1; jalr -8(ra)",
            "riscv64",
            &[0x97, 0x10, 0x00, 0x00, 0xe7, 0x80, 0x80, 0xff],
            &[Next, Call(Some(Address(0x1ff8)))],
        ),
    ];
    for &(name, key, bytes, expected) in cases {
        assert_eq!(flows(key, false, bytes), expected, "{name}");
    }
    let it_eq_then_two_pops = [0x08, 0xbf, 0x10, 0xbd, 0x10, 0xbd];
    assert_eq!(flows("arm", true, &it_eq_then_two_pops), [Next, Branch(None), Return]);
}

#[test]
fn registers_carry_their_dwarf_numbers() {
    let cases: &[(&str, &[u8], &[u16])] = &[
        ("x86_64", &[0x44, 0x89, 0x65, 0xec], &[6, 12]), // mov [rbp-0x14], r12d
        ("aarch64", &[0xe8, 0x27, 0x01, 0x6d], &[72, 73, 31]), // stp d8, d9, [sp, #16]
        ("arm", &[0x08, 0x8b, 0x2d, 0xed], &[264, 267]), // vpush {d8-d11}
        ("ppc64", &[0xdb, 0xe1, 0xff, 0xf8], &[63, 1]),  // stfd f31,-8(r1)
        ("riscv64", &[0x06, 0xe4], &[1, 2]),             // sd ra,8(sp)
        ("s390x", &[0xeb, 0x6f, 0xf0, 0x30, 0x00, 0x24], &[6, 15, 15]), // stmg %r6,%r15,48(%r15)
    ];
    for &(key, bytes, expected) in cases {
        let decoded = decoder(key).spell(Address(0), bytes, DecoderState::default(), Syntax::Intel);
        let tokens = decoded.text.0;
        let registers = tokens.iter().filter_map(|token| match token.style {
            Style::Register(Register(number)) => Some(number),
            _ => None,
        });
        assert_eq!(registers.collect::<Vec<_>>(), expected, "{key}");
    }
}

#[test]
fn what_cannot_be_decoded_shows_as_bytes() {
    let cases: &[(&str, &str, u64, &[u8], &str)] = &[
        ("invalid in 64-bit mode", "x86_64", 0, &[0x06, 0xc3], ".byte 0x06"),
        ("cut short", "aarch64", 0, &[0xc0, 0x03], ".byte 0xc0, 0x03"),
        ("misaligned", "ppc64", 3, &[0x00, 0x4e, 0x80, 0x00, 0x20], ".byte 0x00"),
        (
            "length from the top bits",
            "s390x",
            0,
            &[0x52, 1, 2, 3, 4],
            ".byte 0x52, 0x01, 0x02, 0x03",
        ),
    ];
    for &(name, key, address, bytes, expected) in cases {
        let found =
            decoder(key).spell(Address(address), bytes, DecoderState::default(), Syntax::Att);

        assert_eq!((found.text.to_string().as_str(), found.is_known), (expected, false), "{name}");
    }
}
