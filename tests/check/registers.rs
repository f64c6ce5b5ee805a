//! Instructions whose effect on a saved register is easy to miss. gas encodes them, and the
//! architecture manuals say what they write.

use std::collections::BTreeSet;

use unwind_test_support::{Run, Scratch, target};

use crate::Report;

/// Checks a function for each body, and returns the bodies that drew an error.
fn wrong<'a>(key: &str, opening: &str, frame: &str, bodies: &[&'a str]) -> BTreeSet<&'a str> {
    let function = |(at, body): (usize, &&str)| {
        let code = frame.replace("BODY", body);
        format!(
            ".type f{at}, %function\nf{at}: .cfi_startproc\n{code}\n.cfi_endproc\n.size f{at}, .-f{at}\n"
        )
    };
    let functions: String = bodies.iter().enumerate().map(function).collect();
    let scratch = Scratch::new();
    let (source, object) =
        (scratch.write("case.s", format!("{opening}\n{functions}")), scratch.join("case.o"));
    target(key).tool("as").arg(source).arg("-o").arg(&object).succeed();
    let report = Report::of(&object);
    assert_eq!(report.not_checked, 0, "{:?}", report.findings);
    let names = report.with("severity", "error").filter_map(|it| it["function"].as_str());
    names.map(|name| bodies[name[1..].parse::<usize>().unwrap()]).collect()
}

#[track_caller]
fn expect(key: &str, opening: &str, frame: &str, faulty: &[&str], sound: &[&str]) {
    let found = wrong(key, opening, frame, &[faulty, sound].concat());
    assert_eq!(found, BTreeSet::from_iter(faulty.iter().copied()), "{opening}");
}

#[test]
#[ignore = "live: needs the cross assemblers"]
fn a_vector_write_overwrites_the_saved_register_in_it() {
    expect(
        "aarch64",
        ".arch armv9-a+sve2",
        "str d8, [sp, -8]; BODY; ldr d8, [sp, -8]; ret",
        &[
            "mov z8.d, #1",
            "add z8.s, z0.s, z1.s",
            "fadd z8.s, z0.s, z1.s",
            "zip1 z8.b, z0.b, z1.b",
            "ld1w z8.s, p0/z, [x0]",
            "ld3w {z6.s-z8.s}, p0/z, [x0]",
            "ld2b {z7.b, z8.b}, p0/z, [x0, x1]",
            "ld1d z8.d, p0/z, [x0, z1.d]",
            "ld1rw z8.s, p0/z, [x0]",
            "uaddv d8, p0, z0.s",
            "incd z8.d",
            "incp z8.d, p0.d",
            "sdot z8.s, z0.b, z1.b",
            "lasta d8, p0, z0.d",
        ],
        &[
            "ptrue p8.b",
            "cmpeq p8.s, p0/z, z0.s, z1.s",
            "fcmgt p8.s, p0/z, z0.s, z1.s",
            "fcmeq p8.s, p0/z, z0.s, #0.0",
            "whilelo p8.s, x0, x1",
            "zip1 p8.b, p0.b, p1.b",
            "match p8.b, p0/z, z0.b, z1.b",
            "ldr p8, [x0]",
            "st1w z8.s, p0, [x0]",
            "cntd x8",
            "prfb pstl1keep, p0, [x0]",
            "prfw pstl1keep, p0, [x0, x1, lsl 2]",
            "prfd pstl1keep, p0, [x0, z0.d, lsl 3]",
            "prfb pstl1keep, p0, [z0.d]",
            "ld2w {z6.s, z7.s}, p0/z, [x0]",
            "lastb x8, p0, z0.d",
        ],
    );
    for set in [".arm", ".thumb"] {
        expect(
            "arm",
            &format!(".syntax unified; .arch armv7-a; .fpu neon-vfpv4; {set}"),
            "vstr d8, [sp, #-16]; vstr d9, [sp, #-8]; .cfi_offset d8, -16; BODY; \
             vldr d8, [sp, #-16]; vldr d9, [sp, #-8]; bx lr",
            &[
                "vzip.8 q0, q4",
                "vuzp.16 d0, d9",
                "vtrn.32 q0, q4",
                "vswp d0, d9",
                "vadd.i8 q4, q0, q1",
                "vmull.u8 q4, d0, d1",
                "vmull.u16 q4, d0, d1[0]",
                "vmul.i16 q4, q0, d1[0]",
                "vmovl.u8 q4, d0",
                "vshll.i8 q4, d0, #8",
                "vmov.i8 q4, #0",
                "vdup.8 q4, r0",
                "vcvt.f32.f16 q4, d0",
                "vext.8 q4, q0, q1, #1",
                "vld2.8 {d8, d9}, [r0]",
                "vld3.8 {d5, d7, d9}, [r0]",
                "vld2.16 {d7[0], d9[0]}, [r0]",
                "vld1.8 {d8[], d9[]}, [r0]",
            ],
            &[
                "vzip.8 d0, d8",
                "vadd.i8 d8, d0, d1",
                "vaddhn.i16 d8, q0, q1",
                "vmovn.i16 d8, q0",
                "vqmovn.s16 d8, q0",
                "vrshrn.i16 d8, q0, #1",
                "vtbx.8 d8, {d0}, d1",
                "vmul.i16 d8, d0, d1[0]",
                "vdup.8 d8, r0",
                "vcvt.f16.f32 d8, q0",
                "vneg.s8 q0, q4",
                "vld2.8 {d6, d8}, [r0]",
            ],
        );
    }
    expect(
        "s390x",
        ".machine z13",
        "ldr %f0, %f8; BODY; ldr %f8, %f0; br %r14",
        &["vlm %v7, %v8, 0(%r2)"],
        &["vlm %v1, %v7, 0(%r2)", "vlm %v23, %v25, 0(%r2)"],
    );
}

