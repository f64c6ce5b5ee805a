//! Colours one line of assembly. It goes by looks alone: the assembler decides what things mean.

use unwind_protocol::TargetName;

/// A class for each character of `line`. `in_comment` carries a `/* */` from line to line.
pub fn classes(line: &[char], target: TargetName, in_comment: &mut bool) -> Vec<&'static str> {
    let mut classes = Vec::with_capacity(line.len());
    let mut is_first_word = true;
    while let rest @ [first, ..] = &line[classes.len()..] {
        let run = |skip: usize, holds: fn(char) -> bool| {
            skip + rest[skip..].iter().take_while(|&&c| holds(c)).count()
        };
        let (length, class) = if *in_comment || rest.starts_with(&['/', '*']) {
            let end = rest.windows(2).position(|pair| pair == ['*', '/']);
            *in_comment = end.is_none();
            (end.map_or(rest.len(), |end| end + 2), "asm-comment")
        } else if starts_comment(rest, target, is_first_word) {
            (rest.len(), "asm-comment")
        } else if *first == '"' {
            ((run(1, |c| c != '"') + 1).min(rest.len()), "asm-number")
        } else if is_word(*first) {
            let length = run(1, is_word);
            let is_label = rest.get(length) == Some(&':') && is_first_word;
            let class = word_class(&rest[..length], is_label, is_first_word);
            is_first_word = is_label;
            (length, class)
        } else {
            is_first_word |= *first == ';';
            (1, "")
        };
        classes.extend(std::iter::repeat_n(class, length));
    }
    classes
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || "_.$%\\".contains(c)
}

fn starts_comment(rest: &[char], target: TargetName, is_first_word: bool) -> bool {
    match rest {
        ['/', '/', ..] => true,
        ['#', ..] => is_first_word || target.comment_mark() == "#",
        ['@', ..] => target.comment_mark() == "@",
        _ => false,
    }
}

fn word_class(word: &[char], is_label: bool, is_first_word: bool) -> &'static str {
    match word {
        _ if is_label => "asm-label",
        ['.', 'c', 'f', 'i', '_', ..] => "asm-cfi",
        ['.', ..] if is_first_word => "asm-directive",
        _ if is_first_word => "asm-mnemonic",
        ['0'..='9', ..] | ['$', '0'..='9', ..] => "asm-number",
        _ => "",
    }
}
