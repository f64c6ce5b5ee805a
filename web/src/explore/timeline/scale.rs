//! Maps addresses and depths to the timeline's pixels.

use unwind_protocol::Address;
use unwind_protocol::explore::{FunctionView, Height};

/// The width of a character of the chart's labels.
pub const CHARACTER: i32 = 7;
pub const LEFT: i32 = 54;
pub const TOP: i32 = 26;
/// The bottom of the CFA's area.
pub const FLOOR: i32 = 106;
/// How far above all others a depth that is set at run time is drawn.
pub const RUN_TIME_BAND: i32 = 16;
/// Where the smallest depth is drawn, high enough for a label beneath it.
const LOWEST: i32 = FLOOR - 18;
/// Lanes grow thinner when there are too many for this height.
const LANES_HEIGHT: i32 = 144;
const LOW_LANES_HEIGHT: i32 = 96;
/// Beyond this ratio of the whole range to one step, a linear scale would hide that step.
const LINEAR_RATIO: i128 = 24;

#[derive(PartialEq, Eq)]
pub struct Scale {
    start: Address,
    size: u64,
    width: i32,
    /// Every number of bytes that is drawn, in order.
    pub levels: Vec<i64>,
    pub has_run_time: bool,
    is_linear: bool,
    lanes: i32,
    lanes_height: i32,
}

impl Scale {
    /// With a function `beside` it, a depth is as high in the charts of both.
    pub fn new(
        view: &FunctionView,
        beside: Option<&FunctionView>,
        width: i32,
        is_low: bool,
    ) -> Self {
        let timelines = [view].into_iter().chain(beside).map(|view| &view.timeline);
        let traces =
            timelines.flat_map(|it| [&it.depth].into_iter().chain(&it.stated).chain(&it.others));
        let heights = traces.flat_map(|trace| &trace.steps).map(|step| step.height);
        let levels: std::collections::BTreeSet<i64> =
            heights.clone().filter_map(Height::bytes).collect();
        let levels: Vec<i64> = levels.into_iter().collect();
        let gaps = || levels.windows(2).map(|pair| i128::from(pair[1]) - i128::from(pair[0]));
        Self {
            start: view.subject.start,
            size: (view.subject.end - view.subject.start).max(1),
            width,
            is_linear: gaps().min().is_none_or(|gap| gaps().sum::<i128>() <= gap * LINEAR_RATIO),
            levels,
            has_run_time: heights.clone().any(|height| height == Height::RunTime),
            lanes: view.timeline.lanes.len() as i32,
            lanes_height: if is_low { LOW_LANES_HEIGHT } else { LANES_HEIGHT },
        }
    }

    pub fn right(&self) -> i32 {
        (self.width - 2).max(LEFT + 1)
    }

    pub fn shows(&self, address: Address) -> bool {
        address - self.start < self.size
    }

    pub fn x(&self, address: Address) -> i32 {
        let distance = address.0.saturating_sub(self.start.0).min(self.size);
        LEFT + (distance as f64 / self.size as f64 * f64::from(self.right() - LEFT)).round() as i32
    }

    pub fn address_at(&self, x: i32) -> Address {
        let fraction = f64::from(x - LEFT) / f64::from(self.right() - LEFT);
        self.start + ((fraction * self.size as f64) as u64).min(self.size - 1)
    }

    pub fn y(&self, height: Height) -> Option<i32> {
        let fixed = height.bytes().map(|bytes| self.y_of_bytes(bytes));
        fixed.or((height == Height::RunTime).then_some(TOP))
    }

    /// Where a large frame would flatten the pushes before it, half the height goes by rank.
    pub fn y_of_bytes(&self, offset: i64) -> i32 {
        let top = if self.has_run_time { TOP + RUN_TIME_BAND } else { TOP };
        let &[low, .., high] = &self.levels[..] else { return (top + LOWEST) / 2 };
        let by_size = (offset as f64 - low as f64) / (high as f64 - low as f64).max(1.0);
        let rank = self.levels.partition_point(|&level| level < offset);
        let by_rank = rank as f64 / (self.levels.len() - 1) as f64;
        let fraction = if self.is_linear { by_size } else { f64::midpoint(by_size, by_rank) };
        LOWEST - (fraction * f64::from(LOWEST - top)) as i32
    }

    pub fn lane_pitch(&self) -> i32 {
        (self.lanes_height / self.lanes.max(1)).clamp(3, 16)
    }

    pub fn lane_top(&self, lane: usize) -> i32 {
        FLOOR + 7 + lane as i32 * self.lane_pitch()
    }

    /// The top of the address labels.
    pub fn axis(&self) -> i32 {
        self.lane_top(self.lanes as usize) + 1
    }

    pub fn height(&self) -> i32 {
        self.axis() + 17
    }

    /// Round addresses, far enough apart for labels of this many characters.
    pub fn ticks(&self, characters: usize) -> impl Iterator<Item = Address> {
        let room = ((self.right() - LEFT) / ((characters as i32 + 5) * CHARACTER)).max(1);
        let stride = self.size.div_ceil(room as u64).checked_next_power_of_two().unwrap_or(1 << 63);
        let (start, size) = (self.start, self.size);
        let distances = (0..=room as u64).filter_map(move |tick| tick.checked_mul(stride));
        distances.take_while(move |&distance| distance < size).map(move |distance| start + distance)
    }
}
