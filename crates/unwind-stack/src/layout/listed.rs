//! Finds the file and the address of each frame of a list.

use unwind_core::code::follows_call;
use unwind_core::{FileKind, Program, Symbol};
use unwind_protocol::{Address, file_name, hex_bytes};

use super::matching::{is_executable, stem};
use super::module::{Basis, File, Module, PAGE};
use crate::listed::KERNEL;
use crate::{Listed, Note};

/// A frame of a list, with its address in a layout if that can be told.
#[derive(Clone)]
pub struct Placed {
    pub listed: Listed,
    pub address: Option<u64>,
    /// Its file is among those given.
    pub has_file: bool,
}

/// The kernel spells a module's `-` as `_`.
fn plain_name(path: &str) -> String {
    stem(&file_name(path).to_ascii_lowercase()).replace('-', "_")
}

/// For each frame, the position of its file among those given.
pub(super) fn owners(
    frames: &[Listed],
    files: &[File<'_>],
    notes: &mut Vec<Note>,
) -> Vec<Option<usize>> {
    let owner = |frame: &Listed| {
        let name = plain_name(frame.module.as_ref()?);
        let by_id = files
            .iter()
            .find(|(_, it)| frame.build_id.is_some() && it.image.build_id == frame.build_id);
        let by_name = || files.iter().find(|(_, it)| plain_name(&it.name) == name);
        let is_kernel = |(_, it): &&File| {
            name == KERNEL && it.image.symbols.named("linux_banner").next().is_some()
        };
        by_id.or_else(by_name).or_else(|| files.iter().find(is_kernel))
    };
    let mut owners = Vec::from_iter(frames.iter().map(owner));

    // A program is often run under another name than that of its file.
    let is_library = |path: &str| {
        path == KERNEL || [".so", ".ko", "["].iter().any(|it| file_name(path).contains(it))
    };
    let is_spare = |file: &&File| {
        is_executable(&file.1.image) && owners.iter().flatten().all(|it| it.0 != file.0)
    };
    let ownerless = frames
        .iter()
        .zip(&owners)
        .filter(|(frame, owner)| owner.is_none() && frame.build_id.is_none());
    let ran =
        ownerless.filter_map(|(frame, _)| frame.module.as_ref()).rfind(|path| !is_library(path));
    if let Some((spare, path)) = files.iter().find(is_spare).zip(ran) {
        notes.push(Note::understood(format!("{} is taken to be {path}", file_name(&spare.1.name))));
        let own =
            frames.iter().zip(&mut owners).filter(|(frame, _)| frame.module.as_ref() == Some(path));
        own.for_each(|(_, owner)| *owner = Some(spare));
    }

    for &(file, program) in files {
        let own =
            frames.iter().zip(&owners).filter(|(_, owner)| owner.is_some_and(|it| it.0 == file));
        let wrong = own.into_iter().find_map(|(frame, _)| difference(frame, program));
        notes.extend(wrong.map(|difference| {
            Note::warning(format!(
                "{} is the wrong build: {difference}. Its frames may be wrong",
                file_name(&program.name)
            ))
        }));
    }
    owners.into_iter().map(|owner| Some(owner?.0)).collect()
}

fn difference(frame: &Listed, program: &Program) -> Option<String> {
    if let (Some(ran), Some(given)) = (&frame.build_id, &program.image.build_id) {
        return (ran != given)
            .then(|| format!("its build id is {}, not {}", hex_bytes(given), hex_bytes(ran)));
    }
    let (name, size) = frame.function.as_ref().zip(frame.size)?;
    let is_there = program.image.symbols.named(name).next().is_some();
    (is_there && symbol(frame, program).is_none())
        .then(|| format!("its {name} is larger than {size:#x} bytes"))
}

/// Static functions may share a name, but seldom a size too.
fn symbol<'a>(frame: &Listed, program: &'a Program) -> Option<&'a Symbol> {
    let name = frame.function.as_ref()?;
    let mut namesakes = Vec::from_iter(program.image.symbols.named(name));
    namesakes.retain(|it| {
        program.image.is_code(it.address) && frame.size.is_none_or(|size| it.size <= size)
    });
    namesakes.into_iter().max_by_key(|it| it.size)
}

/// Its address as the file was linked.
fn offset(frame: &Listed, program: &Program) -> Option<u64> {
    frame.offset.or_else(|| Some(symbol(frame, program)?.address.0.wrapping_add(frame.distance?)))
}

/// Whether the file has code where the frame says, at the same place in its page, and after a call.
pub(super) fn is_possible(frame: &Listed, program: &Program) -> bool {
    offset(frame, program).is_some_and(|offset| {
        let follows = || follows_call(&program.image, Address(offset)) != Some(false);
        program.image.is_code(Address(offset))
            && frame.pc.is_none_or(|pc| pc.wrapping_sub(offset).is_multiple_of(PAGE))
            && (!frame.is_return || follows())
    })
}

/// The bias of the file that has these frames, unless only their names can tell it.
pub(super) fn bias<'a>(
    mut frames: impl Iterator<Item = &'a Listed> + Clone,
    (file, program): File<'_>,
) -> Option<(u64, Basis)> {
    let by_pc = |frame: &Listed| {
        let bias = frame.pc?.wrapping_sub(offset(frame, program)?);
        bias.is_multiple_of(PAGE).then_some((bias, Basis::Frame(frame.line)))
    };
    let is_relative = |frame: &Listed| offset(frame, program).is_some();
    let is_kernel = frames.clone().any(|frame| frame.module.as_deref() == Some(KERNEL));
    match program.image.kind {
        FileKind::Relocatable => None,
        FileKind::Executable if !is_kernel => return None,
        _ => frames.clone().find_map(by_pc),
    }
    .or_else(|| {
        let apart = if is_kernel { 0 } else { (file as u64 + 1) << 52 };
        frames.any(is_relative).then_some((apart, Basis::Unknown))
    })
}

pub(super) fn place(frame: &Listed, owner: Option<usize>, modules: &[Module]) -> Placed {
    let module = modules.iter().find(|module| owner.is_some() && module.file == owner);
    let in_file = || {
        let module = module.filter(|module| frame.pc.is_none() || !module.is_placed())?;
        Some(offset(frame, module.program.as_ref()?)?.wrapping_add(module.bias))
    };
    Placed { listed: frame.clone(), address: in_file().or(frame.pc), has_file: owner.is_some() }
}
