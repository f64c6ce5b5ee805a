//! The stack panel's view of a walk: the source, a page of frames, and one frame's registers.

use unwind_protocol::message::Problem;
use unwind_protocol::scenario::{Method, StackSource};
use unwind_protocol::stack::{
    Focus, FrameView, Home, ModuleView, RegisterView, SourceView, StackView, StopView,
};
use unwind_protocol::{Address, Register, Style, Text, brief};
use unwind_stack::Thread;
use unwind_walk::{End, Origin, Reason, Recovered, Report, Stop, method_title};

use super::unwound::Unwound;
use super::words;

/// More lines than this in a frame's card are left to the list of registers.
const DETAIL_LIMIT: usize = 7;

impl Unwound {
    pub fn show(&self, focus: &Focus) -> StackView {
        let Unwound { process, walk, .. } = self;
        let report = self.report().brief();
        let frame_count = walk.frames.len();
        let selected = focus.frame.min(frame_count.saturating_sub(1));
        let page = (selected - selected % Focus::PAGE..frame_count).take(Focus::PAGE);
        // The selected frame's caller is shown with it, even from the next page.
        let page = page.clone().chain(
            Some(selected + 1).filter(|&next| next % Focus::PAGE == 0 && next < frame_count),
        );
        let possible = process.methods();
        let is_offered = |method: &Method| {
            [Method::Auto, walk.method].contains(method) || possible.contains(method)
        };
        let titled = |method| (method, method_title(method, process.target()).to_owned());
        let changes = self.moment.as_ref().map(|moment| &moment.changes);
        StackView {
            run: self.moment.as_ref().map(|moment| moment.view.clone()),
            source: source(self),
            word_size: process.target().address_size,
            lines: words::lines(&report, selected, focus, changes.map_or(&[], |it| &it.memory)),
            methods: Method::ALL.into_iter().filter(is_offered).map(titled).collect(),
            frame_count,
            selected,
            frames: page.map(|number| frame(self, &report, number, selected)).collect(),
            stop: stop(self, &report),
            registers: if frame_count == 0 {
                given_registers(self)
            } else {
                registers(&report, selected, changes.map_or(&[], |it| &it.registers))
            },
            steps: if focus.with_steps && frame_count > 0 {
                report.steps(selected)
            } else {
                Vec::new()
            },
        }
    }
}

fn stop(unwound: &Unwound, report: &Report) -> StopView {
    let Unwound { walk, callers, .. } = unwound;
    let is_planted_end = walk.stop == Stop::Outermost(End::ZeroReturnAddress)
        && !callers.is_empty()
        && (walk.frames.len() == callers.len() + 1
            || unwound.moment.as_ref().is_some_and(|it| it.view.wrong.is_none()));
    match report.stop() {
        stop if is_planted_end => {
            StopView { advice: "The example has no more callers.".into(), ..stop }
        }
        // The run has already said why, and no more of the stack would help.
        stop if unwound.moment.as_ref().is_some_and(|it| it.view.wrong.is_some()) => {
            StopView { advice: Text::new(), ..stop }
        }
        stop => stop,
    }
}

fn source(unwound: &Unwound) -> SourceView {
    let Unwound { process, scenario, callers, walk, .. } = unwound;
    let (capture, layout) = (&process.capture, &process.layout);

    let program = layout.modules.first().and_then(|module| module.program.as_ref());
    let name = |caller: Address| match program
        .and_then(|program| program.name_of(caller + u64::MAX))
    {
        Some(named) => format!("{:#}", unwind_core::Named { offset: named.offset + 1, ..named }),
        None => caller.to_string(),
    };
    let has_callers = walk.frames.len() > 1 || scenario.source != StackSource::default();
    SourceView {
        caption: match &scenario.source {
            StackSource::Example { .. }
                if let Some((program, run)) = program.zip(scenario.run.as_ref()) =>
            {
                let origin = program.describe(run.origin.unwrap_or_default());
                match &run.arguments {
                    Some(arguments) => format!("A run of {}({})", brief(&origin), arguments.trim()),
                    None => format!("A run from the example at {}", brief(&origin)),
                }
            }
            StackSource::Example { .. } if unwound.is_from_code => {
                "An example, made up to fit the code".to_owned()
            }
            StackSource::Example { .. } => "An example, made up to fit the table".to_owned(),
            StackSource::Core { file, .. } => format!("From the core file {file}"),
            StackSource::Sample { file, number } => format!("Sample {number} of {file}"),
            StackSource::Text(_) => "From pasted text".to_owned(),
            StackSource::Raw { file, .. } => format!("From the raw image {file}"),
            StackSource::Explicit(_) => "From a saved scenario".to_owned(),
        },
        problems: [unwound.notes(true), unwound.missing_companions()]
            .concat()
            .into_iter()
            .map(Problem::warning)
            .collect(),
        understood: unwound.notes(false),
        threads: capture
            .threads
            .iter()
            .map(|thread| (thread.id, thread_title(unwound, thread)))
            .collect(),
        thread: capture.thread,
        modules: Vec::from_iter(layout.modules.iter().map(|module| ModuleView {
            name: module.name.clone(),
            load_address: module.load_address,
            basis: module.basis.to_string(),
            is_missing: module.program.is_none(),
        })),
        callers: callers
            .iter()
            .filter(|_| has_callers)
            .map(|&caller| (caller, name(caller)))
            .collect(),
    }
}

