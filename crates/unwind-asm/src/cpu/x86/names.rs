//! What an x86 mnemonic may mean, in `iced-x86`'s terms.
//!
//! Source: "Using as", "i386-Mnemonics" and "AT&T Syntax bugs".
//!
//! A name can be read in several ways: `movq` is an MMX or SSE move, or `mov` with a suffix.
//! The readings are tried in order.

use iced_x86::Register;

use super::operand::Operand;
use crate::cpu::encoding::position;
use crate::expr::Expr;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Reading {
    pub name: String,
    /// The size in bytes that a suffix gives.
    pub size: Option<usize>,
    pub operands: Vec<Operand>,
    /// Whether it was `movabs`.
    pub is_absolute: bool,
}

const CONDITIONS: &str = "o no b ae e ne be a s ns p np l ge le g";
const COMPARISONS: &str = "eq lt le unord neq nlt nle ord eq_uq nge ngt false neq_oq ge gt true \
    eq_os lt_oq le_oq unord_s neq_us nlt_uq nle_uq ord_s eq_us nge_uq ngt_uq false_os neq_os ge_oq \
    gt_oq true_us";

pub(super) fn condition(name: &str) -> Option<u32> {
    position(CONDITIONS, name)
        .or(position("- - c nc z nz na nbe - - pe po nge nl ng nle", name))
        .or(position("- - nae nb", name))
}

pub(super) fn suffix_size(suffix: &str) -> Option<usize> {
    position("b w l q x y z", suffix).map(|power| 1 << power)
}

pub(super) fn readings(mnemonic: &str, operands: Vec<Operand>, is_intel: bool) -> Vec<Reading> {
    let is_absolute = mnemonic.starts_with("movabs");
    let mut readings = Vec::new();
    for (name, size) in spellings(mnemonic) {
        let mut operands = operands.clone();
        let name = canonical(name, size, &mut operands, is_intel);
        let forms = with_implied_operands(&name, operands).into_iter();
        readings.extend(forms.map(|operands| Reading {
            name: name.clone(),
            size,
            operands,
            is_absolute,
        }));
    }
    readings
}

/// The mnemonic as it stands, and then without what may be a suffix.
fn spellings(mnemonic: &str) -> Vec<(&str, Option<usize>)> {
    let mut spellings = vec![(mnemonic, None)];
    let mut strip = |suffix: &str, size| {
        spellings.extend(mnemonic.strip_suffix(suffix).map(|stem| (stem, size)))
    };
    if mnemonic.starts_with("fi") {
        [("s", 2), ("ll", 8), ("l", 4), ("q", 8)]
            .into_iter()
            .for_each(|(suffix, size)| strip(suffix, Some(size)));
    } else if mnemonic.starts_with('f') {
        [("s", 4), ("l", 8), ("t", 10)]
            .into_iter()
            .for_each(|(suffix, size)| strip(suffix, Some(size)));
    } else {
        ["b", "w", "l", "q", "x", "y", "z"]
            .into_iter()
            .for_each(|suffix| strip(suffix, suffix_size(suffix)));
    }
    // In `movzbl`, the first letter is the source's size.
    match mnemonic.split_at_checked(4) {
        Some(("movs", "lq" | "l")) => spellings.push(("movsxd", Some(4))),
        Some((stem @ ("movs" | "movz"), sizes)) if matches!(sizes.len(), 1 | 2) => {
            spellings.push((
                if stem == "movs" { "movsx" } else { "movzx" },
                sizes.get(..1).and_then(suffix_size),
            ));
        }
        _ if mnemonic == "movd" => spellings.push(("movq", None)),
        _ => {}
    }
    if mnemonic == "movsx" {
        spellings.push(("movsxd", None));
    }
    spellings
}

