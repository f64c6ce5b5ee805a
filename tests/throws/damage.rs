//! Throws inside one small library: with types that are named, missing, cyclic and damaged.

use std::path::PathBuf;

use object::{Object, ObjectSection, ObjectSymbol};
use serde_json::{Value, json};
use unwind_core::{Input, Lsda, Program};
use unwind_test_support::{Scratch, check_each, fixture_bytes};

use crate::{throw, throw_from_link, unwindx};

/// The library, and a stack of one frame that has just called `work`.
struct Library {
    bytes: Vec<u8>,
    function: &'static str,
    scratch: Scratch,
}

impl Library {
    fn new(target: &str, function: &'static str) -> Self {
        let bytes = fixture_bytes(format!("throws/types-{target}.so"));
        Self { bytes, function, scratch: Scratch::new() }
    }

    fn program(&self) -> Program {
        Input::from_bytes("types.so", self.bytes.clone()).open_program().unwrap()
    }

    fn lsda(&self) -> Lsda {
        let program = self.program();
        let (table, id) = program.find(None, program.resolve(self.function).unwrap()).unwrap();
        table.lsda(id).unwrap()
    }

    fn arguments(&self, pc: u64) -> [PathBuf; 2] {
        let stack = json!({
            "version": 1,
            "registers": { "pc": pc, "sp": 0x7000_0000 },
            "memory": [{ "address": 0x7000_0000, "words": [0, 0, 0, 0, 0, 0, 0, 0] }],
        });
        [
            self.scratch.write("stack.json", stack.to_string()),
            self.scratch.write("types.so", &self.bytes),
        ]
    }

    fn call(&self) -> u64 {
        self.lsda().call_sites[0].start.0
    }

    fn symbol(&self, name: &str) -> (u32, u64) {
        let file = object::File::parse(&*self.bytes).unwrap();
        let symbol = file.dynamic_symbols().find(|symbol| symbol.name() == Ok(name)).unwrap();
        (symbol.index().0 as u32, symbol.address())
    }

    /// Where a section starts in the file and in memory, and its size.
    fn section(&self, name: &str) -> (usize, u64, usize) {
        let file = object::File::parse(&*self.bytes).unwrap();
        let section = file.section_by_name(name).unwrap();
        (section.file_range().unwrap().0 as usize, section.address(), section.size() as usize)
    }

    fn patch(&mut self, section: &str, offset: u64, bytes: &[u8]) {
        let at = self.section(section).0 + offset as usize;
        self.bytes[at..at + bytes.len()].copy_from_slice(bytes);
    }

    /// Makes a word of an x86-64 `type_info` point at another symbol.
    fn repoint(&mut self, object: &str, offset: u64, to: &str) {
        let (slot, (start, _, size)) = (self.symbol(object).1 + offset, self.section(".rela.dyn"));
        let mut relocations = self.bytes[start..start + size].chunks(24);
        let index = relocations.position(|it| it[..8] == slot.to_le_bytes()).unwrap();
        self.patch(".rela.dyn", 24 * index as u64 + 12, &self.symbol(to).0.to_le_bytes());
    }
}

fn says(ours: &Value, outcome: &str, words: &str) -> Result<(), String> {
    let text = format!("{} {}", ours["message"], ours["advice"]);
    (ours["outcome"] == outcome && text.contains(words))
        .then_some(())
        .ok_or_else(|| ours.to_string())
}

