//! Faulty sources, sources as people really have them, and the limits.

use unwind_asm::assemble;
use unwind_protocol::TargetName::{self, Aarch64, Arm, I386, Riscv64, X86_64};
use unwind_test_support::{Run, fixture_text, repository};

use crate::unwindx;

/// Wraps `body`, which then starts on line 2.
fn function(body: &str) -> String {
    format!("f: .cfi_startproc\n{body}\n.cfi_endproc\n")
}

#[test]
fn an_error_names_its_line_its_column_and_its_cause() {
    let cases: &[(&str, TargetName, (u32, u32), &str)] = &[
        ("  .cfi_offset %rbq, -16", X86_64, (2, 15), "`%rbq` is not a register of x86-64"),
        ("  .cfi_offset x29, -12", Aarch64, (2, 20), "must be a multiple of 8"),
        ("nop; .cfi_def_cfa_ofset 8", X86_64, (2, 6), "did you mean `.cfi_def_cfa_offset`?"),
        ("\t.cfi_def_cfa sp", Arm, (2, 15), "expected a register, a comma and an offset"),
        ("/* é */ .cfi_def_cfa_offset later", X86_64, (2, 29), "`later` is not a constant"),
        (".cfi_def_cfa_offset (8", X86_64, (2, 23), "expected `)`"),
        (".cfi_def_cfa_offset 1/0", X86_64, (2, 1), "division by zero"),
        (".cfi_restore_state", Riscv64, (2, 1), "no `.cfi_remember_state` before it"),
        (".cfi_startproc", I386, (2, 1), "of line 1 is still open"),
        (".cfi_escape missing", X86_64, (2, 13), "`missing` is not defined"),
        ("f:", X86_64, (2, 1), "`f` is already defined"),
        ("jmp 1b", X86_64, (2, 5), "`1b` is not defined"),
        ("  b 7f", Aarch64, (2, 5), "`7f` is not defined"),
        ("tbz x0, 1, far\n.skip 40000\nfar:", Aarch64, (2, 1), "40004 does not fit"),
        ("mov 8(%rax, %rbx", X86_64, (2, 17), "closing brackets"),
        (".macro m\n.cfi_same_value no\n.endm\n  m", X86_64, (5, 3), "(in a macro, at line 3)"),
        (".macro m a:req\n.endm\nm", X86_64, (4, 1), "needs a value for `a`"),
        (".if 1", X86_64, (2, 1), "no `.endif` after it"),
        (".include \"other.s\"", X86_64, (2, 1), "no other file is read"),
        ("nop\n.org 0", X86_64, (3, 1), "backwards"),
    ];
    for &(body, target, place, words) in cases {
        let assembled = assemble(&function(body), target);
        let [error] = &assembled.diagnostics[..] else {
            panic!("{body}: {:#?}", assembled.diagnostics)
        };
        assert!(error.is_error && assembled.elf.is_none(), "{body}");
        assert!(error.message.contains(words), "{body}: {}", error.message);
        assert_eq!((error.line, error.column), place, "{body}");
    }
}

#[test]
fn source_for_another_target_is_named_first() {
    let starter = |target: TargetName| {
        let path = format!("crates/unwind-protocol/starters/{}.s", target.key());
        std::fs::read_to_string(repository().join(path)).unwrap()
    };
    // A CPU's first target stands for all of them.
    let machine = |target| unwind_isa::Target::from(target).machine;
    let targets = TargetName::ALL
        .into_iter()
        .filter(|&target| !matches!(target, TargetName::Ppc64le | TargetName::Riscv32));
    for written in targets.clone() {
        for chosen in
            TargetName::ALL.into_iter().filter(|&chosen| machine(chosen) != machine(written))
        {
            let diagnostics = assemble(&starter(written), chosen).diagnostics;
            let words = format!("for {}, but the target is {}", written.title(), chosen.title());
            assert!(diagnostics[0].message.ends_with(&words), "{words}: {diagnostics:#?}");
        }
        let faulty = assemble(&(starter(written) + "\n.nonsense"), written).diagnostics;
        assert_eq!(faulty.len(), 1, "{faulty:#?}");
    }
}

