//! Where each row of a long list lies, in CSS pixels.

use std::rc::Rc;

/// All rows are equally tall, but for those that have a second line, or a caption above them.
#[derive(Clone, Default, PartialEq)]
pub struct RowHeights {
    pub row: u32,
    /// How much taller the tall ones are.
    pub extra: u32,
    /// In order.
    pub tall: Rc<[u32]>,
    pub caption: u32,
    /// In order.
    pub captioned: Rc<[u32]>,
}

impl RowHeights {
    pub fn even(row: u32) -> Self {
        Self { row, ..Self::default() }
    }

    pub fn top(&self, index: u32) -> f64 {
        let above = |rows: &[u32]| rows.partition_point(|&row| row < index) as f64;
        f64::from(index) * f64::from(self.row)
            + above(&self.tall) * f64::from(self.extra)
            + above(&self.captioned) * f64::from(self.caption)
    }

    /// The row that holds this distance from the top.
    pub fn index_at(&self, y: f64) -> u32 {
        let (mut low, mut high) = (0, (y / f64::from(self.row)) as u32);
        while low < high {
            let middle = high - (high - low) / 2;
            (low, high) = if self.top(middle) <= y { (middle, high) } else { (low, middle - 1) };
        }
        low
    }
}

#[test]
fn every_pixel_belongs_to_the_row_that_is_drawn_there() {
    let heights = RowHeights {
        row: 20,
        extra: 10,
        tall: [0, 1, 4].into(),
        caption: 5,
        captioned: [4, 5].into(),
    };
    assert_eq!(
        [0, 1, 2, 3, 4, 5, 6].map(|row| heights.top(row) as u32),
        [0, 30, 60, 80, 100, 135, 160]
    );
    for y in (0..200).map(f64::from) {
        let row = heights.index_at(y);
        assert!((heights.top(row)..heights.top(row + 1)).contains(&y), "{y}");
    }
}
