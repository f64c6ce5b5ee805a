//! The `key=value` pairs after the `#`, and what becomes of them in the mail.

use std::fmt::Write;

use percent_encoding::percent_decode_str;
use unwind_protocol::share::Route;
use unwind_protocol::{Address, Format};

use crate::limits::{LinkError, MAX_TEXT, REACH, VERSION};

/// Link scanners and redirectors each encode a link once more.
const MAX_ENCODINGS: usize = 3;

/// A version, a route, and its data as it is packed.
pub(crate) type Parts = (u32, Route, Option<String>);

pub(crate) fn write(version: u32, route: &Route, packed: Option<&str>) -> String {
    let pairs = [
        ("pc", route.pc.map(|pc| pc.to_string())),
        ("format", route.format.map(|format| format.key().to_owned())),
        ("entry", route.entry.map(|entry| entry.to_string())),
        ("view", route.view.clone()),
        ("lesson", route.lesson.clone()),
        ("compare", route.compare.then(|| "1".to_owned())),
        ("embed", route.embed.then(|| "1".to_owned())),
        ("d", packed.map(str::to_owned)),
    ];
    let mut fragment = format!("v={version}");
    for (key, value) in pairs.into_iter().filter_map(|(key, value)| Some((key, value?))) {
        // Writing to a string cannot fail.
        let _ = write!(fragment, "&{key}={value}");
    }
    fragment
}

/// Whether `text` holds a link, sound or not.
pub fn is_link(text: &str) -> bool {
    fragments(&unwrap(&text[..text.floor_char_boundary(REACH)])).next().is_some()
}

/// Each link in `text`: a mail may have a shortened one too.
pub(crate) fn read_all(text: &str) -> Result<Vec<Result<Parts, LinkError>>, LinkError> {
    const MAX_LINKS: usize = 4;
    if text.len() > MAX_TEXT {
        return Err(LinkError::TooLarge);
    }
    Ok(fragments(&unwrap(text)).take(MAX_LINKS).map(read).collect())
}

fn read(fragment: &str) -> Result<Parts, LinkError> {
    let mut route = Route::default();
    let mut packed = None;
    let mut pairs = fragment.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    let version = leading(pairs.next().unwrap_or_default().1, |c| c.is_ascii_digit());
    let Some(number) = version.parse().ok().filter(|number| (1..=VERSION).contains(number)) else {
        let is_zero = version.bytes().all(|digit| digit == b'0');
        return Err(if is_zero {
            corrupt("v", version)
        } else {
            LinkError::Newer(version.chars().take(10).collect())
        });
    };
    for (key, value) in pairs {
        let word = leading(value, |c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
        match key {
            // After the data come only what users add by hand, and other people's words.
            "embed" => route.embed = word.starts_with('1'),
            _ if packed.is_some() => {}
            "d" => packed = Some(word.to_owned()),
            "pc" => route.pc = Some(address(word).ok_or_else(|| corrupt(key, word))?),
            "format" => {
                route.format = Some(Format::from_key(word).ok_or_else(|| corrupt(key, word))?)
            }
            "entry" => route.entry = Some(word.parse().map_err(|_| corrupt(key, word))?),
            "view" => route.view = Some(word.to_owned()),
            "lesson" => {
                let slug = leading(value, |c| c.is_ascii_alphanumeric() || matches!(c, '-' | '.'));
                route.lesson = Some(slug.trim_end_matches('.').to_owned());
            }
            "compare" => route.compare = word == "1",
            _ => {}
        }
    }
    if packed.is_none() && route.pc.is_some() && route.lesson.is_none() {
        return Err(LinkError::NoData);
    }
    Ok((number, route, packed))
}

fn corrupt(key: &str, value: &str) -> LinkError {
    LinkError::Corrupt(format!(
        "\"{}\" is no value for {key}; it may be cut short",
        &value[..value.len().min(40)]
    ))
}

fn address(word: &str) -> Option<Address> {
    u64::from_str_radix(word.strip_prefix("0x").or_else(|| word.strip_prefix("0X"))?, 16)
        .ok()
        .map(Address)
}

fn leading(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    text.split(|c| !belongs(c)).next().unwrap_or_default()
}

/// Each from `v=` on. One link scanner writes `*` for `#`.
fn fragments(text: &str) -> impl Iterator<Item = &str> {
    let is_fragment = |part: &&str| {
        part.strip_prefix("v=")
            .is_some_and(|version| version.starts_with(|c: char| c.is_ascii_digit()))
    };
    text.split(['#', '*']).filter(is_fragment)
}

/// Undoes wrapping, quoting, and the encodings of mail, HTML, Markdown and URLs.
fn unwrap(text: &str) -> String {
    let unfolded = text.replace("=\r\n", "").replace("=\n", "");
    let mut text =
        if unfolded.contains("v=3D") { unfolded.replace("=3D", "=") } else { text.to_owned() };
    text = text.replace("\\u0026", "&").lines().map(unquoted).collect();
    for _ in 0..MAX_ENCODINGS {
        text = percent_decode_str(&join_lines(&text)).decode_utf8_lossy().into_owned();
    }
    let text = join_lines(&text).replace("&amp;", "&").replace("&#38;", "&");
    // `embed=1` reads the same wherever it is put.
    match text.split_once("#embed=1&") {
        Some((base, rest)) => format!("{base}#{rest}&embed=1"),
        None => text,
    }
}

/// No character that is dropped here can be part of a fragment.
fn join_lines(text: &str) -> String {
    let is_noise = |c: char| {
        c.is_whitespace() || matches!(c, '>' | '|' | '\\' | '\u{ad}' | '\u{200b}' | '\u{feff}')
    };
    text.replace("&gt;", "").replace("<br>", "").replace(is_noise, "")
}

/// A line without the marks of a quotation or a code comment, such as `JD> ` and `// `.
fn unquoted(mut line: &str) -> &str {
    while let Some((mark, rest)) = line.trim_start().split_once(' ') {
        let is_quote = mark.len() <= 6 && mark.ends_with('>');
        if !is_quote && !matches!(mark, "#" | "//" | "///" | "//!" | "*" | ";" | "--") {
            break;
        }
        line = rest;
    }
    line
}
