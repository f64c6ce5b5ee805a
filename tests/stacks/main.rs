//! Real stacks through `unwindx unwind`, against gdb and against what really ran.

mod cores;
mod foreign;
mod frames;
mod live;
mod made;
mod options;
mod pasted;
mod scenarios;
mod steps;
mod untabled;
mod variables;
