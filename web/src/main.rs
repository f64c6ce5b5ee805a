//! The Unwind Explorer page.
//!
//! `state` holds what the user is looking at, `worker` asks the engine about it, and the
//! components draw the answers. The page parses nothing itself.

mod check;
mod designer;
mod explore;
mod lessons;
mod location;
mod playground;
mod share;
mod shell;
mod stack;
mod state;
mod ui;
mod worker;

fn main() {
    yew::Renderer::<shell::Root>::new().render();
}
