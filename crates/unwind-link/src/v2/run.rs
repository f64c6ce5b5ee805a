//! The part named `run`: a line for each fact, with numbers in hex.

use unwind_protocol::run::{Event, Run};
use unwind_protocol::stack::Home;
use unwind_protocol::{Address, Register};

pub(super) const NAME: &str = "run";

pub(super) fn write(run: &Run) -> String {
    let event = |&(step, event): &(u64, Event)| match event {
        Event::Edit(Home::Pc, value) => format!("pc {step:x} {value:x}"),
        Event::Edit(Home::Register(Register(number)), value) => {
            format!("register {step:x} {number:x} {value:x}")
        }
        Event::Edit(Home::Word(address), value) => format!("word {step:x} {address:x} {value:x}"),
        Event::Choice(is_taken) => format!("branch {step:x} {}", u8::from(is_taken)),
        Event::Interrupt => format!("interrupt {step:x}"),
    };
    let mut lines = vec![format!("at {:x}", run.position)];
    lines.extend(run.origin.map(|origin| format!("from {:x}", origin.0)));
    lines.extend(run.events.iter().map(event));
    lines.extend(run.arguments.iter().map(|typed| format!("call {typed}")));
    lines.join("\n")
}

pub(super) fn read(text: &str) -> Option<Run> {
    let (facts, arguments) =
        text.split_once("\ncall ").map_or((text, None), |it| (it.0, Some(it.1)));
    let mut run = Run { arguments: arguments.map(str::to_owned), ..Run::default() };
    for line in facts.lines() {
        let (word, rest) = line.split_once(' ')?;
        let numbers = rest.split(' ').map(|digits| u64::from_str_radix(digits, 16).ok());
        let numbers: Vec<u64> = numbers.collect::<Option<_>>()?;
        let event = match (word, &numbers[..]) {
            ("at", &[position]) => {
                run.position = position;
                continue;
            }
            ("from", &[origin]) => {
                run.origin = Some(Address(origin));
                continue;
            }
            ("pc", &[_, value]) => Event::Edit(Home::Pc, value),
            ("register", &[_, number, value]) => {
                Event::Edit(Home::Register(Register(number.try_into().ok()?)), value)
            }
            ("word", &[_, address, value]) => Event::Edit(Home::Word(address), value),
            ("branch", &[_, way @ ..2]) => Event::Choice(way == 1),
            ("interrupt", &[_]) => Event::Interrupt,
            _ => return None,
        };
        run.events.push((numbers[0], event));
    }
    (run.events.is_sorted_by_key(|it| it.0) && run.position <= Run::STEP_LIMIT).then_some(run)
}
