use gimli::{EvaluationResult, Location, Value};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use unwind_protocol::TargetName;

use super::*;

/// Register n holds 0x100 × n, below 8. Memory from 0x100 on holds its own address plus one.
struct Toy(Target);

impl Machine for Toy {
    fn target(&self) -> Target {
        self.0
    }

    fn register(&mut self, register: Register) -> Option<u64> {
        (register.0 < 8).then(|| u64::from(register.0) * 0x100)
    }

    fn load(&mut self, address: u64, _: u8) -> Option<u64> {
        (address >= 0x100).then(|| address.wrapping_add(1))
    }

    fn bias(&self) -> u64 {
        0x5000
    }
}

#[test]
fn expressions_give_a_value_or_say_why_not() {
    use ExpressionError::*;
    let cases: &[(&str, &[u8], Result<u64, Fault>)] = &[
        ("nothing leaves the CFA", &[], Ok(0x40)),
        ("[r7 + 8] + 2", &[0x77, 8, 0x06, 0x23, 2], Ok(0x70b)),
        ("an address moves with its module", &[0x03, 4, 0, 0, 0], Ok(0x5004)),
        ("sums wrap at 32 bits", &[0x30, 0x31, 0x1c], Ok(0xffff_ffff)),
        ("-1 < 0", &[0x09, 0xff, 0x30, 0x2d], Ok(1)),
        ("a taken branch skips", &[0x31, 0x28, 1, 0, 0x35], Ok(0x40)),
        ("unknown register", &[0x79, 0], Err(Fault::Register(Register(9)))),
        ("absent memory", &[0x06], Err(Fault::Memory(0x40))),
        ("one operand of two", &[0x22], Err(StackEmpty.into())),
        ("division by zero", &[0x30, 0x1b], Err(DivisionByZero.into())),
        ("an operand is cut off", &[0x0c, 1], Err(Malformed.into())),
        ("frame base", &[0x91, 0], Err(Unsupported(0x91).into())),
        ("jump before the start", &[0x2f, 0xf0, 0xff], Err(BranchOutside.into())),
        ("jump to itself", &[0x2f, 0xfd, 0xff], Err(TooLong.into())),
    ];
    for (name, bytecode, expected) in cases {
        let result = evaluate(
            &Expression((*bytecode).into()),
            Some(0x40),
            &mut Toy(TargetName::I386.into()),
        );
        assert_eq!(result, *expected, "{name}");
    }
}

fn by_gimli(bytecode: &[u8], target: Target) -> Option<u64> {
    let address_size = target.address_size;
    let encoding = gimli::Encoding { address_size, format: gimli::Format::Dwarf32, version: 4 };
    let mut evaluation =
        gimli::Evaluation::new(Reader::new(bytecode, RunTimeEndian::Little), encoding);
    assert!(matches!(evaluation.evaluate().ok()?, EvaluationResult::Complete));
    match evaluation.result()[0].location {
        Location::Value { value: Value::Generic(value) } => Some(value & target.address_mask()),
        other => panic!("{other:?} is not a value"),
    }
}

/// Stack, arithmetic, logical and comparing operations that take no operand.
fn operator() -> impl Strategy<Value = u8> {
    prop_oneof![0x12..=0x14u8, 0x16..=0x17u8, 0x19..=0x22u8, 0x24..=0x27u8, 0x29..=0x2eu8]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn arithmetic_agrees_with_gimli(
        constants in prop::collection::vec(any::<i8>(), 4),
        operators in prop::collection::vec(operator(), 1..4),
    ) {
        let target = TargetName::X86_64.into();
        let pushes = constants.iter().flat_map(|&constant| [0x09, constant as u8]);
        let bytecode: Vec<u8> = pushes.chain(operators).chain([0x9f]).collect();
        prop_assert_eq!(evaluate(&Expression(bytecode[..].into()), None, &mut Toy(target)).ok(), by_gimli(&bytecode, target));
    }

    #[test]
    fn any_bytes_give_a_result_that_fits_an_address(
        bytecode in prop::collection::vec(any::<u8>(), 0..12),
    ) {
        let result = evaluate(&Expression(bytecode[..].into()), Some(0x200), &mut Toy(TargetName::I386.into()));
        prop_assert!(result.is_err() || result.is_ok_and(|value| value <= 0xffff_ffff));
    }
}