fn canonical(
    name: &str,
    size: Option<usize>,
    operands: &mut Vec<Operand>,
    is_intel: bool,
) -> String {
    const ALIASES: &str = "cbtw cwtl cltq cwtd cltd cqto sal movabs fwait ud2a xlat fcompi fucompi";
    const MEANINGS: &str = "cbw cwde cdqe cwd cdq cqo shl mov wait ud2 xlatb fcomip fucomip";
    if let Some(meaning) = position(ALIASES, name).and_then(|n| MEANINGS.split(' ').nth(n as usize))
    {
        return meaning.to_owned();
    }
    for stem in ["set", "cmov"] {
        if let Some(code) = name.strip_prefix(stem).and_then(condition) {
            return [stem, CONDITIONS.split(' ').nth(code as usize).unwrap_or("")].concat();
        }
    }
    if let Some((name, code)) = comparison(name) {
        let place = operands
            .iter()
            .take_while(|it| matches!(it, Operand::Register(_) | Operand::Memory(_)))
            .count();
        operands.insert(place, Operand::Immediate(Expr::Number(code.into())));
        return name;
    }
    match (name, &operands[..]) {
        ("int", [Operand::Immediate(Expr::Number(3))]) => {
            operands.clear();
            "int3".to_owned()
        }
        ("pushf" | "popf" | "pusha" | "popa" | "iret" | "sysret", []) => match size {
            Some(8) => format!("{name}q"),
            Some(4) => format!("{name}d"),
            _ => name.to_owned(),
        },
        ("enter", [_, _]) if !is_intel => {
            operands.reverse();
            name.to_owned()
        }
        _ if !is_intel => reversed_by_att(name, operands).unwrap_or(name).to_owned(),
        _ => name.to_owned(),
    }
}

/// `cmpltsd` is `cmpsd` with the immediate 1, and so on.
fn comparison(name: &str) -> Option<(String, u32)> {
    if let Some((stem, halves)) = name.strip_suffix("dq").and_then(|name| name.split_once("pclmul"))
    {
        let code = position("lqlq hqlq lqhq hqhq", halves)?;
        return Some((format!("{stem}pclmulqdq"), code & 1 | code >> 1 << 4));
    }
    let (stem, rest) = name.split_at(name.find("cmp")? + 3);
    let kinds = if stem == "vpcmp" { "ub uw ud uq b w d q" } else { "ps pd ss sd" };
    kinds.split(' ').find_map(|kind| {
        let code = position(COMPARISONS, rest.strip_suffix(kind)?)?;
        let is_own_instruction = stem == "vpcmp" && kind.len() == 1 && matches!(code, 0 | 14);
        (!is_own_instruction).then(|| ([stem, kind].concat(), code))
    })
}

/// AT&T syntax swaps `fsub` with `fsubr`, and `fdiv` with `fdivr`, unless `%st` is the result.
fn reversed_by_att(name: &str, operands: &[Operand]) -> Option<&'static str> {
    const NAMES: [&str; 8] =
        ["fsubp", "fsubrp", "fdivp", "fdivrp", "fsub", "fsubr", "fdiv", "fdivr"];
    let index = NAMES.iter().position(|known| *known == name)?;
    let writes_other = matches!(operands, [Operand::Register(to), _] if *to != Register::ST0);
    (index < 4 || writes_other).then(|| NAMES[index ^ 1])
}

/// The operands as written, and then with those that may be left out or swapped.
fn with_implied_operands(name: &str, operands: Vec<Operand>) -> Vec<Vec<Operand>> {
    let [top, next, count] = [Register::ST0, Register::ST1, Register::CL].map(Operand::Register);
    let others = match (name, operands.clone().as_slice()) {
        ("shl" | "shr" | "sar" | "rol" | "ror" | "rcl" | "rcr", [value]) => {
            vec![vec![value.clone(), Operand::Immediate(Expr::Number(1))]]
        }
        ("shld" | "shrd", [to, from]) => vec![vec![to.clone(), from.clone(), count]],
        ("imul", [to, by @ Operand::Immediate(_)]) => {
            vec![vec![to.clone(), to.clone(), by.clone()]]
        }
        ("test" | "xchg", [left, right]) => vec![vec![right.clone(), left.clone()]],
        ("fnstsw" | "fstsw", []) => vec![vec![Operand::Register(Register::AX)]],
        (_, []) if name.starts_with('f') => vec![vec![next.clone(), top.clone()], vec![top, next]],
        (_, [only]) if name.starts_with('f') => {
            vec![vec![top.clone(), only.clone()], vec![only.clone(), top]]
        }
        (_, [to, from, Operand::Register(Register::XMM0)]) if !name.starts_with('v') => {
            vec![vec![to.clone(), from.clone()]]
        }
        _ => Vec::new(),
    };
    [vec![operands], others].concat()
}
