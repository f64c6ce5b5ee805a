//! Links that a release made. They must open, whole, in every later one: never regenerate them.
//!
//! The expected values are those of the cases' `expect.md`, of objtool, readelf and gdb.

use serde_json::{Value, json};

use crate::{path, unwindx};

pub const ROW: &str = include_str!("../fixtures/links/v1-eh-frame.txt").trim_ascii();

fn ask(command: &str, link: &str, flags: &[&str]) -> Value {
    let file = path(&format!("links/{link}.txt"));
    unwindx(&[&[command, &file, "--json"], flags].concat()).expect_status(0).json()
}

#[test]
fn version_1_rows() {
    let cases = [
        ("v1-eh-frame", "three_exits", (7, 48), json!([[3, -16], [16, -8]])),
        ("v1-debug-frame", "reset", (13, 8), json!([[4, -8], [14, -4]])),
        ("v1-sframe", "ra_in_rbx", (7, 0), json!([[16, 3]])),
        ("v1-ehabi-with-code", "described", (13, 24), json!([[4, -8], [14, -4]])),
        ("v1-orc-module", "framed", (6, 16), json!([[6, -16], [16, -8]])),
        ("v1-object-with-lsda", "_Z13catches_typesv", (7, 32), json!([[16, -8]])),
    ];
    for (link, name, (register, offset), saved) in cases {
        let entry = ask("at", link, &[]);
        let row = &entry["rows"][0];
        let rule =
            |each: &Value| json!([each["register"], each.get("offset").or(each.get("source"))]);
        let rules: Vec<_> = row["registers"].as_array().unwrap().iter().map(rule).collect();
        assert_eq!(entry["name"], name, "{link}");
        assert_eq!(
            row["cfa"],
            json!({ "rule": "register", "register": register, "offset": offset }),
            "{link}"
        );
        assert_eq!(json!(rules), saved, "{link}");
    }
}

#[test]
fn version_1_code_and_handlers() {
    let entry = ask("at", "v1-object-with-lsda", &["--code", "--bytes"]);
    assert_eq!(
        (&entry["section"], &entry["instructions"][1]["text"]),
        (&json!(".text"), &json!("call _Z4worki"))
    );
    assert!(entry["records"].to_string().contains("catch (net::Timeout)"));
    assert_eq!(
        ask("at", "v1-ehabi-with-code", &["--code"])["instructions"][0]["text"],
        "push {r4, lr}"
    );
}

#[test]
fn version_1_stacks() {
    let offsets = [0x1d0, 0x263, 0x485, 0x495, 0x15e, 0x66f, 0x62a];
    let cases: [(&str, Vec<u64>); 3] = [
        ("v1-edited-example", vec![0x4000e8, 0x4000d5]),
        ("v1-core", offsets.map(|offset| 0x7f72_64c4_a000 + offset).to_vec()),
        ("v1-pasted-text", offsets.map(|offset| 0x7fc4_3e9d_5000 + offset).to_vec()),
    ];
    for (link, expected) in cases {
        let walk = ask("unwind", link, &[]);
        let pcs: Vec<_> = walk["frames"]
            .as_array()
            .unwrap()
            .iter()
            .map(|frame| unwind_test_support::hex(&frame["pc"]))
            .collect();
        assert_eq!((pcs, &walk["stop"]["reason"]), (expected, &json!("outermost")), "{link}");
    }
}
