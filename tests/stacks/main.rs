//! Real stacks through `unwindx unwind`, against gdb and against what really ran.

mod cores;
mod dumps;
mod exceptions;
mod foreign;
mod frames;
mod lines;
mod lists;
mod live;
mod made;
mod minidumps;
mod options;
mod pasted;
mod scenarios;
mod steps;
mod untabled;
mod variables;
