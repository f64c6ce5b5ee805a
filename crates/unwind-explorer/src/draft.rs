//! Chooses what goes into a link.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use unwind_core::code::Listing;
use unwind_core::{Cutter, Entry, Excerpt, Function, Program, Table};
use unwind_debug::Inspector;
use unwind_isa::code::LONGEST_INSTRUCTION;
use unwind_link::{Data, Link, Stack};
use unwind_protocol::Address;
use unwind_protocol::explore::Selection;
use unwind_protocol::explore::counted;
use unwind_protocol::scenario::{Edits, MachineState, Scenario, StackSource};
use unwind_protocol::share::{Extent, MadeLink, MakeLink};

use crate::error::Error;
use crate::files::Files;
use crate::link::EVERYTHING;
use crate::stack::unwinder::Unwinder;
use crate::stack::unwound::Unwound;
use crate::throw::{self, link::LinkedThrow};

/// A link takes no more code than this, from the start of the function.
const MAX_CODE: u64 = 256 << 10;

impl Files {
    pub fn link(&self, unwinder: &mut Unwinder, ask: MakeLink) -> Result<MadeLink, Error> {
        let MakeLink { setting, selection, route, texts, parts, extent } = ask;
        let binary = setting.program.map(|id| self.binary(id)).transpose()?;
        let unwound = extent.stack.then(|| unwinder.unwind(self, &setting).ok());
        let unedited = (extent.unedited && setting.scenario.run.is_none()).then(|| {
            let mut setting = setting.clone();
            Rc::make_mut(&mut setting.scenario).edits = Edits::default();
            unwinder.unwind(self, &setting).ok()
        });
        let unedited = unedited.flatten();
        let mut draft = Draft::new(Link { route, data: Data { texts, parts, ..Data::default() } });
        match (&binary, selection) {
            (Some(binary), Some(selection)) => draft.show(&binary.program, selection, extent.code),
            (Some(binary), None) => drop(draft.cutter(&binary.program)),
            (None, _) => {}
        }
        match &unwound {
            Some(Some(unwound)) => {
                let start = unwound.moment.as_ref().map_or(unwound, |moment| &moment.start);
                let (code, memory) = unwinder.footprint(self, &setting).unwrap_or_default();
                draft.add_stack(
                    start,
                    unedited.as_deref(),
                    extent,
                    &memory,
                    unwound.throw_for_link(),
                );
                if unwound.moment.is_some() {
                    draft.add_run(unwound, &code, &memory);
                }
            }
            Some(None) => draft.add_scenario(&setting.scenario),
            None => {}
        }
        if !draft.link.data.texts.is_empty() {
            // The source rebuilds the whole program, which chooses its own callers as it is edited.
            if let (Some(stack), StackSource::Example { .. }) =
                (&mut draft.link.data.stack, &setting.scenario.source)
            {
                stack.scenario.source = setting.scenario.source.clone();
            }
            draft.contents.insert(0, "All that you typed".to_owned());
        }
        draft.finish(extent.lines.then_some(&self.inspector))
    }
}

