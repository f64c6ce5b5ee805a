//! How much of each C library's integer code is modelled.

use std::collections::BTreeMap;

use fancy_regex::Regex;
use unwind_isa::code::DecoderState;
use unwind_isa::exact::{Bus, Halt, Runnable, Value};
use unwind_protocol::Address;
use unwind_test_support::{TARGETS, check_each};

use crate::listing::instructions;

struct Zeros;

impl Bus for Zeros {
    fn load(&mut self, _: u64, _: u8) -> Value {
        Value::ZERO
    }

    fn store(&mut self, _: u64, _: u8, _: Value) {}
}

/// What objdump's text of a floating-point, vector or system instruction has.
fn others(key: &str) -> &'static str {
    match key {
        "x86_64" | "i386" => {
            r"%[xyz]?mm\d|%k\d|^[fv]|mxcsr|^(cpuid|rdtsc|x(getbv|save|rstor|begin|end|abort|test)|[rw].pkru)"
        }
        "aarch64" => {
            r"\b[bhsdqvzp]\d+\b[,.\]/]|, [bhsdqv]\d+$|^(mrs|msr|dc|ic|sys|irg|gmi|ldg|stz?2?g|cnt[bhwd])"
        }
        "arm" => r"^(v|f|mrc|mcr|ldc|stc|cdp|mrs|msr)",
        "ppc64" | "ppc64le" => r"\b(f|v|vs)\d+\b|^(m[ft]fs|dcbz|t(begin|end|abort)|mftb)",
        "riscv64" => r"^(f(?!ence)|csr|v)",
        _ => r"%[fv]\d|fpc|^(t(begin|end|abort)|stfle|stck|srnm|etnd)",
    }
}

#[test]
#[ignore = "live: needs each target's libc and objdump"]
fn nearly_all_of_libcs_integer_instructions_are_modelled() {
    check_each(TARGETS, |&target| {
        let (machine, others) =
            (crate::open(&target.libc()).image.target, Regex::new(others(target.key)).unwrap());
        let mut counts = BTreeMap::<_, (usize, _)>::new();
        for listed in instructions(target, &target.libc()) {
            counts.entry(listed.bytes.clone()).or_insert((0, listed)).0 += 1;
        }
        let (mut total, mut missed) = (0, BTreeMap::<String, usize>::new());
        for (count, listed) in
            counts.into_values().filter(|it| !others.is_match(&it.1.text).unwrap())
        {
            let runnable = Runnable::new(
                machine,
                Address(0x1000),
                &listed.bytes,
                DecoderState::start(listed.is_thumb),
            )
            .unwrap();
            let outcome = runnable.run(&mut [Value::from(0_u64); _], &mut Zeros, 1, None);
            total += count;
            if !outcome.is_modelled || outcome.halt == Some(Halt::Unsupported) {
                *missed.entry(listed.mnemonic().to_owned()).or_default() += count;
            }
        }
        let share = 100.0 - 100.0 * missed.values().sum::<usize>() as f64 / total as f64;
        missed.retain(|_, count| *count > 9);
        println!("{}: {share:.2}% of {total}; not {missed:?}", target.key);
        (share >= 99.0 && total > 100_000)
            .then_some(())
            .ok_or(format!("{share:.2}% of {total}; not {missed:?}"))
    });
}
