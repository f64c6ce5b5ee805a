//! The Unwind Explorer page.
//!
//! `state` holds what the user is looking at, and is plain Rust. `app` joins it to the browser and
//! the workers. The other folders are components, which draw the state and send it intents. The
//! page parses nothing itself.

mod app;
mod browser;
mod check;
mod designer;
mod explore;
mod keys;
mod lessons;
mod playground;
mod share;
mod shell;
mod stack;
mod state;
mod ui;
mod worker;

fn main() {
    yew::platform::spawn_local(async {
        app::launch().await;
        yew::Renderer::<shell::Root>::new().render();
    });
}
