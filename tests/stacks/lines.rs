//! Source lines and inlined calls, against addr2line's.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use object::{Object, ObjectSection};
use serde_json::{Value, json};
use unwind_explorer::door::{Files, Look, Place, Printing};
use unwind_test_support::{
    Run, Scratch, Target, all_targets, check_each, files_in, fixture, fixture_text, llvm, target,
};

use crate::frames::{assert_says, list, refusal};

const LIBRARY: &str = "inlined.so";

fn build(target: Target, compiler: &str, flags: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for name in ["inlined.c", "inlined.h"] {
        scratch.write(name, fixture_text(format!("stacks/src/{name}")));
    }
    for name in ["first", "second"] {
        let mut command = target.tool("gcc");
        if compiler == "clang" {
            command = Command::new("clang");
            command.arg(format!("--target={}", target.llvm_triple()));
            command.args(target.key.starts_with("riscv").then_some("-mno-relax"));
        }
        command.args(["-O2", "-g", "-fPIC", "-fasynchronous-unwind-tables", "-ffunction-sections"]);
        command.args(flags).args([&format!("-DNAME={name}"), "-c", "inlined.c", "-o"]);
        command.arg(format!("{name}.o")).current_dir(scratch.path()).succeed();
    }
    let link = ["-shared", "--gc-sections", "--build-id", "first.o", "second.o", "-o", LIBRARY];
    target.tool("ld").args(link).current_dir(scratch.path()).succeed();
    scratch
}

/// At each address, the path and line, then each inlined function and where it was called.
type Answers = Vec<(u64, Value)>;

fn ours(folder: &Path) -> Answers {
    let mut files = Files::default();
    let mut ids = Vec::new();
    for path in files_in(folder, "") {
        let id = files.free_id();
        files.add(id, path.display().to_string(), Arc::new(std::fs::read(&path).unwrap()));
        ids.extend(path.ends_with(LIBRARY).then_some(id));
    }
    let binary = files.binary(ids[0].into()).unwrap();
    let bytes = std::fs::read(folder.join(LIBRARY)).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let text = file.section_by_name(".text").unwrap();
    let answer = |address: u64| {
        let typed = format!("{address:#x}");
        let located = binary.locate(Place { typed: Some(&typed), format: None }).ok()?;
        let (look, mut printed) = (Look::default(), Vec::new());
        let how = Printing { look, json: true, code: false, att_syntax: false, bytes: false };
        located.print(how, &mut printed).unwrap();
        let at: Value = serde_json::from_slice(&printed).unwrap();
        let calls =
            list(&at["inlined"]).iter().map(|it| json!([it["function"], it["called_from"]]));
        Some((address, json!([at["source"], Vec::from_iter(calls)])))
    };
    (text.address()..text.address() + text.size()).step_by(2).filter_map(answer).collect()
}

fn theirs(mut addr2line: Command, folder: &Path, ours: &Answers) -> Answers {
    let addresses = ours.iter().map(|(address, _)| format!("{address:#x}"));
    let said =
        addr2line.args(["-afie", LIBRARY]).args(addresses).current_dir(folder).succeed().stdout;
    let source = |line: &str| {
        let (path, line) = line.split(" (").next().unwrap().rsplit_once(':').unwrap();
        let line = line.parse::<u64>().ok().filter(|&line| line != 0);
        line.map_or(Value::Null, |line| json!({"path": path, "line": line}))
    };
    let answer = |(text, &(address, _)): (&str, &(u64, Value))| {
        let lines = Vec::from_iter(text.lines().skip(1));
        let frames = Vec::from_iter(lines.chunks(2));
        let calls = frames.windows(2).map(|pair| json!([pair[0][0], source(pair[1][1])]));
        (address, json!([source(frames[0][1]), Vec::from_iter(calls)]))
    };
    said.split("\n0x").zip(ours).map(answer).collect()
}

fn compare(ours: &Answers, theirs: &Answers) -> Result<(), String> {
    if !theirs.iter().any(|(_, it)| list(&it[1]).len() == 3) {
        return Err("addr2line finds no call that is three deep".to_owned());
    }
    let differing = ours.iter().zip(theirs).find(|(ours, theirs)| ours != theirs);
    differing.map_or(Ok(()), |(a, b)| Err(format!("at {:#x}: {}, not {}", a.0, a.1, b.1)))
}

