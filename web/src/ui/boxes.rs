//! Keeps form controls on the value that the state has.

use std::rc::Rc;

use web_sys::{HtmlSelectElement, HtmlTextAreaElement};
use yew::prelude::*;

/// Keeps a `<select>` on `value`. Once the user has chosen, it ignores `selected` attributes.
#[hook]
pub fn use_chosen(value: String) -> NodeRef {
    let node = use_node_ref();
    let select = node.clone();
    use_effect(move || {
        select.cast::<HtmlSelectElement>().into_iter().for_each(|it| it.set_value(&value));
    });
    node
}

/// Puts a text that did not come from typing into a text area, with the caret where it first differs,
/// or after an insertion.
///
/// It looks whenever `version` changes. `text` must give the text as it is at that moment, as a key
/// may have been pressed since the render. Returns the text that the area must start with.
#[hook]
pub fn use_text<V: PartialEq + 'static>(
    area: &NodeRef,
    version: V,
    text: fn() -> Rc<str>,
) -> AttrValue {
    let area = area.clone();
    use_effect_with(version, move |_| put_text(&area, &text()));
    AttrValue::clone(&use_memo((), |()| text().into()))
}

pub fn put_text(area: &NodeRef, new: &str) {
    let Some(area) = area.cast::<HtmlTextAreaElement>() else { return };
    let old = area.value();
    if old != new {
        let (old, units) = (Vec::from_iter(old.encode_utf16()), Vec::from_iter(new.encode_utf16()));
        let same = old.iter().zip(&units).take_while(|(a, b)| a == b).count();
        let inserted = units[same..].strip_suffix(&old[same..]).unwrap_or_default();
        let caret = (same + inserted.len()) as u32;
        let top = area.scroll_top();

        area.set_value(new);
        area.set_selection_range(caret, caret).ok();
        area.set_scroll_top(top);
    }
}
