//! The timeline and the stack as SVG files that need no stylesheet.

use unwind_protocol::explore::{DepthStep, FunctionView, Height, Hue, Palette, PointView};
use unwind_protocol::stack::{FrameView, SlotRole, StackLine, StackView};
use unwind_protocol::{Address, Style, brief, printable};

const INK: &str = "#1c2330";
const DIM: &str = "#5c6470";
const WRONG: &str = "#b3261e";
const CFA: &str = "#1f5fc4";
const RETURN_ADDRESS: &str = "#a84a08";
const REGISTERS: [&str; Palette::HUES] =
    ["#0b7268", "#7032d8", "#b0226c", "#4a7010", "#0e6a94", "#8a5a00", "#b3261e"];

/// The width of a character, and the height of a line.
const LETTER: f32 = 7.3;
const LINE: f32 = 20.0;
const MARGIN: f32 = 16.0;

#[derive(Default)]
struct Picture {
    body: String,
}

impl Picture {
    fn text(&mut self, (x, y): (f32, f32), colour: &str, anchor: &str, text: &str) {
        let (x, y, text) = (x as i32, y as i32, escape(text));
        self.body += &format!(
            "<text x=\"{x}\" y=\"{y}\" fill=\"{colour}\" text-anchor=\"{anchor}\">{text}</text>\n"
        );
    }

    /// A pale box, or with `is_solid` a full one.
    fn rectangle(
        &mut self,
        (left, top): (f32, f32),
        (right, bottom): (f32, f32),
        colour: &str,
        is_solid: bool,
    ) {
        let (x, y) = (left as i32, top as i32);
        let (width, height) = ((right as i32 - x).max(1), (bottom as i32 - y).max(1));
        let opacity = if is_solid { "1" } else { ".16" };
        self.body += &format!(
            "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" fill=\"{colour}\" opacity=\"{opacity}\"/>\n"
        );
    }

    fn dashes(&mut self, (left, right): (f32, f32), y: f32, colour: &str) {
        for start in (left as i32..=right as i32).step_by(8).map(|start| start as f32) {
            self.rectangle((start, y), (right.min(start + 5.0), y + 2.0), colour, true);
        }
    }

    /// A label that is left out if it does not fit between `left` and `right`.
    fn label(&mut self, (left, right): (f32, f32), y: f32, colour: &str, text: &str) {
        if width_of(text) + 6.0 <= right - left {
            self.text((left + 3.0, y), colour, "start", text);
        }
    }

    fn finish(self, title: &str, width: f32, height: f32) -> String {
        let (width, height, title) = (width as i32, height as i32, escape(title));
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" role=\"img\" font-family=\"monospace\" font-size=\"12\">\n\
             <title>{title}</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{}</svg>\n",
            self.body
        )
    }
}

fn escape(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn width_of(text: &str) -> f32 {
    text.chars().count() as f32 * LETTER
}

fn colour(style: &Style, palette: &Palette) -> &'static str {
    let hue = match style {
        Style::Cfa => Hue::Cfa,
        Style::ReturnAddress => Hue::ReturnAddress,
        Style::Register(register) => palette.hue(*register),
        _ => return DIM,
    };
    match hue {
        Hue::Cfa => CFA,
        Hue::ReturnAddress => RETURN_ADDRESS,
        Hue::Numbered(number) => REGISTERS[number],
    }
}