fn thread_title(unwound: &Unwound, thread: &Thread) -> String {
    let place = thread.registers.pc.and_then(|pc| {
        let module = unwound.process.layout.module_at(pc)?;
        let named = module.program.as_ref().and_then(|program| program.name_of(module.to_file(pc)));
        Some(named.map_or_else(|| module.name.clone(), |named| format!("{named:#}")))
    });
    let parts = [Some(thread.id.to_string()), place, thread.signal.clone()];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn frame(unwound: &Unwound, report: &Report, number: usize, selected: usize) -> FrameView {
    let frame = &unwound.walk.frames[number];
    let mut details = Vec::new();
    if report.listed(number).is_some() {
        details.extend(report.row(number).filter(|_| number == selected));
    } else if number == selected {
        details.extend(report.cfa(number));
    } else if number == selected + 1 {
        details = report.recoveries(number);
        if details.len() > DETAIL_LIMIT {
            let more = details.len() - (DETAIL_LIMIT - 1);
            details.truncate(DETAIL_LIMIT - 1);
            details.push(format!("and {more} more, under this frame's registers").into());
        }
    }
    let mut notes = report.notes(number);
    let is_first_caller = number == 1 && unwound.callers.first() == Some(&Address(frame.pc));
    if is_first_caller && unwound.has_stand_in {
        notes.push(Text::new().styled(Style::Dim, "A stand-in: no usable call was found nearby."));
    }
    let (source, inlined) = unwound.frame_source(number);
    FrameView {
        number,
        source,
        inlined,
        pc: report.pc(number).unwrap_or(0),
        cfa: frame.cfa,
        location: report.location(number),
        basis: report.basis(number).to_owned(),
        code: unwound.code(number),
        details,
        notes,
    }
}

fn registers(report: &Report, number: usize, changed: &[Register]) -> Vec<RegisterView> {
    let (frame, capture) = (&report.walk.frames[number], &report.process.capture);
    let view = |name: String, register: Option<Register>, recovered: Recovered, origin: Text| {
        let own_home = register.map(Home::Register).or((number == 0).then_some(Home::Pc));
        let home = match recovered {
            Recovered::Known { origin: Origin::Given, .. }
            | Recovered::Unknown(Reason::NotGiven) => own_home,
            Recovered::Known { origin: Origin::Loaded { slot, .. }, value } => {
                (capture.word(slot) == Some(value)).then_some(Home::Word(slot))
            }
            _ => None,
        };
        let is_edited = home.is_some_and(|home| match home {
            Home::Pc => capture.edits.pc.is_some(),
            Home::Register(register) => capture.edits.registers.contains_key(&register),
            Home::Word(address) => capture.edits.words.contains_key(&address),
        });
        // In the innermost frame, an origin would say the same on every line.
        let origin = if number == 0 { Text::new() } else { origin };
        let is_changed = number == 0 && register.is_some_and(|it| changed.contains(&it));
        RegisterView {
            name,
            register,
            value: recovered.value(),
            origin,
            home,
            is_edited,
            is_changed,
        }
    };
    let pc = view("pc".to_owned(), None, frame.raw_pc(), report.pc_origin(number));
    let others = report.registers(number).into_iter().map(|register| {
        let name = report.name(number, register).to_string();
        view(name, Some(register), frame.register(register), report.origin(number, register))
    });
    let mut views: Vec<_> = [pc].into_iter().chain(others).collect();
    views.sort_by_key(|view| number > 0 && view.value.is_none());
    views
}

/// The registers to fill in when there is no PC to start from.
fn given_registers(unwound: &Unwound) -> Vec<RegisterView> {
    let capture = &unwound.process.capture;
    let Some(abi) = capture.target.abi() else { return Vec::new() };
    let view = |name: String, register: Option<Register>| RegisterView {
        name,
        register,
        value: register.and_then(|register| capture.register(register)),
        origin: Text::new(),
        home: Some(register.map_or(Home::Pc, Home::Register)),
        is_changed: false,
        is_edited: register.is_some_and(|register| capture.edits.registers.contains_key(&register)),
    };
    let general = abi.general.iter().copied().map(Register);
    let general = general
        .map(|register| view(capture.target.register_name(register).to_string(), Some(register)));
    [view("pc".to_owned(), None)].into_iter().chain(general).collect()
}
