//! Parses and evaluates one watch, with C's operators and their precedence.

const MAX_NESTING: usize = 64;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 6] =
    [&["|"], &["^"], &["&"], &["<<", ">>"], &["+", "-", "−"], &["*", "×", "/"]];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WatchError {
    #[error("expected {what} at column {column}")]
    Expected { what: &'static str, column: usize },
    #[error("`{0}` is not a 64-bit number")]
    BadNumber(String),
    #[error("division by zero")]
    DivisionByZero,
    #[error("nested more than {MAX_NESTING} deep")]
    TooDeep,
    #[error("`{0}` is no register and no earlier watch")]
    NoSuchName(String),
    #[error("{0} is unknown in this frame")]
    UnknownValue(String),
    #[error("the memory at {0:#x} is unknown")]
    UnknownMemory(u64),
}

pub(super) trait Names {
    fn word_size(&self) -> u8;
    /// `name` is in lower case.
    fn value(&self, name: &str) -> Result<u64, WatchError>;
    fn load(&self, address: u64, size: u8) -> Result<u64, WatchError>;
}

/// The name that the watch defines, if any, and its value.
pub(super) fn evaluate(
    watch: &str,
    names: &dyn Names,
) -> (Option<String>, Result<u64, WatchError>) {
    let mut parser = Parser { whole: watch, rest: watch, names, depth: 0 };
    let name = parser.word();
    let is_definition = name.starts_with(|c: char| !c.is_ascii_digit()) && parser.take("=");
    if !is_definition {
        parser.rest = watch;
    }
    let value = parser.binary(0).and_then(|value| match parser.rest.trim() {
        "" => Ok(value),
        _ => Err(parser.expected("an operator")),
    });
    (is_definition.then_some(name), value)
}

struct Parser<'a> {
    whole: &'a str,
    rest: &'a str,
    names: &'a dyn Names,
    depth: usize,
}

impl Parser<'_> {
    fn take(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// A name or a number, in lower case. It is empty if neither comes next.
    fn word(&mut self) -> String {
        let text = self.rest.trim_start().trim_start_matches(['$', '%']);
        let end = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
        self.rest = &text[end..];
        text[..end].to_lowercase()
    }

    fn expected(&self, what: &'static str) -> WatchError {
        let before = &self.whole[..self.whole.len() - self.rest.trim_start().len()];
        WatchError::Expected { what, column: before.chars().count() + 1 }
    }

    fn wrapped(&self, value: u64) -> u64 {
        value & u64::MAX >> (64 - 8 * self.names.word_size())
    }

    fn binary(&mut self, level: usize) -> Result<u64, WatchError> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some(&operator) = operators.iter().find(|operator| self.take(operator)) {
            let right = self.binary(level + 1)?;
            left = self.wrapped(match operator {
                "|" => left | right,
                "^" => left ^ right,
                "&" => left & right,
                "<<" => left.unbounded_shl(right.min(64) as u32),
                ">>" => left.unbounded_shr(right.min(64) as u32),
                "+" => left.wrapping_add(right),
                "-" | "−" => left.wrapping_sub(right),
                "/" => left.checked_div(right).ok_or(WatchError::DivisionByZero)?,
                _ => left.wrapping_mul(right),
            });
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<u64, WatchError> {
        if self.depth == MAX_NESTING {
            return Err(WatchError::TooDeep);
        }
        self.depth += 1;
        let value = if self.take("-") || self.take("−") {
            self.operand().map(|value| self.wrapped(value.wrapping_neg()))
        } else if self.take("~") {
            self.operand().map(|value| self.wrapped(!value))
        } else if self.take("(") {
            self.closed_by("`)`")
        } else if self.take("[") {
            self.load(self.names.word_size())
        } else {
            self.named()
        };
        self.depth -= 1;
        value
    }

    fn closed_by(&mut self, quoted: &'static str) -> Result<u64, WatchError> {
        let value = self.binary(0)?;
        if self.take(quoted.trim_matches('`')) { Ok(value) } else { Err(self.expected(quoted)) }
    }

    fn load(&mut self, size: u8) -> Result<u64, WatchError> {
        let address = self.closed_by("`]`")?;
        self.names.load(address, size)
    }

    fn named(&mut self) -> Result<u64, WatchError> {
        let word = self.word();
        match word.as_str() {
            "" => Err(self.expected("a number, a name or `[`")),
            "u8" if self.take("[") => self.load(1),
            "u16" if self.take("[") => self.load(2),
            "u32" if self.take("[") => self.load(4),
            "u64" if self.take("[") => self.load(8),
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => {
                let (digits, radix) =
                    word.strip_prefix("0x").map_or((&*word, 10), |digits| (digits, 16));
                u64::from_str_radix(digits, radix).map_err(|_| WatchError::BadNumber(word.clone()))
            }
            _ => self.names.value(&word),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// sp is 0x1000, and each load gives its address plus its size.
    struct Machine(u8);

    impl Names for Machine {
        fn word_size(&self) -> u8 {
            self.0
        }

        fn value(&self, name: &str) -> Result<u64, WatchError> {
            if name == "sp" { Ok(0x1000) } else { Err(WatchError::NoSuchName(name.into())) }
        }

        fn load(&self, address: u64, size: u8) -> Result<u64, WatchError> {
            Ok(address.wrapping_add(size.into()))
        }
    }

    #[test]
    fn watches_follow_c() {
        let cases = [
            ("fp = sp + 72", Ok(0x1048)),
            ("[sp - 3*8]", Ok(0x1000 - 24 + 8)),
            ("U16[ $SP − 3×8 ]", Ok(0x1000 - 24 + 2)),
            ("1 + 2 << 3 | 1", Ok(25)),
            ("10 - 3 - 2", Ok(5)),
            ("(sp + 31) & -16", Ok(0x1010)),
            ("1 << 200", Ok(0)),
            ("sp / 0", Err("division by zero")),
            ("[sp", Err("expected `]` at column 4")),
            ("sp sp", Err("expected an operator at column 4")),
            ("x =", Err("expected a number, a name or `[` at column 4")),
            ("12ab", Err("`12ab` is not a 64-bit number")),
            (&"(".repeat(100_000), Err("nested more than 64 deep")),
        ];
        for (watch, expected) in cases {
            assert_eq!(
                evaluate(watch, &Machine(8)).1.map_err(|error| error.to_string()),
                expected.map_err(String::from),
                "{watch}"
            );
        }
        assert_eq!(evaluate("Low = 0 - 1", &Machine(4)), (Some("low".into()), Ok(0xffff_ffff)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn precedence_is_rusts(a: u64, b: u64, c: u64, d: u64) {
            let value = evaluate(&format!("{a} - {b:#x} * {c} & ~{d}"), &Machine(8)).1;
            prop_assert_eq!(value, Ok(a.wrapping_sub(b.wrapping_mul(c)) & !d));
        }
    }
}
