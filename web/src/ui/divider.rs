//! The edge between two columns, which the user can move. The browser remembers where.
//!
//! It sets a property on its parent, and the stylesheet keeps that within bounds.

use wasm_bindgen::JsCast;
use web_sys::HtmlElement;
use yew::prelude::*;

use crate::browser::storage::Store;

const KEY_STEP: i32 = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    /// It comes after its column.
    Left,
    /// It comes before its column.
    Right,
}

#[derive(Properties, PartialEq)]
pub struct DividerProps {
    pub side: Side,
    /// What the column holds, in one word. Columns of the same name have the same width.
    pub name: &'static str,
}

struct Column {
    side: Side,
    key: String,
    divider: HtmlElement,
    row: HtmlElement,
    element: HtmlElement,
}

impl Column {
    fn find(node: &NodeRef, side: Side, name: &str) -> Option<Self> {
        let divider: HtmlElement = node.cast()?;
        let element = match side {
            Side::Left => divider.previous_element_sibling()?,
            Side::Right => divider.next_element_sibling()?,
        };
        let (key, row) = (format!("unwind-explorer.v1.width.{name}"), divider.parent_element()?);
        Some(Self {
            side,
            key,
            divider,
            row: row.unchecked_into(),
            element: element.unchecked_into(),
        })
    }

    /// With no width, the stylesheet chooses.
    fn show(&self, width: Option<i32>) {
        let property = if self.side == Side::Left { "--chosen-left" } else { "--chosen-right" };
        let value = width.map(|width| format!("{width}px")).unwrap_or_default();
        self.row.style().set_property(property, &value).ok();
    }

    fn announce(&self) {
        let percent = 100 * self.element.offset_width() / self.row.offset_width().max(1);
        self.divider.set_attribute("aria-valuenow", &percent.to_string()).ok();
    }

    fn move_edge_to(&self, x: i32) {
        let row = self.row.get_bounding_client_rect();
        let edge = if self.side == Side::Left { row.left() } else { row.right() };
        self.show(Some((x - edge as i32).abs()));
        Store::Local.set(&self.key, &self.element.offset_width().to_string());
        self.announce();
    }

    fn move_edge_by(&self, distance: i32) {
        let column = self.element.get_bounding_client_rect();
        let edge = if self.side == Side::Left { column.right() } else { column.left() };
        self.move_edge_to(edge.round() as i32 + distance);
    }

    fn reset(&self) {
        self.show(None);
        Store::Local.remove(&self.key);
        self.announce();
    }
}

#[component]
pub fn Divider(&DividerProps { side, name }: &DividerProps) -> Html {
    let node = use_node_ref();
    use_effect_with((node.clone(), name), move |(node, name)| {
        if let Some(column) = Column::find(node, side, name) {
            column.show(Store::Local.get(&column.key).and_then(|width| width.parse().ok()));
            column.announce();
        }
    });

    let column = {
        let node = node.clone();
        Callback::from(move |()| Column::find(&node, side, name))
    };
    let with = |act: fn(Column, &Event)| {
        let column = column.clone();
        Callback::from(move |event: Event| {
            column.emit(()).into_iter().for_each(|it| act(it, &event))
        })
    };
    let on_pointer = with(follow_pointer).reform(PointerEvent::into);
    html! {
        <div
            ref={node}
            class={classes!("divider", if side == Side::Left { "left" } else { "right" })}
            role="separator"
            tabindex="0"
            aria-orientation="vertical"
            aria-label={format!("Width of the {name} column")}
            title="Drag to resize; double-click to reset"
            onpointerdown={on_pointer.clone()}
            onpointermove={on_pointer}
            ondblclick={with(|column, _| column.reset()).reform(MouseEvent::into)}
            onkeydown={with(follow_key).reform(KeyboardEvent::into)}
        />
    }
}

fn follow_pointer(column: Column, event: &Event) {
    let event: &PointerEvent = event.unchecked_ref();
    if event.type_() == "pointerdown" && event.button() == 0 {
        event.prevent_default();
        column.divider.set_pointer_capture(event.pointer_id()).ok();
    } else if column.divider.has_pointer_capture(event.pointer_id()) {
        let row = column.row.get_bounding_client_rect();
        column.move_edge_to(event.client_x().min(row.right() as i32).max(row.left() as i32));
    }
}

fn follow_key(column: Column, event: &Event) {
    match event.unchecked_ref::<KeyboardEvent>().key().as_str() {
        "ArrowLeft" => column.move_edge_by(-KEY_STEP),
        "ArrowRight" => column.move_edge_by(KEY_STEP),
        "Enter" => column.reset(),
        _ => return,
    }
    event.prevent_default();
}
