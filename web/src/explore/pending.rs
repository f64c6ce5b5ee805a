//! A download that is under way or has failed, and the way to start it again.

use unwind_protocol::message::Problem;
use yew::prelude::*;

use crate::app::on;
use crate::state::intent::Intent;
use crate::ui::ProblemNote;

#[derive(Properties, PartialEq)]
pub struct PendingProps {
    pub what: &'static str,
    #[prop_or_default]
    pub problem: Option<Problem>,
}

#[component]
pub fn Pending(props: &PendingProps) -> Html {
    html! {
        <div class={classes!("pending", props.problem.is_none().then_some("waiting"))}>
            if let Some(problem) = props.problem.clone() {
                <ProblemNote {problem} />
            } else {
                <span class="dim" role="status">{ props.what }</span>
            }
            <button type="button" class="link" onclick={on(|_| Intent::Retry)}>{ "Try again" }</button>
        </div>
    }
}