#[test]
fn what_passes_a_limit_is_refused() {
    let cases = [
        (".macro m\nm\n.endm\nm".to_owned(), "nested more than 100 deep"),
        (".rept 1 << 40\nnop\n.endr".to_owned(), "more than 2000000 statements"),
        (".macro m a\nm \\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\n.endm\nm x".to_owned(), "over 32 MiB"),
        (".skip 1 << 50".to_owned(), "over 64 MiB"),
        (".org 1 << 50".to_owned(), "over 64 MiB"),
        (format!(".long {}1", "(".repeat(100_000)), "more than 256 steps"),
        (".set a, b\n.set b, a\n.long a".to_owned(), "circular"),
        ("a: .skip b - a + 1\nb:".to_owned(), "after 200 passes"),
        ("\x7fELF\x02\x01\x01\0".to_owned(), "binary file"),
    ];
    for (source, words) in cases {
        let assembled = assemble(&source, X86_64);
        assert!(assembled.elf.is_none(), "{words}");
        let message = &assembled.diagnostics[0].message;
        assert!(message.contains(words), "{words}: {message}");
    }
}

#[test]
fn line_endings_a_byte_order_mark_and_pasted_spaces_change_nothing() {
    let clean = fixture_text("playground/x86_64/gcc.s");
    let expected = assemble(&clean, X86_64).elf.unwrap();
    for variant in [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.replace('\t', "\u{a0} "),
        clean.trim_end().to_owned(),
    ] {
        assert!(assemble(&variant, X86_64).elf.as_ref() == Some(&expected), "{:?}", &variant[..40]);
    }
}

#[test]
fn clangs_own_directives_are_accepted() {
    let source = function(
        "ret\n.file 1 \"dir\" \"a.c\" md5 0x00112233445566778899aabbccddeeff\n.addrsig\n.addrsig_sym f",
    );
    assert_eq!(assemble(&source, X86_64).diagnostics, []);
}

#[test]
fn the_command_reports_errors_with_status_2_and_assumed_sizes_as_warnings() {
    let run = |body| {
        unwindx()
            .args(["assemble", "-", "--target", "x86_64", "--json"])
            .outcome_with_input(function(body).as_bytes())
    };
    let faulty = run("  .cfi_offset \x1b[2J, 8").expect_status(2);
    assert!(faulty.stdout.is_empty() && faulty.stderr.contains("-:2:15: "), "{faulty:?}");
    assert!(!faulty.stderr.contains('\x1b'), "{faulty:?}");

    let opaque = run("frobnicate %rax\n.cfi_def_cfa_offset 16\nret").expect_status(0);
    assert!(opaque.stderr.contains("-:2:1: `frobnicate` was not encoded"), "{opaque:?}");
    let rows = opaque.json()["rows"].as_array().unwrap().clone();
    assert_eq!(
        rows.iter().map(|row| row["cfa"]["offset"].as_i64().unwrap()).collect::<Vec<_>>(),
        [8, 16]
    );
}

#[test]
fn an_opaque_instruction_leaves_its_function_not_checked() {
    let scratch = unwind_test_support::Scratch::new();
    for (target, mnemonic) in [
        (X86_64, "grow"),
        (I386, "grow"),
        (Aarch64, "grow"),
        (Riscv64, "grow"),
        (Riscv64, "c.grow"),
    ] {
        let source = function(&format!(
            ".type f, %function\n{mnemonic}\n.cfi_adjust_cfa_offset 16\nnop\nret\n.size f, . - f"
        ));
        let object = scratch.write("opaque.o", assemble(&source, target).elf.unwrap());
        let lines = unwindx().args(["check", "--json"]).arg(object).succeed().json_lines();
        assert_eq!(lines.last().unwrap()["summary"]["not_checked"], 1, "{target:?}: {lines:?}");
    }
}
