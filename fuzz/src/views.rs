//! Asks the engine for every view of one function, as the page does.

use std::hint::black_box;
use std::sync::Arc;

use unwind_protocol::explore::{
    Choice, Describe, Identify, Layout, ListFields, ListFunctions, ListLines, Locate, Order,
    ShowFunction, StepOpcodes,
};
use unwind_protocol::message::{FileId, Query};
use unwind_protocol::run::{Event, Run};
use unwind_protocol::scenario::Scenario;
use unwind_protocol::share::{ExportStack, ExportTimeline, Extent, MakeLink, Route};
use unwind_protocol::stack::{Focus, Setting, ShowStack};
use unwind_views::Engine;

/// A function that claims more is legal, but takes seconds to list in an instrumented build.
pub(crate) const MAX_FUNCTION: u64 = 16 << 10;

fn ask<Q: Query>(engine: &mut Engine, query: Q) -> Option<Q::Answer> {
    black_box(engine.ask(query).ok())
}

/// `pick` chooses among the first functions.
pub(crate) fn show(bytes: &[u8], pick: usize) -> Option<()> {
    let (engine, file) = (&mut Engine::default(), FileId(0));
    engine.add_file(file, "input".to_owned(), Arc::new(bytes.to_vec()));
    let programs = ask(engine, Identify { files: vec![file] })?.programs;
    let program = programs.first()?.id;
    ask(engine, Describe { program });
    let order = Order::ALL[pick % Order::ALL.len()];
    let (choice, range) = (Choice { order, ..Choice::default() }, 0..16);
    let listed = ask(
        engine,
        ListFunctions { program, choice, round: 0, range, centre: None, around: None },
    )?;
    let function = listed.items.get(pick.checked_rem(listed.items.len())?)?;
    let pc = function.start + (function.end - function.start) / 2;

    let (selection, layout) =
        (pc.into(), Layout { hides_source: false, compare: true, att_syntax: false });
    (function.end - function.start <= MAX_FUNCTION).then_some(())?;
    let subject = ask(engine, Locate { program, selection, layout })?.subject;
    for (part, _) in ask(engine, ShowFunction { subject, layout })?.parts {
        ask(engine, ListFields { subject, part, first: None, around: pc });
    }
    ask(engine, ListLines { subject, layout, range: 0..32 });
    ask(engine, StepOpcodes { subject, step: 3 });
    ask(engine, ExportTimeline { subject, layout, pc });

    let selection = Some(selection);
    let setting = Setting { programs, program: Some(program), selection, ..Setting::default() };
    let focus = Focus { with_steps: true, ..Focus::default() };
    ask(engine, ShowStack { setting: setting.clone(), focus: focus.clone() });
    ask(engine, ExportStack { setting: setting.clone(), focus });

    let run = Some(Run {
        origin: Some(function.start),
        arguments: Some("3, 1".to_owned()),
        events: vec![(2, Event::Choice(true)), (40, Event::Interrupt)],
        position: 200,
    });
    let scenario = Scenario { run, ..Scenario::default() }.into();
    let running = Setting { scenario, ..setting.clone() };
    ask(engine, ShowStack { setting: running, focus: Focus::default() });

    let (route, extent) = (Route::default(), Extent { code: true, ..Extent::ADDRESS_BAR });
    ask(
        engine,
        MakeLink {
            setting,
            selection,
            route,
            texts: Default::default(),
            parts: Default::default(),
            extent,
        },
    )
    .map(drop)
}
