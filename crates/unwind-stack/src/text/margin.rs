//! What mail and logs put before each line. The text has its words one space apart.

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const LEVELS: [&str; 10] =
    ["trace", "debug", "info", "notice", "warn", "warning", "error", "fatal", "stdout", "stderr"];
/// No margin has more words.
const MAX_WORDS: usize = 16;

fn split(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}

fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|known| word.eq_ignore_ascii_case(known))
}

fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Without the margins that are known by their shape: quoting, times, and what logs add to those.
pub(super) fn after_known(mut text: &str) -> &str {
    let mut is_log = false;
    for _ in 0..MAX_WORDS {
        let of_log = after_time(text).or_else(|| after_tag(text, is_log));
        is_log |= of_log.is_some();
        match of_log.or_else(|| after_quote(text)) {
            Some(rest) => text = rest.trim_start(),
            None => break,
        }
    }
    text
}

/// `JD>`, a comment's `#`, a kernel's `<4>`, or a container's `web-1 |`.
fn after_quote(text: &str) -> Option<&str> {
    let (word, rest) = split(text);
    let initials = word.trim_end_matches('>');
    let is_quote = word.ends_with('>')
        && initials.len() <= 4
        && initials.bytes().all(|byte| byte.is_ascii_uppercase());
    match text.as_bytes() {
        _ if is_quote || matches!(word, "#" | "//") => Some(rest),
        [b'<', b'0'..=b'7', b'>', ..] => Some(&text[3..]),
        _ if let Some(rest) = after_record_fields(text) => Some(rest),
        _ => Some(split(rest)).filter(|(bar, _)| *bar == "|").map(|(_, rest)| rest),
    }
}

/// `/dev/kmsg`'s `4,812,1891368,-;`.
fn after_record_fields(text: &str) -> Option<&str> {
    let (fields, rest) = text.split_once(';')?;
    (fields.splitn(4, ',').take_while(|it| is_number(it)).count() == 3).then_some(rest)
}

/// Whether it starts with a date or a time of day.
fn is_time(word: &str) -> bool {
    let shape: Vec<u8> =
        word.bytes().take(10).map(|it| if it.is_ascii_digit() { b'0' } else { it }).collect();
    ["0000-00-00", "0000/00/00", "00:00:00", "0:00:00"]
        .iter()
        .any(|it| shape.starts_with(it.as_bytes()))
        || shape == b"00-00"
}

fn after_time(text: &str) -> Option<&str> {
    if let Some((inside, rest)) = text.strip_prefix('[').and_then(|text| text.split_once(']')) {
        let is_uptime =
            inside.trim().split_once('.').is_some_and(|(a, b)| is_number(a) && is_number(b));
        return (is_uptime || inside.split(' ').any(is_time)).then_some(rest);
    }
    let (word, rest) = split(text);
    let (day, after_day) = split(rest);
    if is_among(word, &MONTHS) && is_number(day) && is_time(split(after_day).0) {
        return Some(after_day);
    }
    is_time(word).then_some(rest)
}

/// Who logged the line. Most of these count only after a time.
fn after_tag(text: &str, is_log: bool) -> Option<&str> {
    let words = Vec::from_iter(text.splitn(4, ' '));
    let is_level = |word: &str| matches!(word, "V" | "D" | "I" | "W" | "E" | "F" | "A");
    let after_colon =
        || Some(text.split_once(": ").map_or("", |(_, rest)| rest)).filter(|_| text.contains(':'));
    let is_ids =
        |word: &str| word.split_once('-').is_some_and(|(a, b)| is_number(a) && is_number(b));
    let is_program = |word: &str| word == "kernel:" || word.ends_with("]:");
    match words[..] {
        // logcat's `F/DEBUG ( 4312):`, and `4312 4312 F DEBUG :`.
        [tag, ..] if tag.split_once('/').is_some_and(|(level, _)| is_level(level)) => after_colon(),
        _ if !is_log => None,
        [process, thread, level, _]
            if is_number(process) && is_number(thread) && is_level(level) =>
        {
            after_colon()
        }
        // Android Studio's `4312-4312 DEBUG pid-4312 A`, and `4312-4312/? A/DEBUG:`.
        [ids, _, _, rest] if is_ids(ids) && is_level(split(rest).0) => Some(split(rest).1),
        [first, ..] if first.split_once('/').is_some_and(|(ids, _)| is_ids(ids)) => {
            Some(split(text).1)
        }
        [first, ..] if is_program(first) => after_colon(),
        [_, second, ..] if is_program(second) => after_colon(),
        [first, "F" | "P", ..] if is_among(first, &LEVELS) => Some(split(split(text).1).1),
        [first, ..]
            if matches!(first, "->" | "|" | "-")
                || is_among(first.trim_end_matches(':'), &LEVELS) =>
        {
            Some(split(text).1)
        }
        _ => {
            let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
            let is_address = inside.bytes().filter(u8::is_ascii_hexdigit).count() >= 8
                && !inside.contains(['-', ' ']);
            let is_index = is_number(inside.trim()) && rest.contains(" 0x");
            (!is_address && !is_index).then_some(rest)
        }
    }
}

/// A margin of no known shape, which shows by being on nearly every line.
pub(super) struct Shared(Vec<String>);

/// The word with each number as one 0.
fn shape(word: &str) -> String {
    let mut shape = String::new();
    for c in word.chars() {
        let c = if c.is_ascii_digit() { '0' } else { c };
        shape.extend((c != '0' || !shape.ends_with('0')).then_some(c));
    }
    shape
}

impl Shared {
    pub fn of(lines: &[String]) -> Self {
        const SAMPLE: usize = 64;
        let lines = Vec::from_iter(lines.iter().filter(|line| !line.is_empty()));
        let sample = Vec::from_iter(lines.iter().step_by(lines.len() / SAMPLE + 1));
        // An address, a frame's number, or a register's name.
        let is_data = |word: &str| {
            let bare = word.trim_end_matches(':');
            word.contains("0x")
                || word.starts_with('#')
                || bare.len() >= 7 && crate::hex::is_hex(bare)
                || bare.len() <= 3
                    && bare.starts_with(char::is_alphabetic)
                    && bare.ends_with(char::is_numeric)
        };
        let model =
            sample.get(sample.len() / 2).filter(|_| sample.len() >= 3).map_or("", |line| line);
        let mut margin = Vec::from_iter(
            model.split(' ').take(MAX_WORDS).take_while(|it| !is_data(it)).map(shape),
        );

        while let Some(last) = margin.last() {
            let count = sample.iter().filter(|line| after(&margin, line).is_some()).count();
            let is_prompt = last.starts_with('(');
            if last.ends_with([':', '|', ']', '>']) && !is_prompt && count * 10 >= sample.len() * 9
            {
                break;
            }
            margin.pop();
        }
        Self(margin)
    }

    pub fn after<'a>(&self, text: &'a str) -> &'a str {
        after(&self.0, text).filter(|_| !self.0.is_empty()).map_or(text, after_known)
    }
}

fn after<'a>(margin: &[String], text: &'a str) -> Option<&'a str> {
    margin.iter().try_fold(text, |text, wanted| {
        Some(split(text)).filter(|(word, _)| shape(word) == *wanted).map(|(_, rest)| rest)
    })
}
