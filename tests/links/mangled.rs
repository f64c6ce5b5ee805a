//! Links as they arrive: wrapped, quoted, encoded, cut or changed.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use unwind_explorer::door::Error;

use unwind_link::{Data, Link, LinkError};
use unwind_test_support::Scratch;

use crate::frozen::ROW;
use crate::{added, unwindx};

fn wrap(text: &str, width: usize, joint: &str) -> String {
    text.as_bytes()
        .chunks(width)
        .map(|line| std::str::from_utf8(line).unwrap())
        .collect::<Vec<_>>()
        .join(joint)
}

fn percent_encode(text: &str) -> String {
    text.bytes()
        .map(|byte| {
            if byte.is_ascii_alphanumeric() {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        })
        .collect()
}

#[test]
fn what_mail_and_chat_do_to_a_link_changes_nothing() {
    let cases = [
        ("a full stop", format!("{ROW}.")),
        ("in a sentence", format!("See {ROW}, which shows it. Thanks & regards")),
        ("words straight after it", format!("{ROW}\nThanks again")),
        ("angle brackets", format!("<{ROW}>")),
        ("parentheses and quotes", format!("(\"{ROW}\")")),
        ("Markdown", format!("[the row]({ROW})")),
        ("Markdown's escapes", ROW.replace('_', "\\_")),
        ("wrapped", wrap(ROW, 72, "\n")),
        ("wrapped with CRLF and an indent", wrap(ROW, 30, "\r\n    ")),
        ("quoted twice", format!("> > {}", wrap(ROW, 61, "\n> > "))),
        ("wrapped and pasted into an address bar", wrap(ROW, 61, "%20%3E%20")),
        ("quoted-printable", wrap(&ROW.replace('=', "=3D"), 25, "=\r\n")),
        ("HTML", format!("<a href=\"{}\">here</a>", ROW.replace('&', "&amp;"))),
        ("percent-encoded", percent_encode(ROW)),
        ("only its fragment percent-encoded", ROW.replace('&', "%26").replace('=', "%3D")),
        (
            "through a link scanner",
            format!("https://example.net/?url={}&data=05%7C02&reserved=0", percent_encode(ROW)),
        ),
        ("encoded twice", percent_encode(&percent_encode(ROW))),
        (
            "another host",
            ROW.replace("https://example.org/unwind/", "http://127.0.0.1:8080/index.html?x=1"),
        ),
        (
            "a shortened label before it",
            format!("{}…<{ROW}>", &ROW[..ROW.find("&d=").unwrap() + 12]),
        ),
        ("quoted with initials", format!("JD> {}", wrap(ROW, 61, "\nJD> "))),
        ("in a shell comment", format!("# {}", wrap(ROW, 61, "\n# "))),
        ("in a C++ comment", format!("// {}", wrap(ROW, 61, "\n  // "))),
        (
            "with a star for its hash",
            format!("https://example.net/v3/__{}__;Iw!!x$", ROW.replace('#', "*")),
        ),
        ("in JSON", format!("{{\"url\": \"{}\"}}", ROW.replace('&', "\\u0026"))),
        ("the fragment alone", ROW.split_once('#').unwrap().1.to_owned()),
    ];
    let expected = Link::parse(ROW).unwrap();
    let row = unwindx(&["at", ROW, "--json"]).expect_status(0).stdout;
    let scratch = Scratch::new();
    for (name, text) in cases {
        assert_eq!(Link::parse(&text).as_ref(), Ok(&expected), "{name}");
        let file = scratch.write("link.txt", &text).display().to_string();
        for input in [&text, &file] {
            assert_eq!(unwindx(&["at", "--json", input]).stdout, row, "{name}");
        }
    }
}

#[test]
fn embed_may_be_added_anywhere() {
    for text in
        [format!("{ROW}&embed=1"), ROW.replace("&pc", "&embed=1&pc"), ROW.replace('#', "#embed=1&")]
    {
        assert!(Link::parse(&text).unwrap().route.embed, "{text}");
    }
}

#[test]
fn an_unusable_link_says_why() {
    let data = ROW.find("&d=").unwrap();
    let cases = [
        (ROW[..ROW.len() - 9].to_owned(), "cut short"),
        (ROW[..data + 3].to_owned(), "cut short"),
        (ROW[..data - 2].to_owned(), "cut short"),
        (format!("{}AAAA{}", &ROW[..data + 60], &ROW[data + 64..]), "corrupt"),
        (ROW.replace("v=1", "v=3"), "newer version"),
        (ROW.replace("pc=0x", "pc=zz"), "no value for pc"),
        (ROW.replace("&d=", "&format=eh_frame&entry=7&d="), "an entry that it does not hold"),
        ("https://example.org/unwind/".to_owned(), "not an Unwind Explorer link"),
    ];
    for (text, cause) in cases {
        let outcome = unwindx(&["at", &text]).expect_status(2);
        assert!(
            outcome.stderr.contains(cause) && outcome.stdout.is_empty(),
            "{cause}: {}",
            outcome.stderr
        );
    }
}

#[test]
fn data_past_the_limit_is_neither_written_nor_read() {
    use base64::Engine;
    let texts = BTreeMap::from([("source".to_owned(), "x".repeat(9 << 20))]);
    assert_eq!(
        Link { data: Data { texts, ..Data::default() }, ..Link::default() }.fragment(),
        Err(LinkError::TooLarge)
    );
    let bomb = miniz_oxide::deflate::compress_to_vec_zlib(&vec![0; 9 << 20], 1);
    let text = format!("#v=1&d={}", base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(bomb));
    assert_eq!(Link::parse(&text), Err(LinkError::TooLarge));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_cut_or_changed_link_never_opens_as_other_data(at: Index, letter in "[A-Za-z0-9_-]?") {
        let data = ROW.find("&d=").unwrap() + 3;
        let at = data + at.index(ROW.len() - data);
        for text in [ROW[..at].to_owned(), format!("{}{letter}{}", &ROW[..at], &ROW[at + 1..])] {
            if let Ok(link) = Link::parse(&text) {
                prop_assert_eq!(link, Link::parse(ROW).unwrap());
            }
        }
    }

    #[test]
    fn any_text_survives_the_round_trip(texts in prop::collection::btree_map("[a-z]{1,8}", any::<String>(), 0..4)) {
        let link = Link { data: Data { texts, ..Data::default() }, ..Link::default() };
        prop_assert_eq!(Link::parse(&link.fragment().unwrap()), Ok(link));
    }

    #[test]
    fn a_forged_excerpt_opens_or_is_refused(which in 0..8usize, at: Index, value in prop_oneof![Just(0), Just(u64::MAX), 0..0x80u64, any::<u64>()]) {
        let mut link = Link::parse(ROW).unwrap();
        let excerpt = &mut link.data.programs[0];
        let section = at.get_mut(&mut excerpt.image.sections);
        match which {
            0 => section.address.0 = value,
            1 => section.size = value,
            2 => section.pieces.iter_mut().for_each(|piece| piece.0 = value),
            3 => section.pieces.iter_mut().for_each(|piece| *at.get_mut(&mut piece.1) = value as u8),
            4 => excerpt.seeds[0].place.offset = value,
            5 => excerpt.seeds[0].place.section.0 = value as u32,
            6 => excerpt.seeds[0].format = *at.get(&unwind_protocol::Format::ALL),
            _ => excerpt.image.symbols[0].size = value,
        }
        let (files, id) = added("link", link.fragment().unwrap().into_bytes());
        match files.binary(id.into()) {
            Ok(opened) => {
                let overview = opened.index().overview(usize::MAX);
                prop_assert!(overview.is_complete && overview.tables.len() <= 1);
            }
            Err(error) => prop_assert!(matches!(error, Error::Link(LinkError::Corrupt(_)))),
        }
    }
}
