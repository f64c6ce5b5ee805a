//! `unwindx open`: serves the page on loopback, with one file loaded.
//!
//! Every user of a machine can reach its loopback ports, so all is served under a random path.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use unwind_serve::{Routes, Server};

use crate::input::Search;
use crate::output::Output;
use crate::source;

/// The name under which the page asks for the file.
const OPENED_FILE: &str = "opened-file";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The file to show
    file: PathBuf,
    /// Where to start: 0x401130, main or main+0x12
    #[arg(value_name = "WHERE")]
    place: Option<String>,
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    /// The folder of the built site [default: $UNWINDX_SITE, or `site` beside this program]
    #[arg(long, env = "UNWINDX_SITE", hide_env = true, value_name = "FOLDER")]
    site: Option<PathBuf>,
    #[command(flatten)]
    search: Search,
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    let name = args.file.display();
    let metadata = fs::metadata(&args.file).with_context(|| format!("cannot read {name}"))?;
    ensure!(metadata.is_file(), "{name} is not a regular file");

    let site = args.site.clone().map_or_else(find_site, Ok)?;
    ensure!(is_site(&site), "{} holds no built site", site.display());
    let found = try_first(&args, out)?;
    let prefix = format!("/{:016x}/", RandomState::new().hash_one(()));
    let mut routes = Routes::default();
    routes.add_site(&prefix, &site).with_context(|| format!("cannot read {}", site.display()))?;
    routes.add_data(format!("{prefix}{OPENED_FILE}"), args.file.clone());
    for (path, number) in found.iter().zip(1..) {
        routes.add_data(format!("{prefix}{OPENED_FILE}-{number}"), path.clone());
    }

    let port = args.port.unwrap_or(0);
    let server = Server::bind(port).with_context(|| format!("cannot listen on port {port}"))?;
    let url = format!("{}{prefix}?{}", server.origin(), query(&args, &found));
    if out.json {
        writeln!(out, "{}", serde_json::json!({ "url": url }))?;
    } else {
        writeln!(out, "{url}")?;
    }
    out.flush()?;
    if io::stdout().is_terminal() {
        eprintln!("Serving until you press Ctrl-C.");
        start_browser(&url);
    }
    server.run(&routes);
    Ok(ExitCode::SUCCESS)
}

/// Asks what the page will ask, so that a slip is reported where it was typed.
///
/// Returns the files that the folders add.
fn try_first(args: &Args, out: &mut Output) -> Result<Vec<PathBuf>> {
    let mut files = args.search.files()?;
    let id = source::add(&mut files, &args.file)?;
    let catalog = files.identify(&[id]);
    if let ([], [(_, problem), ..]) = (&catalog.files[..], &catalog.problems[..]) {
        bail!(problem.clone());
    }
    if let ([only], Some(text)) = (&catalog.programs[..], &args.place)
        && let Err(error) = files.binary(only.id)?.index().find(text)
    {
        out.warn(&error.in_file(&files.name(id)?).to_string());
    }
    let stack = catalog.files.first().and_then(|file| file.scenario.as_ref());
    let found = args.search.gather(&files, &[id], stack.map(|scenario| &scenario.source));
    found.into_iter().map(|id| Ok(files.name(id)?.into())).collect()
}

/// The sources also have an `index.html`, but no service worker beside it.
fn is_site(folder: &Path) -> bool {
    ["index.html", "service-worker.js"].iter().all(|name| folder.join(name).is_file())
}

/// Looks where the release archive has the site, and where `cargo xtask build` leaves it.
fn find_site() -> Result<PathBuf> {
    let program = env::current_exe()?.canonicalize()?;
    let places = ["site", "../../dist"].map(|place| program.with_file_name(place));
    places.into_iter().find(|place| is_site(place)).context(
        "the page is not installed: unpack the release archive and give its site folder to --site \
         or UNWINDX_SITE, or run `cargo xtask build` in a checkout and give its dist folder",
    )
}

fn query(args: &Args, found: &[PathBuf]) -> String {
    let name =
        |path: &Path| percent_encoded(&path.file_name().unwrap_or_default().to_string_lossy());
    let others = String::from_iter(found.iter().map(|path| format!("&with={}", name(path))));
    let place = args.place.as_deref().map(|place| format!("&at={}", percent_encoded(place)));
    format!("open={}{others}{}", name(&args.file), place.unwrap_or_default())
}

fn percent_encoded(text: &str) -> String {
    let encode = |byte: u8| match byte {
        b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'-' | b'.' | b'_' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(encode).collect()
}

/// The URL is on screen already, so a failure here needs no message.
fn start_browser(url: &str) {
    let mut opener = Command::new(if cfg!(target_os = "macos") { "open" } else { "xdg-open" });
    opener.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    std::thread::spawn(move || opener.status());
}
