//! The source's functions with their verdicts, the worst first.

use gloo_timers::callback::Timeout;
use unwind_protocol::explore::{Choice, FunctionItem, ListFunctions, Order};
use yew::prelude::*;

use crate::app::{on, use_app};
use crate::state::intent::{Intent, Move};
use crate::ui::shown;
use crate::worker::use_rounds;

const LISTED: u32 = 100;
/// Checking every function would hold up the next key, so it waits for a pause in the typing.
const PAUSE_MS: u32 = 300;

#[component]
pub fn Verdicts() -> Html {
    let app = use_app();
    let program = app.workspace().program_id();
    let paused_at = use_state_eq(|| program);
    let setter = paused_at.setter();
    use_effect_with(program, move |&program| {
        let timer = Timeout::new(PAUSE_MS, move || setter.set(program));
        move || drop(timer)
    });

    let choice = Choice { order: Order::Verdict, ..Choice::default() };
    let query = |round| {
        let program = program.filter(|_| *paused_at == program)?;
        Some(ListFunctions { program, choice, round, range: 0..LISTED, centre: None, around: None })
    };
    let answer = use_rounds(query, |page| page.sorting.is_none()).value;
    let last = use_mut_ref(|| None);
    if let Some(page) = answer.filter(|page| page.sorting.is_none()) {
        last.replace(Some(page));
    }

    let Some(page) = last.borrow().clone().filter(|page| page.total > 0) else {
        return Html::default();
    };
    let item = |item: &FunctionItem| {
        let start = item.start;
        let is_on_show = app.workspace().pc().is_some_and(|pc| (start..item.end).contains(&pc));
        html! {
            <li>
                <button type="button" data-testid="source-function" aria-current={is_on_show.then_some("true")}
                    onclick={on(move |_| Intent::Go(Move::To(start)))}>
                    <span class="code">{ shown(&item.label) }</span>{ " " }
                    <span class={classes!("remark", item.trouble.then_some("has-errors"))}>{ &item.remark }</span>
                </button>
            </li>
        }
    };
    html! {
        <ul class="source-functions" aria-label="Functions" aria-busy={(page.program != program).to_string()}>
            { for page.items.iter().map(item) }
            if page.total > LISTED {
                <li class="dim">{ format!("and {} more", page.total - LISTED) }</li>
            }
        </ul>
    }
}
