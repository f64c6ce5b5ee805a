//! Frames to start from.

use unwind_protocol::TargetName;
use unwind_protocol::playground::Design;

/// Each with its title. The first for a target is the one that choosing the target gives.
const PRESETS: [(&str, &str); 6] = [
    ("Static link (a teaching compiler)", include_str!("presets/arm-static-link.frame")),
    ("GCC's ARM frame", include_str!("presets/arm-gcc.frame")),
    ("Frame record at the bottom", include_str!("presets/aarch64.frame")),
    ("With a frame pointer", include_str!("presets/x86_64.frame")),
    ("Without a frame pointer", include_str!("presets/x86_64-bare.frame")),
    ("Frame pointer at the CFA", include_str!("presets/riscv64.frame")),
];

pub fn of(target: TargetName) -> impl Iterator<Item = (&'static str, Design)> {
    let designs =
        PRESETS.into_iter().filter_map(|(title, text)| Some((title, Design::parse(text)?)));
    designs.filter(move |(_, design)| design.target == target)
}

pub fn first(target: TargetName) -> Design {
    of(target).next().map_or(Design { target, slots: Vec::new() }, |(_, design)| design)
}