pub(super) fn timeline(function: &FunctionView, point: &PointView, palette: &Palette) -> String {
    const PLOT: f32 = 760.0;
    const CHART_TOP: f32 = 4.0 * LINE;
    const CHART_BOTTOM: f32 = CHART_TOP + 110.0;
    let (subject, timeline, pc) = (function.subject, &function.timeline, point.pc);
    let left = MARGIN
        + timeline.lanes.iter().map(|lane| width_of(&lane.title)).fold(7.0 * LETTER, f32::max);
    let x = |address: Address| {
        left + 8.0
            + PLOT * (address - subject.start) as f32 / (subject.end - subject.start).max(1) as f32
    };
    let overlays = timeline.stated.iter().chain(&timeline.others);
    let steps = || overlays.clone().chain([&timeline.depth]).flat_map(|trace| &trace.steps);
    let heights = || steps().filter_map(|step| Some(step.height.bytes()? as f32));
    let (low, high) = (heights().fold(0.0, f32::min), heights().fold(1.0, f32::max));
    let has_run_time = steps().any(|step| step.height == Height::RunTime);
    let highest = if has_run_time { CHART_TOP + LINE } else { CHART_TOP };
    let y = |step: &DepthStep| {
        let share = step.height.bytes().map_or(0.0, |bytes| (bytes as f32 - low) / (high - low));
        let fixed = CHART_BOTTOM - 4.0 - share * (CHART_BOTTOM - highest - 4.0);
        if step.height == Height::RunTime { CHART_TOP } else { fixed }
    };

    let mut picture = Picture::default();
    picture.text((MARGIN, LINE), INK, "start", &brief(&function.name));
    picture.text((MARGIN, 2.0 * LINE), DIM, "start", &timeline.depth.title);
    if heights().next().is_some() {
        picture.text((left, highest + 4.0), DIM, "end", &(high as i64).to_string());
    }
    if has_run_time {
        picture.text((left, CHART_TOP + 4.0), DIM, "end", "varies");
    }

    let mut previous = None;
    for step in &timeline.depth.steps {
        let ink = step.base.map_or(DIM, |register| colour(&Style::Register(register), palette));
        let (from, to, top) = (x(step.start), x(step.end), y(step));
        picture.rectangle((from, top), (to, CHART_BOTTOM), ink, false);
        match step.height {
            Height::Depth(_) => picture.rectangle((from, top), (to, top + 2.0), ink, true),
            _ => picture.dashes((from, to), top, ink),
        }
        let before: f32 = previous.replace(top).unwrap_or(top);
        picture.rectangle((from, top.min(before)), (from + 2.0, top.max(before) + 2.0), ink, true);
        picture.label((from, to), top - 4.0, ink, &step.label);
    }

    let mut legend = MARGIN + width_of(&timeline.depth.title);
    let inks = timeline.stated.iter().map(|_| WRONG).chain([INK].into_iter().chain(REGISTERS));
    for (trace, ink) in overlays.clone().zip(inks) {
        for step in trace.steps.iter().filter(|step| step.height != Height::Unknown) {
            picture.dashes((x(step.start), x(step.end)), y(step) + 2.0, ink);
        }
        picture.dashes((legend + 16.0, legend + 36.0), 2.0 * LINE - 5.0, ink);
        picture.text((legend + 40.0, 2.0 * LINE), ink, "start", &trace.title);
        legend += 40.0 + width_of(&trace.title);
    }

    let mut top = CHART_BOTTOM + 8.0;
    for lane in &timeline.lanes {
        let ink = colour(&lane.style, palette);
        picture.text((left, top + 12.0), ink, "end", &lane.title);
        for span in &lane.spans {
            let right = if lane.is_caption() { x(span.start) + 2.0 } else { x(span.end) };
            picture.rectangle((x(span.start), top), (right, top + LINE - 4.0), ink, false);
            picture.label((x(span.start), x(span.end)), top + 12.0, ink, &span.label);
        }
        top += LINE;
    }
    let shown = |address: Address| format!("{:#x}", address - function.base);
    picture.text((x(subject.start), top + 12.0), DIM, "start", &shown(subject.start));
    picture.text((x(subject.end), top + 12.0), DIM, "end", &shown(subject.end));
    if subject.contains(pc) {
        let rule = Some(point.cfa.clone()).filter(|rule| !rule.is_empty());
        let label = Vec::from_iter([shown(pc)].into_iter().chain(rule).chain(point.height.words()));
        let anchor = if x(pc) > left + PLOT / 2.0 { "end" } else { "start" };
        picture.rectangle((x(pc), 3.0 * LINE + 4.0), (x(pc) + 1.0, top), INK, true);
        picture.text((x(pc), 3.0 * LINE), INK, anchor, &label.join(" · "));
    }
    picture.finish(
        &format!("CFA timeline of {}", function.name),
        left + PLOT + 8.0 + MARGIN,
        top + LINE + 4.0,
    )
}

pub(super) fn stack(view: &StackView, palette: &Palette) -> String {
    let digits = 2 * usize::from(view.word_size);
    let number_width = (digits + 2) as f32 * LETTER;
    let address_x = MARGIN + 10.0 * LETTER;
    let (value_x, label_x) =
        (address_x + number_width + 16.0, address_x + 2.0 * number_width + 36.0);
    let mut picture = Picture::default();
    let mut width = MARGIN + width_of(&view.source.caption);
    let mut y = LINE;
    picture.text((MARGIN, y), INK, "start", &view.source.caption);
    y += LINE / 2.0;
    for line in &view.lines {
        y += LINE;
        let word = match line {
            StackLine::Word(word) => word,
            StackLine::Gap { label, .. } => {
                picture.text((value_x, y), DIM, "start", label);
                continue;
            }
        };
        let ink = match word.role {
            Some(SlotRole::ReturnAddress) => RETURN_ADDRESS,
            Some(SlotRole::Saved(register)) => colour(&Style::Register(register), palette),
            _ => DIM,
        };
        let value =
            word.value.map_or_else(|| "unknown".to_owned(), |value| format!("0x{value:0digits$x}"));
        picture.text((address_x - 8.0, y), CFA, "end", &word.pointers.to_string());
        picture.text((address_x, y), DIM, "start", &format!("0x{:0digits$x}", word.address));
        picture.rectangle(
            (value_x - 5.0, y - 13.0),
            (value_x + number_width + 5.0, y + 5.0),
            ink,
            false,
        );
        picture.text((value_x, y), ink, "start", &value);
        picture.text((label_x, y), ink, "start", &word.label);
        width = width.max(label_x + width_of(&word.label));
    }
    y += LINE / 2.0;
    let line_of = |frame: &FrameView| {
        let line = format!("#{} {:#x} {}", frame.number, frame.pc, brief(&frame.location));
        if frame.number == view.selected { line + " ← selected" } else { line }
    };
    let more = (view.frame_count > view.frames.len())
        .then(|| format!("and {} more frames", view.frame_count - view.frames.len()));
    for line in view.frames.iter().map(line_of).chain(more).chain([view.stop.message.to_string()]) {
        y += LINE;
        picture.text((MARGIN, y), INK, "start", &line);
        width = width.max(MARGIN + width_of(&line));
    }
    picture.finish("A stack and its frames", width + MARGIN, y + MARGIN)
}
