//! What a file is, and what its tables cover.

use std::collections::BTreeMap;

use serde::Serialize;
use unwind_check::Checker;
use unwind_core::Function;
use unwind_protocol::explore::{Overview, TableSummary};

use crate::binary::Binary;
use crate::check::spread::over_functions;
use crate::error::Error;
use crate::explore::stubs::Stubs;
use crate::print::look::Look;

#[derive(Serialize)]
pub struct Info<'a> {
    file: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    member: Option<&'a str>,
    target: String,
    build_id: Option<String>,
    code_size: u64,
    functions: u32,
    plt_stubs: u32,
    formats: Vec<FormatInfo>,
    counts: BTreeMap<&'static str, u32>,
    pub frame_pointers: FramePointers,
    pub no_unwind_data: Vec<Uncovered<'a>>,
    warnings: Vec<String>,
    #[serde(skip)]
    pub overview: Overview,
    /// The warnings again, without long runs of one kind.
    #[serde(skip)]
    pub brief_warnings: Vec<String>,
}

/// Counts of the functions that make a call.
#[derive(Clone, Copy, Default, Serialize)]
pub struct FramePointers {
    pub kept: u32,
    pub of: u32,
}

#[derive(Serialize)]
struct FormatInfo {
    format: &'static str,
    detail: String,
    size: u64,
    entries: u32,
    rows: u64,
    covered: u64,
}

#[derive(Serialize)]
pub struct Uncovered<'a> {
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<&'a str>,
    pub start: String,
}

impl Binary {
    pub fn info(&self, look: Look) -> Info<'_> {
        let (program, image) = (&*self.program, &self.program.image);
        let overview = self.index().overview(usize::MAX);
        let faults = [program.problems(), program.audit()].concat();
        let format = |table: &TableSummary| {
            let TableSummary { format, detail, size, entries, rows, covered } = table.clone();
            FormatInfo { format: format.key(), detail, size, entries, rows, covered }
        };
        let uncovered = |function: &Function| {
            let name = program.function_name(function).map(|name| look.name(name).into_owned());
            let location = image.location(function.start);
            Uncovered { name, section: location.section, start: format!("{:#x}", location.offset) }
        };
        let stubs = Stubs::of(program);
        let bare = stubs.others(program).filter(|function| function.entries().next().is_none());
        Info {
            file: &program.name,
            member: self.member.as_deref(),
            target: image
                .target
                .name()
                .map_or_else(|| image.target.title(), |name| name.key().to_owned()),
            build_id: image.build_id_hex(),
            code_size: overview.map.code_size,
            functions: overview.functions,
            plt_stubs: overview.stubs,
            formats: overview.tables.iter().map(format).collect(),
            counts: overview
                .counts
                .iter()
                .map(|count| (count.filter.key(), count.functions))
                .collect(),
            frame_pointers: self.frame_pointers(),
            no_unwind_data: bare.map(uncovered).collect(),
            warnings: faults
                .iter()
                .map(|fault| image.explain(fault))
                .chain(program.why_no_tables())
                .collect(),
            brief_warnings: self.warnings_of(&faults),
            overview,
        }
    }

    fn frame_pointers(&self) -> FramePointers {
        let add = |counts: &mut FramePointers, checker: &mut Checker, function: &Function| {
            let kept = checker.keeps_frame_pointer(function);
            counts.kept += u32::from(kept == Some(true));
            counts.of += u32::from(kept.is_some());
        };
        let batches = over_functions(&self.program, self.program.functions(), || (), add);
        batches.fold(FramePointers::default(), |sum, more| FramePointers {
            kept: sum.kept + more.kept,
            of: sum.of + more.of,
        })
    }

    /// Why it has no tables, if it has none. That is usual in a member of an archive.
    pub fn lack(&self) -> Option<Error> {
        let why = self.program.why_no_tables().filter(|_| self.member.is_none())?;
        Some(Error::NoTables(why).in_file(self.name()))
    }
}