#[test]
#[ignore = "live: needs cross compilers, clang and LLVM"]
fn every_target_and_compiler() {
    let builds = all_targets().flat_map(|target| ["gcc", "clang"].map(|it| (target, it)));
    check_each(builds, |&(target, compiler)| {
        let scratch = build(target, compiler, &[]);
        let ours = ours(scratch.path());
        compare(&ours, &theirs(llvm("llvm-addr2line"), scratch.path(), &ours))
    });
}

/// However the debug info is stored, it says what addr2line reads in a plain build of the same code.
#[test]
#[ignore = "live: needs gcc, clang, dwz and LLVM"]
fn split_shared_and_compressed_debug_info() {
    let dwp = format!(
        "{} -e {LIBRARY} -o {LIBRARY}.dwp; rm *.dwo",
        llvm("llvm-dwp").get_program().display()
    );
    let moved = "mkdir elsewhere; mv *.dwo elsewhere";
    let dwz =
        "cp inlined.so other.so; dwz -m common.debug -M /usr/lib/debug/.dwz/common.debug *.so";
    let cases: [(&str, &[&str], &str); 9] = [
        ("gcc", &["-gdwarf-4"], ""),
        ("gcc", &[], "objcopy --compress-debug-sections inlined.so"),
        ("gcc", &[], dwz),
        ("gcc", &["-gsplit-dwarf"], moved),
        ("gcc", &["-gsplit-dwarf", "-gdwarf-4"], moved),
        ("gcc", &["-gsplit-dwarf", "-gdwarf-4"], &dwp),
        ("clang", &["-gsplit-dwarf"], moved),
        ("clang", &["-gsplit-dwarf"], &dwp),
        ("clang", &["-gsplit-dwarf", "-gdwarf-4"], &dwp),
    ];
    check_each(cases, |&(compiler, flags, then)| {
        let plain = build(target("x86_64"), compiler, &[]);
        let scratch = build(target("x86_64"), compiler, flags);
        Command::new("sh").args(["-ec", then]).current_dir(scratch.path()).succeed();
        let ours = ours(scratch.path());
        let mut theirs = theirs(llvm("llvm-addr2line"), plain.path(), &ours);
        let [from, to] =
            [&plain, &scratch].map(|it| it.path().file_name().unwrap().to_str().unwrap());
        for (_, answer) in &mut theirs {
            *answer = answer.to_string().replace(from, to).parse().unwrap();
        }
        compare(&ours, &theirs)
    });
}

#[test]
#[ignore = "live: needs gcc, clang and gdb"]
fn a_line_is_a_place_and_its_text_comes_with_the_code() {
    let source = fixture_text("stacks/src/inlined.c");
    let line = source.lines().position(|it| it.contains("on its own")).unwrap() + 1;
    let place = format!("inlined.c:{line}");
    let unwindx = |scratch: &Scratch, words: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_unwindx"));
        command.current_dir(scratch.path()).args(words);
        command
    };

    let scratch = build(target("x86_64"), "gcc", &[]);
    let mut gdb = Command::new("gdb");
    gdb.args(["-nx", "-batch", "-ex", &format!("info line {place}")]).arg(scratch.join(LIBRARY));
    let said = gdb.succeed().stdout;
    let offset: u64 = said.split(['+', '>']).nth(1).unwrap().parse().unwrap();
    let at = unwindx(&scratch, &["at", LIBRARY, &place]).succeed().stdout;
    assert_says(at, &format!("At first+{offset:#x} "));
    assert_says(refusal(&mut unwindx(&scratch, &["at", LIBRARY, "inlined.c:2"])), "nearest line");

    let table = ["table", LIBRARY, "--code"];
    assert!(!unwindx(&scratch, &table).succeed().stdout.contains("on its own"));
    let search = ["--search", &fixture("stacks/src").display().to_string()].map(String::from);
    assert_says(unwindx(&scratch, &table).args(&search).succeed().stdout, "on its own");

    let link = |words: &[&str]| {
        let made =
            unwindx(&scratch, &["link", LIBRARY, &place]).args(words).args(&search).succeed();
        unwindx(&scratch, &["table", made.stdout.trim(), "--code"]).succeed().stdout
    };
    assert_says(link(&["--code", "--lines"]), "on its own");
    assert!(!link(&["--code"]).contains("inlined.c"));

    let embedded = build(target("x86_64"), "clang", &["-gdwarf-5", "-gembed-source"]);
    assert_says(unwindx(&embedded, &table).succeed().stdout, "on its own");
}
