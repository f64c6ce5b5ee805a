//! Puts an exercise's question to the simulator.

use std::rc::Rc;

use unwind_protocol::Address;
use unwind_protocol::message::Problem;
use unwind_protocol::stack::{Focus, InspectFrame, Setting, ShowStack, ShowThrow, StackView};

use crate::state::answers::Ready;
use crate::state::course::probe::{NO_FRAME, Probe};
use crate::state::turn::Turn;

const UNKNOWN: &str = "unknown";

/// What the simulator says, in the form of a step's `answer:`.
pub fn read(
    turn: &mut Turn,
    probe: &Probe,
    mut setting: Setting,
    pc: Option<Address>,
) -> Ready<Result<String, Problem>> {
    if *probe == Probe::Selection {
        return Ok(Ok(pc.map(|pc| pc.to_string()).unwrap_or_default()));
    }
    if *probe == Probe::Throw {
        let throw = turn.ask(ShowThrow { setting, step: 0 })?;
        return Ok(throw.map(|it| it.iter().map(|view| view.route.as_str()).collect()));
    }
    let frame = probe.frame().unwrap_or(0);
    let focus = Focus { frame: frame - frame % Focus::PAGE, ..Focus::default() };
    let view = match turn.ask(ShowStack { setting: setting.clone(), focus })? {
        Ok(view) => view,
        Err(problem) => return Ok(Err(problem)),
    };
    let location = view.frames.iter().find(|it| it.number == frame).map(|it| &it.location);

    Ok(match (probe, location) {
        (Probe::Backtrace, _) => Ok(backtrace(&view)),
        (Probe::Stop, _) => Ok(view.stop.reason.clone()),
        (_, None) => Ok(NO_FRAME.to_owned()),
        (Probe::Watches(_, watches), _) => {
            Rc::make_mut(&mut setting.scenario).watches.clone_from(watches);
            let inspection = turn.ask(InspectFrame { setting, frame })?;
            inspection.map(|it| numbers(it.watches.iter().map(|value| value.as_deref().ok())))
        }
        (Probe::Variables(_, names), _) => turn.ask(InspectFrame { setting, frame })?.map(|it| {
            let named = |name: &str| it.variables.iter().find(|variable| variable.name == name);
            numbers(names.iter().map(|name| named(name).map(|found| found.value.as_str())))
        }),
        (_, Some(location)) => Ok(location.clone()),
    })
}

/// The functions of the walk, ending in `?` if it lost its way.
fn backtrace(view: &StackView) -> String {
    let names = view.frames.iter().filter_map(|frame| frame.location.split('+').next());
    let mut names: Vec<_> = names.take_while(|name| !is_number(name)).collect();
    if !view.stop.is_complete() || names.len() < view.frame_count {
        names.push("?");
    }
    names.join(" ← ")
}

/// The number that each value begins with.
fn numbers<'a>(values: impl Iterator<Item = Option<&'a str>>) -> String {
    let words = values.map(|value| value?.split(' ').next().filter(|word| is_number(word)));
    words.map(|word| word.unwrap_or(UNKNOWN)).collect::<Vec<_>>().join(", ")
}

fn is_number(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}