#[test]
fn a_type_is_named_mangled_or_not_and_a_link_keeps_the_throw() {
    // The live tests see the same rules at work in real runs.
    let cases = [
        ("handles", "Leaf", "caught", "catch (Root)"),
        ("handles", "4Leaf", "caught", "catch (Root)"),
        ("handles", "_ZTI5Other", "caught", "catch (Other)"),
        ("handles", "struct Root **", "caught", "catch (Root const* const*)"),
        ("handles", "Leaf**", "terminate", "no frame has a handler"),
        ("handles", "const char*", "terminate", "no frame has a handler"),
        ("handles", "i", "terminate", "no frame has a handler"),
        ("handles", "panic", "terminate", "no frame has a handler"),
        ("handles", "std::out_of_range", "unknown", "Add libstdc++.so.6"),
        ("handles", "St12out_of_range", "unknown", "Add libstdc++.so.6"),
        ("handles", "Laef", "unknown", "check the name"),
        ("specifies", "Leaf", "terminate", "no frame has a handler"),
        ("specifies", "Root", "terminate", "is declared throw("),
    ];
    for target in ["x86_64", "arm"] {
        check_each(cases, |&(function, name, outcome, words)| {
            let library = Library::new(target, function);
            let arguments = library.arguments(library.call());
            let ours = throw(&arguments, &["--type", name]);
            says(&ours, outcome, words)?;

            let linked = throw_from_link(&arguments, &["--throw", name]);
            let keys = ["outcome", "reason", "function", "searched", "landing_pads"];
            let differs = keys.iter().any(|&key| linked[key] != ours[key]);
            (!differs)
                .then_some(())
                .ok_or_else(|| format!("{target}: {ours}, but by link {linked}"))
        });
    }
}

#[test]
fn a_stack_that_is_not_throwing_needs_a_type() {
    let library = Library::new("x86_64", "handles");
    let arguments = library.arguments(library.call());
    assert!(unwindx("throw", &arguments, &[]).expect_status(2).stderr.contains("--type"));

    let types = throw(&arguments, &["--types"])["types"].clone();
    assert!(
        ["Other", "Leaf", "int"]
            .iter()
            .all(|name| types.as_array().unwrap().contains(&json!(name))),
        "{types}"
    );
}

#[test]
fn damage_ends_with_a_message_that_names_it() {
    type Damage = fn(&mut Library);
    let cases: [(&str, Damage); 4] = [
        ("a base of itself", |library| library.repoint("_ZTI6Middle", 16, "_ZTI4Leaf")),
        ("has no virtual table", |library| library.repoint("_ZTI6Middle", 0, "_ZTS4Root")),
        ("the limit is 1024", |library| {
            let offset = library.symbol("_ZTI4Leaf").1 - library.section(".data.rel.ro").1;
            library.patch(".data.rel.ro", offset + 20, &[0xff; 4]);
        }),
        ("the actions loop", |library| {
            let action = library.lsda().call_sites[0].clauses[0].records[0];
            library.patch(".gcc_except_table", action + 1, &[0x7f]);
        }),
    ];
    check_each(cases, |(words, damage)| {
        let mut library = Library::new("x86_64", "handles");
        let call = library.call();
        damage(&mut library);
        says(&throw(&library.arguments(call), &["--type", "Leaf"]), "unknown", words)
    });
}

#[test]
fn an_unknown_personality_routine_is_not_guessed_at() {
    let mut library = Library::new("x86_64", "handles");
    let at = library.bytes.windows(5).position(|bytes| bytes == b"__gxx").unwrap();
    library.bytes[at..at + 5].copy_from_slice(b"__ada");

    let ours = throw(&library.arguments(library.call()), &["--type", "Leaf"]);
    assert_eq!(says(&ours, "unknown", "__ada_personality_v0"), Ok(()));
}

#[test]
fn the_checker_finds_stray_pads_and_sites_out_of_order() {
    let kinds = |library: &Library| {
        let findings = unwindx("check", &library.arguments(0)[1..], &[]).json_lines();
        let warnings = findings.into_iter().filter(|it| it["severity"] == "warning");
        Vec::from_iter(warnings.map(|it| (it["kind"].clone(), it["function"].clone())))
    };
    let damaged = |offset, byte| {
        let mut library = Library::new("x86_64", "handles");
        library.patch(".gcc_except_table", library.lsda().call_sites[0].record + offset, &[byte]);
        library
    };

    assert_eq!(kinds(&Library::new("x86_64", "handles")), []);
    assert_eq!(kinds(&damaged(2, 0x7f)), [(json!("stray-landing-pad"), json!("handles"))]);
    assert_eq!(kinds(&damaged(0, 0x70)), [(json!("unordered-call-sites"), json!("handles"))]);
}
