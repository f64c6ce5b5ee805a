//! Where each row of a long list lies, in CSS pixels.

use std::rc::Rc;

/// All rows are equally tall, but for those that have a second line.
#[derive(Clone, PartialEq)]
pub struct RowHeights {
    pub row: u32,
    /// How much taller the tall ones are.
    pub extra: u32,
    /// In order.
    pub tall: Rc<[u32]>,
}

impl RowHeights {
    pub fn even(row: u32) -> Self {
        Self { row, extra: 0, tall: Rc::default() }
    }

    pub fn top(&self, index: u32) -> f64 {
        let tall_above = self.tall.partition_point(|&tall| tall < index);
        f64::from(index) * f64::from(self.row) + tall_above as f64 * f64::from(self.extra)
    }

    /// The row that holds this distance from the top.
    pub fn index_at(&self, y: f64) -> u32 {
        let tall_above = self.tall.partition_point(|&tall| self.top(tall + 1) <= y);
        let even = (y - tall_above as f64 * f64::from(self.extra)) / f64::from(self.row);

        // A place in a tall row's second line would count as the next row.
        self.tall.get(tall_above).map_or(even as u32, |&next_tall| next_tall.min(even as u32))
    }
}

#[test]
fn every_pixel_belongs_to_the_row_that_is_drawn_there() {
    let heights = RowHeights { row: 20, extra: 10, tall: [0, 1, 4].into() };
    assert_eq!(
        [0, 1, 2, 3, 4, 5, 6].map(|row| heights.top(row) as u32),
        [0, 30, 60, 80, 100, 130, 150]
    );
    for y in (0..200).map(f64::from) {
        let row = heights.index_at(y);
        assert!((heights.top(row)..heights.top(row + 1)).contains(&y), "{y}");
    }
}
