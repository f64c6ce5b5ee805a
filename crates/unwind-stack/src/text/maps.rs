//! One line of `/proc/PID/maps`, of gdb's `info proc mappings`, or of a debugger's list of images.

use unwind_protocol::scenario::MappedModule;

use crate::hex::{parse_bytes, parse_hex, parse_prefixed};
use crate::mappings::Mapping;

pub(crate) fn mapping(text: &str) -> Option<Mapping> {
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

pub(super) fn image(text: &str) -> Option<MappedModule> {
    lldb_image(text).or_else(|| gdb_library(text)).filter(|module| module.start != 0)
}

/// `[ 0] AF820405-8774-…-3BE1CD1D 0x000055dbd7542000 /usr/bin/demo`
fn lldb_image(text: &str) -> Option<MappedModule> {
    let (index, rest) = text.strip_prefix('[')?.split_once("] ")?;
    index.trim().parse::<u32>().ok()?;
    let (uuid, rest) = rest
        .split_once(' ')
        .filter(|(first, _)| parse_prefixed(first).is_none())
        .unwrap_or(("", rest));
    let (start, path) = rest.split_once(' ')?;
    let path = path.rsplit_once("(0x").map_or(path, |(path, _)| path).trim_end().to_owned();
    // For a file with no build id, lldb shows a checksum of four bytes.
    let build_id = parse_bytes(&uuid.replace('-', "")).filter(|id| id.len() >= 8);
    Some(MappedModule { path, start: parse_prefixed(start)?, end: None, build_id })
}

/// `0x00007ffff7dd7380 0x00007ffff7f2a22d Yes (*) /lib/libc.so.6`, from `info sharedlibrary`.
fn gdb_library(text: &str) -> Option<MappedModule> {
    let mut words = text.splitn(4, ' ');
    let (start, end) = (parse_prefixed(words.next()?)?, parse_prefixed(words.next()?)?);
    words.next().filter(|word| ["yes", "no"].iter().any(|it| word.eq_ignore_ascii_case(it)))?;
    let path = words.next()?.trim_start_matches("(*) ").to_owned();
    Some(MappedModule { path, start, end: Some(end), build_id: None })
}
