//! Any bytes at any address give a line, and never a panic.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use unwind_isa::code::{Decoder, DecoderState, Syntax};
use unwind_isa::{Endian, Target};
use unwind_protocol::{Address, TargetName};

fn any_target() -> impl Strategy<Value = Target> {
    let mut targets = TargetName::ALL.map(Target::from).to_vec();
    targets.push(Target::from_elf(40, false, Endian::Big, 0));

    proptest::sample::select(targets)
}

/// Fields of all zeros or all ones select the special cases, so those bytes come often.
fn any_code() -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![6 => any::<u8>(), 1 => Just(0), 1 => Just(0xff)];
    proptest::collection::vec(byte, 0..200)
}

fn any_address() -> impl Strategy<Value = u64> {
    prop_oneof![0..8_u64, 0xffff_ff80..=0xffff_ffff_u64, u64::MAX - 128..=u64::MAX]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn lines_cover_the_bytes_and_decode_alike_with_and_without_effects(
        target in any_target(), bytes in any_code(), start in any_address(), variant: bool,
    ) {
        let (mut state, syntax) =
            if variant { (DecoderState::start(true), Syntax::Att) } else { Default::default() };
        let mut at = 0;
        while at < bytes.len() {
            let address = Address(start) + at as u64;
                        let decoder = Decoder::new(target).unwrap();
            let line = decoder.spell(address, &bytes[at..], state, syntax);
            prop_assert_eq!(line.decoded, decoder.decode(address, &bytes[at..], state, Some(&mut Vec::new())));
            prop_assert!(line.decoded.length > 0 && !line.text.is_empty());
            (at, state) = (at + usize::from(line.decoded.length), line.decoded.next);
}
        prop_assert_eq!(at, bytes.len());
    }
}

#[test]
fn an_unknown_machine_has_no_decoder() {
    assert!(Decoder::new(Target::from_elf(8, false, Endian::Big, 0)).is_none());
}
