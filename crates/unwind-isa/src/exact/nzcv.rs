//! The four flags of ARM and AArch64, and the conditions on them.

use super::core::{Core, FLAGS};
use super::value::{Addition, Value};

const NEGATIVE: u32 = FLAGS;
const ZERO: u32 = FLAGS + 1;
pub(crate) const CARRY: u32 = FLAGS + 2;
const OVERFLOW: u32 = FLAGS + 3;
pub(crate) const ALL: [u32; 4] = [NEGATIVE, ZERO, CARRY, OVERFLOW];

pub(crate) fn holds(core: &Core, condition: u32) -> Value {
    let [negative, zero, carry, overflow] = ALL.map(|cell| core.flag(cell));
    let truth = match condition >> 1 {
        0 => zero,
        1 => carry,
        2 => negative,
        3 => overflow,
        4 => carry & !zero,
        5 => negative ^ overflow ^ 1,
        6 => (negative ^ overflow | zero) ^ 1,
        _ => return Value::ONE,
    };
    truth ^ u64::from(condition & 1)
}

/// Sets the two flags that depend on the result alone.
pub(crate) fn describe(core: &mut Core, result: Value, width: u32) {
    core.set(NEGATIVE, result.bit(width - 1));
    core.set(ZERO, result.low(width).is_zero());
}

pub(crate) fn report(core: &mut Core, added: Addition, width: u32) {
    describe(core, added.sum, width);
    core.set(CARRY, added.carry);
    core.set(OVERFLOW, added.overflow);
}

/// As four bits, with N on top.
pub(crate) fn get(core: &Core) -> Value {
    ALL.into_iter().fold(Value::ZERO, |all, cell| all << 1 | core.flag(cell))
}

pub(crate) fn set(core: &mut Core, flags: Value) {
    ALL.into_iter().zip((0..4).rev()).for_each(|(cell, at)| core.set(cell, flags.bit(at)));
}

/// The constant of a vector move, if `mode` and `is_inverted` name one that is no float.
pub(crate) fn vector_constant(byte: u32, mode: u32, is_inverted: bool) -> Option<Value> {
    let byte = Value::from(u64::from(byte));
    let value = match (mode, is_inverted) {
        (0 | 2 | 4 | 6, _) => (byte << (4 * mode)).repeated(32),
        (8 | 10, _) => (byte << (4 * (mode - 8))).repeated(16),
        (12 | 13, _) => (!(!byte << (8 * (mode - 11)))).repeated(32),
        (14, false) => byte.repeated(8),
        (14, true) => {
            return Some(
                (0..8).fold(Value::ZERO, |all, at| all | (byte.bit(at) * 255) << (8 * at)),
            );
        }
        _ => return None,
    };
    Some(if is_inverted { !value } else { value })
}
