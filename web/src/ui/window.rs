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

/// After a leap every row is new, so only those in sight are drawn.
fn rows_to_hold(before: &Range<u32>, in_sight: &Range<u32>) -> Range<u32> {
    let is_leap = in_sight.start > before.end || in_sight.end < before.start;
    match is_leap && in_sight.start >= CHUNK {
        true => in_sight.start - SPARE_ROWS..in_sight.end + SPARE_ROWS,
        false => with_margin(in_sight.clone()),
    }
}

/// The rows to hold, which are at first `initial`, and a list's `on_sight`.
#[hook]
pub fn use_window(initial: Range<u32>) -> (Range<u32>, Callback<Range<u32>>) {
    let held = use_state_eq(|| initial);
    let seen = use_mut_ref(|| 0..0);
    let setter = held.setter();
    let on_sight = use_callback((), move |in_sight: Range<u32>, ()| {
        let before = seen.borrow().clone();
        // A header that grows or shrinks by a row is no reason to ask again.
        if before.is_empty() || in_sight.start != before.start || in_sight.end > before.end + 1 {
            setter.set(rows_to_hold(&before, &in_sight));
            seen.replace(in_sight);
        }
    });
    ((*held).clone(), on_sight)
}

#[test]
fn a_leap_holds_few_rows_and_scrolling_many() {
    assert_eq!(rows_to_hold(&(0..20), &(500..520)), 498..522);
    assert_eq!(rows_to_hold(&(500..520), &(503..523)), 480..544);
    assert_eq!(rows_to_hold(&(500..520), &(0..20)), 0..48);
}
