//! Real stacks through `unwindx unwind`, against gdb and against what really ran.

mod cores;
mod frames;
mod live;
mod options;
mod pasted;
mod scenarios;
mod steps;
mod variables;
