//! One line of `/proc/PID/maps`, or of gdb's `info proc mappings`.

use crate::hex::{parse_hex, parse_prefixed};
use crate::mappings::Mapping;

pub(super) fn mapping(text: &str) -> Option<Mapping> {
    kernel(text).or_else(|| gdb(text)).filter(|mapping| !mapping.range.is_empty())
}

/// `555555555000-555555556000 r-xp 00001000 fe:00 1234 /usr/bin/demo`
fn kernel(text: &str) -> Option<Mapping> {
    let mut words = text.splitn(6, ' ');
    let (start, end) = words.next()?.split_once('-')?;
    Some(Mapping {
        range: parse_hex(start)?..parse_hex(end)?,
        is_executable: Some(is_executable(words.next()?)?),
        offset: parse_hex(words.next()?)?,
        path: words.nth(2).unwrap_or_default().to_owned(),
    })
}

/// `0x555555555000 0x555555556000 0x1000 0x1000 r-xp /usr/bin/demo`. Before gdb 12, and for a
/// core file, the permissions are left out.
fn gdb(text: &str) -> Option<Mapping> {
    let mut words = text.splitn(5, ' ');
    let mut number = || parse_prefixed(words.next()?);
    let (start, end, size, offset) = (number()?, number()?, number()?, number()?);
    let rest = words.next().unwrap_or_default();
    let (first, after) = rest.split_once(' ').unwrap_or((rest, ""));
    let is_executable = is_executable(first);
    let path = if is_executable.is_some() { after } else { rest }.to_owned();
    (end.checked_sub(start) == Some(size)).then_some(Mapping {
        range: start..end,
        offset,
        path,
        is_executable,
    })
}

fn is_executable(permissions: &str) -> Option<bool> {
    match permissions.to_ascii_lowercase().as_bytes() {
        [b'r' | b'-', b'w' | b'-', execute @ (b'x' | b'-'), b'p' | b's'] => Some(*execute == b'x'),
        _ => None,
    }
}