#[test]
#[ignore = "live: needs the cross assemblers"]
fn a_condition_field_needs_the_column_that_its_abi_reads() {
    let frame = "mfcr 12; stw 12, 8(1); BODY; lwz 12, 8(1); mtcrf 0x38, 12; blr";
    let faulty =
        ["cmpdi 2, 3, 0", "mcrf 4, 0", "fcmpu 3, 1, 2", "crxor 9, 9, 9", ".cfi_offset 70, 16"];
    let sound = [
        "cmpdi 5, 3, 0",
        ".cfi_offset 70, 8; cmpdi 2, 3, 0",
        ".cfi_register 70, 12; cmpdi 2, 3, 0; .cfi_offset 70, 8",
    ];
    // In ELFv1, cr2's column stands for all three.
    let shared = [".cfi_offset 70, 8; cmpdi 4, 3, 0"];
    expect("ppc64", ".abiversion 1", frame, &faulty, &[&sound[..], &shared].concat());
    expect("ppc64le", ".abiversion 2", frame, &[&faulty[..], &shared].concat(), &sound);
}

#[test]
#[ignore = "live: needs the cross assemblers"]
fn constants_and_the_profiling_hook_are_followed() {
    expect(
        "s390x",
        ".section .rodata; size: .quad 5000000; .text",
        "slgfi %r15, 5000000; .cfi_adjust_cfa_offset 5000000; BODY; br %r14",
        &[
            "bras %r1, 1f; .quad 0x123456789; 1: algfi %r15, 5000000",
            "lgr %r2, %r3; .cfi_register 9, 34; algfi %r15, 5000000; .cfi_def_cfa_offset 160",
        ],
        &[
            "bras %r1, 1f; .quad 0x123456789; 1: algfi %r15, 5000000; .cfi_def_cfa_offset 160",
            "larl %r1, size; ag %r15, 0(%r1); .cfi_def_cfa_offset 160",
        ],
    );
    expect(
        "arm",
        ".arch armv7-a",
        "push {lr}; .cfi_def_cfa_offset 4; bl __gnu_mcount_nc; BODY; bx lr",
        &["nop"],
        &[".cfi_def_cfa_offset 0"],
    );
}