/// A link in the making.
pub(crate) struct Draft<'a> {
    link: Link,
    /// The program on show comes first.
    cutters: Vec<(&'a Arc<Program>, Cutter<'a>)>,
    /// The entry on show, if the PC alone does not lead to it.
    chosen: Option<(&'a Table, Entry)>,
    contents: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn new(link: Link) -> Self {
        Self { link, cutters: Vec::new(), chosen: None, contents: Vec::new() }
    }

    pub fn cutter(&mut self, program: &'a Arc<Program>) -> &mut Cutter<'a> {
        let position = self.cutters.iter().position(|(known, _)| Arc::ptr_eq(known, program));
        let position = position.unwrap_or_else(|| {
            self.cutters.push((program, Cutter::new(program)));
            self.cutters.len() - 1
        });
        &mut self.cutters[position].1
    }

    /// The function at the selection, in every format that covers it.
    pub fn show(&mut self, program: &'a Arc<Program>, selection: Selection, with_code: bool) {
        let Selection { pc, format, entry } = selection;
        // An empty entry can be picked too, though it covers no address.
        let shown = entry.and_then(|id| program.entry(id)).or_else(|| program.selected(selection));
        let cutter = self.cutter(program);
        cutter.add_function(pc);
        let function = program.function_at(pc);
        let mut range = function.map(|function| function.start..function.end);
        if let Some((table, id)) = shown {
            let entry = table.entry(id);
            cutter.add_entry(table, id);
            cutter.add_function(entry.start);
            cutter.add_function(Address(entry.end.0.saturating_sub(1)).max(entry.start));
            // An EHABI entry can run on over a whole program.
            range = range.filter(|_| entry.size() > MAX_CODE).or(Some(entry.start..entry.end));
        }
        let range = range
            .filter(|_| with_code)
            .map(|range| range.start..range.end.min(range.start.saturating_add(MAX_CODE)));
        let code_size = range.map_or(0, |range| add_code(cutter, program, range));
        let name = program.name_of(pc).map_or_else(
            || program.describe(pc),
            |named| unwind_core::demangle(&named.name).into_owned(),
        );
        self.contents.push(format!("The name and unwind bytes of {name}"));
        if code_size > 0 {
            self.contents.push(format!(
                "Its {code_size} bytes of machine code, and the names that they refer to"
            ));
        }
        self.chosen = shown
            .filter(|&(table, id)| table.find(pc) != Some(id))
            .map(|(table, id)| (table, *table.entry(id)));
        let preferred = program.find(None, pc).map(|(table, _)| table.format);
        let needed = shown
            .map(|(table, _)| table.format)
            .filter(|&own| Some(own) != preferred || self.chosen.is_some());
        (self.link.route.pc, self.link.route.format) = (Some(pc), needed.or(format));
    }

    /// The stack, and every function of its walk.
    ///
    /// `used_later` is the memory that a run from it reads.
    fn add_stack(
        &mut self,
        unwound: &'a Unwound,
        unedited: Option<&'a Unwound>,
        extent: Extent,
        used_later: &[Range<u64>],
        throw: Option<LinkedThrow>,
    ) {
        let modules = used_later.iter().filter_map(|it| unwound.process.layout.module_at(it.start));
        let mut used = Vec::from_iter(modules.map(|module| module.load_address));
        let mut read = Vec::new();
        for walk in [unwound].into_iter().chain(unedited) {
            read.extend(self.add_walk(walk, &mut used));
        }
        read.extend_from_slice(used_later);
        if let Some(throw) = throw {
            used.extend(throw.add_to(self, &unwound.process.layout));
            read.extend(throw.reads);
            self.link.data.parts.insert(throw::link::PART.to_owned(), throw.part);
            self.contents.push("The throw, and the type information that it reads".to_owned());
        }

        let functions = counted(unwound.walk.entries().len() as u64, "function");
        self.contents.push(format!("The names and unwind bytes of the walk's {functions}"));
        let (stack, words) = stack(unwound, &read, &used, extent.as_typed);
        self.contents.push(words);
        self.link.data.stack = Some(stack);
    }

    /// Notes the load addresses of the modules that it passes through. Returns the words that it read.
    fn add_walk(&mut self, unwound: &'a Unwound, used: &mut Vec<u64>) -> Vec<Range<u64>> {
        let Unwound { process, walk, scenario, .. } = unwound;
        let is_example = matches!(scenario.source, StackSource::Example { .. });
        let mut addresses: Vec<_> = walk.frames.iter().map(|frame| frame.lookup_pc()).collect();
        // An edit can hide an example's callers, and a reset brings them back.
        addresses.extend(unwound.callers.iter().map(|caller| caller.0.wrapping_sub(1)));
        addresses.sort_unstable();
        addresses.dedup();
        // The code gives an example its shape, and a source in the link gives the code away anyway.
        let with_code = is_example && (scenario.run.is_some() || !self.link.data.texts.is_empty());
        for address in addresses {
            let Some(module) = process.layout.module_at(address) else { continue };
            used.push(module.load_address);
            let Some(program) = module.program.as_ref() else { continue };
            let cutter = self.cutter(program);
            if !is_example {
                cutter.add_layout();
            }
            cutter.add_function(module.to_file(address));
            if let Some(function) =
                program.function_at(module.to_file(address)).filter(|_| with_code)
            {
                add_code(
                    cutter,
                    program,
                    function.start..function.end.min(function.start.saturating_add(MAX_CODE)),
                );
            }
        }
        // A list's frames are placed by their names, which may not be their functions' first.
        for placed in &process.layout.listed {
            let module = placed.address.and_then(|address| process.layout.module_at(address));
            let program = module.and_then(|module| module.program.as_ref());
            if let Some((program, name)) = program.zip(placed.listed.function.as_ref()) {
                let named = program.image.symbols.named(name);
                named.for_each(|symbol| self.cutter(program).add_symbol(symbol));
            }
        }
        for (program, code) in unwound.report().code_followed() {
            let cutter = self.cutter(program);
            let symbols = program.image.symbols.within(code.clone()).iter();
            symbols.for_each(|symbol| cutter.add_symbol(symbol));
            add_code(cutter, program, code);
        }
        let read = unwound.report().words_read();
        // Signal trampolines with no table are known by their instructions, and a rule can read
        // a constant from the file.
        for range in read.iter().filter(|range| {
            process.capture.memory.bytes(range.start, range.end - range.start).is_none()
        }) {
            if let Some(module) = process.layout.module_at(range.start)
                && let Some(program) = module.program.as_ref()
            {
                self.cutter(program)
                    .add_bytes(module.to_file(range.start)..module.to_file(range.end));
            }
        }
        read
    }

    /// The run, the functions that it goes through and the files' data that it reads.
    fn add_run(&mut self, now: &'a Unwound, code: &[u64], memory: &[Range<u64>]) {
        let (layout, mut size) = (&now.process.layout, 0);
        let place = |address| {
            let module = layout.module_at(address)?;
            Some((module.program.as_ref()?, module.to_file(address)))
        };
        let mut pieces = Vec::from_iter(code.iter().filter_map(|&pc| {
            let (program, at) = place(pc)?;
            let function = program.function_at(at).map(|it| it.start..it.end);
            let whole = function.filter(|it| it.end - it.start <= MAX_CODE);
            let range = whole.unwrap_or(at..at.saturating_add(LONGEST_INSTRUCTION as u64));
            Some((pc.wrapping_sub(at - range.start), program, range))
        }));
        pieces.sort_by_key(|piece| piece.0);
        pieces.dedup_by_key(|piece| piece.0);
        for (_, program, range) in pieces {
            let cutter = self.cutter(program);
            cutter.add_function(range.start);
            cutter.add_bytes(range.clone());
            size += add_code(cutter, program, range);
        }

        for module in &layout.modules {
            let Some(program) = &module.program else { continue };
            let own = memory
                .iter()
                .filter(|it| it.start < module.range.end && module.range.start < it.end);
            for range in own.map(|it| module.to_file(it.start)..module.to_file(it.end)) {
                self.cutter(program).add_data(range);
            }
            let Some((_, cutter)) = self.cutters.iter_mut().find(|it| Arc::ptr_eq(it.0, program))
            else {
                continue;
            };
            cutter.add_linkage(
                now.scenario
                    .run
                    .as_ref()
                    .and_then(|run| run.arguments.as_deref())
                    .unwrap_or_default(),
            );
            if !matches!(now.scenario.source, StackSource::Example { .. }) {
                cutter.add_layout();
            }
        }
        if let Some(stack) = &mut self.link.data.stack {
            (stack.scenario.run, stack.scenario.watches) =
                (now.scenario.run.clone(), now.scenario.watches.clone());
        }
        self.contents.push(format!(
            "The run, with {} of the code that it goes through and the data that it reads",
            counted(size, "byte")
        ));
    }

    /// A stack that cannot be walked yet, such as text that is half typed.
    fn add_scenario(&mut self, scenario: &Scenario) {
        if *scenario != Scenario::default() && scenario.source.file().is_none() {
            self.contents.push("The stack as you gave it, with your edits".to_owned());
            self.link.data.stack = Some(Stack { scenario: scenario.clone(), example: None });
        }
    }

    /// With an inspector, each function takes its source lines along.
    pub fn finish(mut self, inspector: Option<&Inspector>) -> Result<MadeLink, Error> {
        let mut has_lines = false;
        let cut = |(program, cutter): (&Arc<Program>, Cutter)| {
            let mut excerpt = cutter.finish();
            let symbols = excerpt.image.symbols.iter().map(|symbol| symbol.address);
            let functions = excerpt.seeds.iter().map(|seed| seed.start).chain(symbols);
            let code = functions
                .filter_map(|start| program.function_at(start).filter(|it| it.start == start));
            let is_held = |function: &&Function| {
                excerpt.seeds.iter().any(|seed| (seed.start..seed.end).contains(&function.start))
            };
            let code = Vec::from_iter(
                code.filter(is_held)
                    .map(|it| it.start..it.end.min(it.start.saturating_add(MAX_CODE))),
            );
            let lines = inspector.and_then(|inspector| inspector.carry(program, &code));
            has_lines |= lines.is_some();
            excerpt.image.sections.extend(lines);
            excerpt
        };
        let excerpts: Vec<Excerpt> = self.cutters.into_iter().map(cut).collect();
        if has_lines {
            self.contents.push(
                "Their source lines, with the text of those whose file is at hand".to_owned(),
            );
        }
        if let Some(((table, entry), first)) = self.chosen.zip(excerpts.first()) {
            let mut seeds = first.seeds.iter().filter(|seed| seed.format == table.format);
            let position = seeds.position(|seed| {
                (seed.place.offset, seed.start) == (entry.place.offset, entry.start)
            });
            self.link.route.entry = position.map(|position| position as u32);
        }
        if !excerpts.is_empty() {
            let names: Vec<_> = excerpts.iter().map(|excerpt| excerpt.name.as_str()).collect();
            self.contents.push(format!(
                "The file name, build id and section addresses of {}",
                names.join(", ")
            ));
        }
        self.link.data.programs = excerpts;
        Ok(MadeLink { fragment: self.link.fragment()?, contents: self.contents })
    }
}

/// Returns how many bytes of code there are.
fn add_code(cutter: &mut Cutter, program: &Program, range: Range<Address>) -> u64 {
    let image = &program.image;
    let Ok(listing) = Listing::new(image, range.clone(), []) else { return 0 };
    let end = listing.address(listing.len());
    cutter.add_code(range.start..end);
    for (address, is_slot) in listing.mentions(image) {
        cutter.add_reference(address);
        if is_slot {
            cutter.add_slot(address);
        }
    }
    end - range.start
}

/// The stack in a form that needs no other file, and that form in words.
fn stack(unwound: &Unwound, read: &[Range<u64>], used: &[u64], as_typed: bool) -> (Stack, String) {
    let mut scenario = Scenario::clone(&unwound.scenario);
    let layout = &unwound.process.layout;
    let capture = |ranges: &[Range<u64>]| {
        let mut state = unwind_stack::spell_out(&unwound.unedited, layout, ranges);
        state.modules.retain(|module| used.contains(&module.start));
        state
    };
    let size =
        |state: &MachineState| state.memory.iter().map(|block| block.bytes.len()).sum::<usize>();
    let mut example = None;
    let words = match &scenario.source {
        StackSource::Example { .. } => {
            scenario.source = StackSource::Example { callers: unwound.callers.clone() };
            example = (!scenario.edits.is_empty())
                .then(|| MachineState { modules: Vec::new(), ..capture(&[EVERYTHING]) });
            "The example stack".to_owned()
        }
        StackSource::Text(_) if as_typed || unwound.has_listed_frames() => {
            // The symbols that placed the modules may not be in the link.
            let placed = layout.modules.iter().filter(|module| {
                module.program.is_some() && module.bias != 0 && module.is_placed()
            });
            scenario
                .load_addresses
                .extend(placed.map(|module| (module.name.clone(), module.load_address)));
            "The text that you pasted".to_owned()
        }
        source => {
            let is_file = source.file().is_some();
            let state = capture(if is_file { read } else { &[EVERYTHING] });
            let words = format!(
                "The registers, and {} bytes of memory{}",
                size(&state),
                if is_file { ": only what the walk read" } else { "" }
            );
            scenario.source = StackSource::Explicit(state);
            words
        }
    };
    let edits = if scenario.edits.is_empty() { "" } else { ", with your edits" };
    (Stack { scenario, example }, words + edits)
}
