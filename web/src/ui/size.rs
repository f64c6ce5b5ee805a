//! Follows the size of an element.

use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{HtmlElement, ResizeObserver};
use yew::prelude::*;

/// The inner width and height of an element that is there from the component's first render.
#[hook]
pub fn use_size(node: &NodeRef) -> (i32, i32) {
    let size = use_state_eq(|| (0, 0));
    let setter = size.setter();
    use_effect_with(node.clone(), move |node| {
        let watched = node.cast::<HtmlElement>().and_then(|element| {
            let measured = element.clone();
            let on_resize = Closure::<dyn Fn()>::new(move || {
                setter.set((measured.client_width(), measured.client_height()));
            });
            let observer = ResizeObserver::new(on_resize.as_ref().unchecked_ref()).ok()?;
            observer.observe(&element);
            Some((observer, on_resize))
        });
        move || watched.into_iter().for_each(|(observer, _)| observer.disconnect())
    });
    *size
}
