//! The table's column headings.

use unwind_protocol::explore::{Column, FunctionView, Layout};
use unwind_protocol::{Style, TargetName};
use yew::prelude::*;

use crate::app::on;
use crate::state::intent::Intent;
use crate::state::page::PageState;
use crate::ui::Ink;

pub fn heading_row(app: &PageState, ink: &Ink, view: &FunctionView) -> Html {
    let is_comparing = view.columns.iter().any(|column| column.format != view.columns[0].format);
    let heading = |(index, column): (usize, &Column)| {
        let starts_group = is_comparing && starts_group(view, index);
        let class = classes!(ink.hue_class(&column.style), starts_group.then_some("group-start"));
        let term = match column.style {
            Style::Cfa => Some("cfa"),
            Style::ReturnAddress => Some("return-address"),
            _ => None,
        };
        html! {
            <div role="columnheader" {class}>
                if starts_group {
                    <span class="group">{ column.format.section_name() }</span>
                }
                if let Some(term) = term {
                    <span class="term" data-term={term} tabindex="0">{ column.title.clone() }</span>
                } else {
                    { column.title.clone() }
                }
            </div>
        }
    };
    let class = classes!("line", "headings", is_comparing.then_some("grouped"));
    html! {
        <div {class} role="row" aria-rowindex="1">
            <div role="columnheader" class="pc">{ "PC" }</div>
            if view.code_width > 0 {
                <div role="columnheader" class="code-heading">{ "Instruction" }{ syntax_switch(app) }</div>
            }
            { for view.columns.iter().enumerate().map(heading) }
            if !view.columns.is_empty() {
                <div role="columnheader" class="set-by">{ "Set by" }</div>
            }
        </div>
    }
}

/// Whether a column is the first of its format.
pub fn starts_group(view: &FunctionView, index: usize) -> bool {
    index == 0 || view.columns[index - 1].format != view.columns[index].format
}

fn syntax_switch(app: &PageState) -> Html {
    let target = app.workspace().program.as_ref().and_then(|program| program.target);
    let toggled = Layout { att_syntax: !app.layout.att_syntax, ..app.layout };
    let (now, other) = if app.layout.att_syntax { ("AT&T", "Intel") } else { ("Intel", "AT&T") };
    html! {
        if target.is_some_and(TargetName::has_att_syntax) {
            <button
                type="button"
                class="link syntax"
                aria-label={format!("{now} syntax. Switch to {other}")}
                data-tip={format!("Switch to {other} syntax")}
                onclick={on(move |_| Intent::SetLayout(toggled))}
            >{ now }</button>
        }
    }
}
