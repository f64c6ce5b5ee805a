//! Which rows of a long list to hold, given those in sight.

use std::ops::Range;

use yew::prelude::*;

const CHUNK: u32 = 16;
/// Held beyond those in sight, at each end, until the list is scrolled.
pub const SPARE_ROWS: u32 = 2;

/// The rows to hold so that scrolling shows no gap. They change only every few rows.
pub fn with_margin(in_sight: Range<u32>) -> Range<u32> {
    (in_sight.start / CHUNK).saturating_sub(1) * CHUNK..(in_sight.end / CHUNK + 2) * CHUNK
}

#[derive(Default)]
struct Window {
    held: Range<u32>,
    seen: Range<u32>,
    /// The row that the list is to show.
    centre: Option<u32>,
    /// `held` was chosen for a scroll that the list has yet to report.
    is_awaited: bool,
}

impl Window {
    /// After a leap every row is new, so only those that will be in sight are drawn.
    fn centre_on(&mut self, row: u32, count: u32) {
        let length = (self.seen.len() as u32).max(CHUNK) + 2 * SPARE_ROWS;
        let start = row.saturating_sub(length / 2).min(count.saturating_sub(length));
        (self.held, self.is_awaited) = (start..start + length, true);
    }

    /// Returns whether other rows are to be held.
    fn see(&mut self, in_sight: Range<u32>) -> bool {
        let is_held = self.held.start <= in_sight.start && in_sight.end <= self.held.end;
        // A header that grows or shrinks by a row is no reason to ask again.
        let is_still = in_sight.start == self.seen.start || std::mem::take(&mut self.is_awaited);
        let is_leap = in_sight.start > self.seen.end || in_sight.end < self.seen.start;
        self.seen = in_sight.clone();
        if is_held && is_still {
            return false;
        }

        let wanted = match is_leap && in_sight.start >= CHUNK {
            true => in_sight.start - SPARE_ROWS..in_sight.end + SPARE_ROWS,
            false => with_margin(in_sight),
        };
        std::mem::replace(&mut self.held, wanted) != self.held
    }
}

/// The rows to hold, which are at first `initial`, and a list's `on_sight`.
///
/// `reveal` is the row that the list is to show, with the number of rows. Its surroundings are held
/// at once, so that a leap is drawn in one render.
#[hook]
pub fn use_window(
    initial: Range<u32>,
    reveal: Option<(u32, u32)>,
) -> (Range<u32>, Callback<Range<u32>>) {
    let window = use_mut_ref(|| Window { held: initial, ..Window::default() });
    let held = {
        let window = &mut *window.borrow_mut();
        let is_new =
            |&(row, _): &(u32, u32)| window.centre != Some(row) && !window.held.contains(&row);
        reveal.filter(is_new).into_iter().for_each(|(row, count)| window.centre_on(row, count));
        window.centre = reveal.map(|(row, _)| row);
        window.held.clone()
    };

    let trigger = use_force_update();
    let on_sight = use_callback((), move |in_sight, ()| {
        if window.borrow_mut().see(in_sight) {
            trigger.force_update();
        }
    });
    (held, on_sight)
}

#[test]
fn a_leap_holds_few_rows_and_scrolling_many() {
    let mut window = Window { seen: 0..20, ..Window::default() };
    for (in_sight, held) in [(500..520, 498..522), (503..523, 480..544), (0..20, 0..48)] {
        assert!(window.see(in_sight));
        assert_eq!(window.held, held);
    }

    window.centre_on(900, 1000);
    assert!(!window.see(890..910), "the rows for a leap are held before it is made");
}
