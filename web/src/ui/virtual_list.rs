//! A scrolling list of rows, of which only a window is in the document.
//!
//! The list says which rows are in sight; its owner fetches them and passes them as children.
//! Browsers cap an element's height (Firefox at about 17.9 million pixels), so a longer list
//! scrolls over a shorter spacer, in proportion.

use std::ops::Range;

use web_sys::HtmlElement;
use yew::prelude::*;

use super::row_heights::RowHeights;
use super::size::use_size;
use crate::browser::dom::set_css;

const TALLEST_SPACER: f64 = 8_000_000.0;

#[derive(Properties, PartialEq)]
pub struct VirtualListProps {
    pub count: u32,
    /// The rows get them as `--row-height`, `--extra-height` and `--caption-height`.
    pub heights: RowHeights,
    /// The index of the first child.
    pub first: u32,
    pub children: Html,
    /// Told which rows there is room for, after each render and each scroll.
    pub on_sight: Callback<Range<u32>>,
    /// A row to scroll into view, whenever it or `content` changes.
    #[prop_or_default]
    pub reveal: Option<u32>,
    /// Tells one list from the next, which starts from the top again.
    #[prop_or_default]
    pub content: AttrValue,
    /// Stays above the rows.
    #[prop_or_default]
    pub header: Html,
    #[prop_or_default]
    pub class: Classes,
    #[prop_or_default]
    pub id: Option<AttrValue>,
    pub role: AttrValue,
    pub label: AttrValue,
    /// The id of the row that has the keyboard's attention, if that row is a child.
    #[prop_or_default]
    pub active: Option<AttrValue>,
    #[prop_or_default]
    pub onkeydown: Callback<KeyboardEvent>,
}

struct Geometry {
    heights: RowHeights,
    row: f64,
    full: f64,
    view: f64,
}

impl Geometry {
    fn spacer(&self) -> f64 {
        self.full.min(TALLEST_SPACER)
    }

    /// Pixels of the whole list for each pixel scrolled.
    fn scale(&self) -> f64 {
        if self.full > TALLEST_SPACER {
            (self.full - self.view) / (TALLEST_SPACER - self.view)
        } else {
            1.0
        }
    }

    fn in_sight(&self, scroll: f64) -> Range<u32> {
        let top = scroll * self.scale();
        self.heights.index_at(top)..self.heights.index_at(top + self.view - 1.0) + 1
    }

    /// Where to scroll if `index` is out of sight: just enough if it is near, else to centre it.
    fn scroll_to_reveal(&self, index: u32, scroll: f64) -> Option<f64> {
        let (top, y) = (scroll * self.scale(), self.heights.top(index));
        // One row more, as the header may yet grow by one.
        let nearest = y.min(top.max(self.heights.top(index + 2) - self.view));
        let distance = (nearest - top).abs();
        let new_top = if distance > 3.0 * self.row { y - self.view / 2.0 } else { nearest };

        // The top row is never cut in half.
        let whole = self.heights.top(self.heights.index_at(new_top.max(0.0) + self.row - 1.0));
        (distance >= 1.0).then(|| whole / self.scale())
    }
}

/// What the list showed at its last render.
struct Revealed {
    content: AttrValue,
    row: Option<u32>,
    height: i32,
    geometry: Geometry,
}

impl Revealed {
    /// Where to scroll to. A change of height leaves a user who has scrolled away where they are.
    fn scroll_after(&self, before: Option<Self>, scroll: f64) -> f64 {
        let before = before.filter(|before| before.content == self.content);
        let scroll = if before.is_some() { scroll } else { 0.0 };
        let is_resized = before.as_ref().is_some_and(|before| before.height != self.height);
        // A list that has grown may no longer need to hide its first rows.
        let from = if is_resized && scroll < 2.0 * self.geometry.row { 0.0 } else { scroll };
        let is_due = |&row: &u32| {
            before.is_none_or(|before| {
                before.row != self.row
                    || is_resized && before.geometry.in_sight(scroll).contains(&row)
            })
        };
        let target =
            self.row.filter(is_due).and_then(|row| self.geometry.scroll_to_reveal(row, from));
        target.unwrap_or(from).min(self.geometry.spacer())
    }
}

#[component]
pub fn VirtualList(props: &VirtualListProps) -> Html {
    let (scroller, header) = (use_node_ref(), use_node_ref());
    let (spacer, block) = (use_node_ref(), use_node_ref());
    use_size(&scroller);
    let revealed = use_mut_ref(|| None::<Revealed>);

    let measure = {
        let (scroller, header) = (scroller.clone(), header.clone());
        let heights = props.heights.clone();
        let (row, full) = (f64::from(heights.row), heights.top(props.count));
        move || {
            let scroller = scroller.cast::<HtmlElement>()?;
            let view = scroller.client_height() - header.cast::<HtmlElement>()?.offset_height();
            Some((
                scroller,
                Geometry { heights: heights.clone(), row, full, view: f64::from(view).max(row) },
            ))
        }
    };
    let place_rows = {
        let (measure, block) = (measure.clone(), block.clone());
        let (first, on_sight) = (props.heights.top(props.first), props.on_sight.clone());
        move || {
            let Some((scroller, geometry)) = measure() else { return };
            let scroll = f64::from(scroller.scroll_top());
            let offset = first - scroll * (geometry.scale() - 1.0);
            set_css(&block, "top", &format!("{}px", offset as i64));
            on_sight.emit(geometry.in_sight(scroll));
        }
    };
    {
        let (place_rows, spacer) = (place_rows.clone(), spacer.clone());
        let (full, RowHeights { row: height, extra, caption, .. }) =
            (props.heights.top(props.count), props.heights.clone());
        let (content, row) = (props.content.clone(), props.reveal);
        use_effect(move || {
            set_css(&spacer, "--row-height", &format!("{height}px"));
            set_css(&spacer, "--extra-height", &format!("{extra}px"));
            set_css(&spacer, "--caption-height", &format!("{caption}px"));
            set_css(&spacer, "height", &format!("{}px", full.min(TALLEST_SPACER) as u64));
            if let Some((scroller, geometry)) = measure() {
                let now = Revealed { content, row, height: scroller.client_height(), geometry };
                let scroll = f64::from(scroller.scroll_top());
                let target = now.scroll_after(revealed.take(), scroll);
                if target != scroll {
                    scroller.set_scroll_top(target as i32);
                }
                revealed.replace(Some(now));
            }
            place_rows();
        });
    }

    let is_grid = props.role == "grid";
    html! {
        <div
            ref={scroller}
            id={props.id.clone()}
            class={classes!("virtual-list", props.class.clone())}
            role={props.role.clone()}
            aria-label={props.label.clone()}
            aria-rowcount={is_grid.then(|| (props.count + 1).to_string())}
            aria-activedescendant={props.active.clone()}
            tabindex="0"
            onkeydown={props.onkeydown.clone()}
            onscroll={move |_| place_rows()}
        >
            <div ref={header} class="virtual-header" role="none">{ props.header.clone() }</div>
            <div ref={spacer} class="virtual-spacer" role="none">
                <div ref={block} class="virtual-rows" role="none">{ props.children.clone() }</div>
            </div>
        </div>
    }
}
