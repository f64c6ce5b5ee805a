//! One record's fields, as a strip of bytes or in full.

use unwind_protocol::Address;
use unwind_protocol::explore::{FieldPage, FieldView, ListFields, Part};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::chip::{Chip, hex};
use super::props::BytesPanelProps;
use crate::explore::pointer::Pointer;
use crate::ui::{Ink, use_ink};
use crate::worker::use_query;

#[derive(Properties, PartialEq)]
pub struct RecordProps {
    pub panel: BytesPanelProps,
    pub part: Part,
    pub title: String,
    pub in_full: bool,
}

#[component]
pub fn Record(props: &RecordProps) -> Html {
    let (ink, panel) = (use_ink(), &props.panel);
    // A page that the user has turned to holds until the PC moves to another row.
    let turned = use_state_eq(|| None);
    let first = turned.filter(|&(row, _)| row == panel.row).map(|(_, first)| first);
    let (subject, part) = (panel.view.subject, props.part);
    let around = if part == Part::Entry { panel.row } else { subject.start };
    // A record that fits on one page is the same around any row.
    let whole = use_mut_ref(|| None::<ListFields>);
    let kept = whole.take().filter(|query| (query.subject, query.part) == (subject, part));
    let query = kept.unwrap_or(ListFields { subject, part, first, around });
    let answer = use_query(Some(query.clone()));
    let is_whole = answer.value.as_ref().is_some_and(|page| page.fields.len() as u32 == page.total);
    whole.replace((answer.fresh && is_whole).then_some(query));
    let node = use_node_ref();
    let shown = (answer.value.clone(), props.in_full);
    let record = node.clone();
    use_effect_with((shown, panel.row), move |_| {
        if part == Part::Entry {
            reveal(&record, ".in-row");
        }
    });
    use_effect_with((node.clone(), panel.pointer), |(record, _)| reveal(record, ".lit"));
    let Some(page) = answer.value else { return Html::default() };

    let turn = |label: &'static str, first: u32| {
        let (turned, row) = (turned.setter(), panel.row);
        let onclick = move |_| turned.set(Some((row, first)));
        html! { <button type="button" class="link" {onclick}>{ label }</button> }
    };
    let end = page.first + page.fields.len() as u32;
    html! {
        <div ref={node} class={classes!("record", props.in_full.then_some("in-full"))}>
            <h4>{ props.title.clone() }</h4>
            <div>
                if page.first > 0 {
                    { turn("earlier fields", page.first.saturating_sub(FieldPage::SIZE)) }
                }
                if props.in_full {
                    { field_table(&page.fields, &ink, Some(panel)) }
                } else {
                    <div
                        class="strip"
                        role="toolbar"
                        aria-label={format!("Bytes of the {}", props.title)}
                        onkeydown={move_focus}
                    >
                        { for page.fields.iter().zip(0..).map(|(each, at)| chip(panel, each, at)) }
                    </div>
                }
                if end < page.total {
                    { turn("later fields", end) }
                }
            </div>
        </div>
    }
}

/// Scrolls the panel, and nothing around it, to the record's first match for a selector.
fn reveal(record: &NodeRef, selector: &str) {
    let find = || {
        let record = record.cast::<Element>()?;
        Some((record.parent_element()?, record.query_selector(selector).ok()??))
    };
    // What is under the pointer must not move away from it.
    let Some((panel, field)) = find().filter(|(panel, _)| panel.matches(":hover") == Ok(false))
    else {
        return;
    };
    let (outer, inner) = (panel.get_bounding_client_rect(), field.get_bounding_client_rect());
    if inner.top() < outer.top() || inner.bottom() > outer.bottom() {
        panel.set_scroll_top(panel.scroll_top() + (inner.top() - outer.top()) as i32 - 4);
    }
}

fn classes_of(panel: &BytesPanelProps, field: &FieldView) -> Classes {
    classes!(
        field.row.map(|_| "sets-row"),
        (field.row == Some(panel.row)).then_some("in-row"),
        panel.pointer.lights(Some(field.place), field.row).then_some("lit"),
    )
}

fn point_at<E: 'static>(panel: &BytesPanelProps, field: &FieldView) -> Callback<E> {
    let pointer = Pointer { field: Some(field.place), row: field.row };
    panel.on_point.reform(move |_| pointer)
}

fn point_away<E: 'static>(panel: &BytesPanelProps) -> Callback<E> {
    panel.on_point.reform(|_| Pointer::default())
}

fn row_of(panel: &BytesPanelProps, field: &FieldView) -> Option<Address> {
    field.row.filter(|&row| panel.view.subject.contains(row))
}

fn go_to_row(panel: &BytesPanelProps, field: &FieldView) -> Option<Callback<MouseEvent>> {
    row_of(panel, field).map(|row| panel.on_go.reform(move |_| row))
}

fn chip(panel: &BytesPanelProps, field: &FieldView, index: usize) -> Html {
    html! {
        <Chip
            field={field.clone()}
            class={classes_of(panel, field)}
            is_first={index == 0}
            row={row_of(panel, field)}
            on_point={panel.on_point.clone()}
            on_go={panel.on_go.clone()}
        />
    }
}

/// The strip is one tab stop, and the arrow keys move within it.
fn move_focus(event: KeyboardEvent) {
    let focused: Element = event.target_unchecked_into();
    let next = match event.key().as_str() {
        "ArrowRight" => focused.next_element_sibling(),
        "ArrowLeft" => focused.previous_element_sibling(),
        _ => None,
    };
    if let Some(next) = next {
        event.prevent_default();
        next.unchecked_into::<HtmlElement>().focus().ok();
    }
}

/// Each field with its place, bytes, name and meaning. With a panel, it lights up the table.
pub fn field_table(fields: &[FieldView], ink: &Ink, panel: Option<&BytesPanelProps>) -> Html {
    let row = |field: &FieldView| {
        html! {
            <tr
                class={panel.map(|panel| classes_of(panel, field))}
                data-testid="field"
                onmouseenter={panel.map(|panel| point_at(panel, field))}
                onfocusin={panel.map(|panel| point_at(panel, field))}
                onmouseleave={panel.map(point_away)}
                onfocusout={panel.map(point_away)}
                onclick={panel.and_then(|panel| go_to_row(panel, field))}
            >
                <td class="dim" title={field.location.clone()}>
                    { format!("+{:#x}", field.place.offset) }
                </td>
                <td>{ hex(&field.bytes) }</td>
                <th scope="row">
                    <span class="term" tabindex="0" data-term={field.name.clone()}>
                        { field.name.clone() }
                    </span>
                </th>
                <td>{ ink.draw(&field.meaning) }</td>
            </tr>
        }
    };
    html! { <table class="fields"><tbody>{ for fields.iter().map(row) }</tbody></table> }
}
