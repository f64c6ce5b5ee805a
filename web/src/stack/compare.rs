//! The methods of unwinding side by side on one stack.

use unwind_protocol::stack::{CompareMethods, Comparison, MethodColumn};
use yew::prelude::*;

use crate::app::use_app;
use crate::ui::{ProblemNote, shown, use_ink};
use crate::worker::use_query;

#[component]
pub fn MethodComparison() -> Html {
    let ink = use_ink();
    let app = use_app();
    let answer = use_query(Some(CompareMethods { setting: app.workspace().stack_setting() }));
    if let Some(problem) = answer.problem {
        return html! { <ProblemNote {problem} /> };
    }
    let Some(comparison) = answer.value else { return Html::default() };
    let partings = comparison.columns.iter().filter_map(|column| {
        let why = ink.draw(&column.parting.as_ref()?.why);
        Some(html! { <p><strong>{ &column.title }{ ": " }</strong>{ why }</p> })
    });
    html! {
        <div class="stack-comparison" data-testid="comparison">
            <p>{ ink.draw(&comparison.summary) }</p>
            <div class="stack-scroller" tabindex="0" role="group" aria-label="Frames by method">
                { table(&comparison) }
            </div>
            { for partings }
        </div>
    }
}

fn table(comparison: &Comparison) -> Html {
    let columns = &comparison.columns;
    let rows = columns.iter().map(|column| column.frames.len()).max().unwrap_or(0);
    let row = |row: usize| {
        let number = comparison.first_frame + row;
        html! {
            <tr>
                <th scope="row">{ format!("#{number}") }</th>
                { for columns.iter().map(|column| cell(column, row, number)) }
            </tr>
        }
    };
    let end = |column: &MethodColumn| {
        let summary =
            format!("{} in all; {}", column.frame_count, column.stop.reason.replace('-', " "));
        html! { <td class="dim" title={shown(&column.stop.message.to_string())}>{ summary }</td> }
    };
    html! {
        <table>
            <thead>
                <tr>
                    <th scope="col"><span class="visually-hidden">{ "Frame" }</span></th>
                    { for columns.iter().map(|column| html! { <th scope="col">{ &column.title }</th> }) }
                </tr>
            </thead>
            <tbody>
                { for (0..rows).map(row) }
                <tr><th scope="row">{ "End" }</th>{ for columns.iter().map(end) }</tr>
            </tbody>
        </table>
    }
}

fn cell(column: &MethodColumn, row: usize, number: usize) -> Html {
    let location = column.frames.get(row).map(|location| shown(location));
    if column.parting.as_ref().is_some_and(|parting| parting.frame == number) {
        let location = location.unwrap_or_else(|| "no frame".to_owned());
        return html! { <td class="code parts">{ "≠ " }{ location }</td> };
    }
    html! { <td class="code">{ location }</td> }
}
