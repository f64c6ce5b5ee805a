//! Whole programs: every step's PC and known registers are qemu's.

use std::path::Path;

use unwind_protocol::scenario::{Edits, Method};
use unwind_protocol::{Register, TargetName};
use unwind_run::{Origin, Runner};
use unwind_stack::{Capture, Layout};
use unwind_test_support::{Cpu, Scratch, Stub, Target, all_targets, check_each, hex};
use unwind_walk::Process;

use crate::building::{compile, link};
use crate::{open, run};

/// Runs the program here and in qemu side by side, from the registers that it starts with there.
///
/// Gives the PCs from `entry` until it returns, and its result.
fn side_by_side(target: Target, path: &Path) -> Result<(Vec<u64>, u64), String> {
    let (cpu, program) = (Cpu::named(target.key), open(path));
    let (machine, mut stub) = (program.image.target, Stub::start(target, path));
    let (abi, semantics) = (machine.abi().unwrap(), machine.semantics().unwrap());
    let first = cpu.registers(&mut stub);
    let general = || abi.general.iter().map(|&number| Register(number));
    let registers = general().map(|register| (register, first[usize::from(register.0)])).collect();
    let edits = Edits { pc: Some(first[usize::from(cpu.pc)]), registers, ..Edits::default() };
    let capture = Capture::new(machine).edited(&edits);
    let layout = Layout::new(&capture, std::slice::from_ref(&program), &Default::default());
    let process = Process::new(capture, layout);
    let mut runner =
        Runner::new(&process, &process.walk(Method::Auto), Origin::Example, Method::Auto).unwrap();

    let (entry, end) = (
        program.function_at(program.resolve("entry").unwrap()).unwrap(),
        program.resolve("exit_now").unwrap().0,
    );
    let (mut trace, mut before) = (Vec::new(), runner.pc());
    loop {
        let (theirs, ours) = (cpu.registers(&mut stub), runner.process().capture);
        let pc = theirs[usize::from(cpu.pc)];
        let differs =
            |it: &Register| ours.register(*it).is_some_and(|own| own != theirs[usize::from(it.0)]);
        if let Some(what) = general()
            .find(differs)
            .map(|it| machine.register_name(it).to_string())
            .or((runner.pc() != pc).then(|| "pc".into()))
        {
            return Err(format!("{what} is wrong after `{}` at {before:#x}", runner.spell(before)));
        } else if runner.sp().is_none() {
            return Err(format!("sp is unknown after `{}` at {before:#x}", runner.spell(before)));
        } else if pc == end {
            let is_in_entry = |pc: &u64| (entry.start.0..entry.end.0).contains(pc);
            let own = trace.iter().position(is_in_entry).unwrap()
                ..=trace.iter().rposition(is_in_entry).unwrap();
            let result = match semantics.arguments.first() {
                Some(&register) => theirs[usize::from(register)],
                None => cpu.number(&stub.read(theirs[usize::from(cpu.sp)] + 4, 4)),
            };
            return Ok((trace[own].to_vec(), result));
        }
        trace.push(pc);
        before = pc;
        runner.step(None).map_err(|ending| runner.explain(&ending, pc).message.to_string())?;
        assert!(stub.step());
    }
}

fn try_build(target: Target, compiler: &str, flags: &str) -> Result<(), String> {
    let folder = Scratch::new();
    let object = compile(
        &folder,
        target,
        compiler,
        "program.c",
        &format!("-ffreestanding -fno-stack-protector {flags}"),
    );
    let program = link(&folder, target, &object);
    let (pcs, result) = side_by_side(target, &program)?;
    assert!(pcs.len() > 500, "only {} steps were compared", pcs.len());

    let (lines, end) = run(&program, "entry", &["--arg", "5"]);
    if end["result"] != format!("{result:#x}") {
        return Err(format!("qemu has {result:#x}, and the CLI {end}"));
    }
    // A call from the same file skips the instructions that find the TOC.
    let ours =
        Vec::from_iter(lines.iter().map(|line| hex(&line["pc"])).skip_while(|&pc| pc != pcs[0]));
    if !ours.starts_with(&pcs) || ours.len() > pcs.len() + 20 || lines.last().unwrap()["depth"] != 0
    {
        return Err(format!("the CLI takes {} steps, and qemu {}", ours.len(), pcs.len()));
    }
    // GCC describes every instruction, but for the last few of a frame that it has realigned.
    // Its library has faults of its own, and so has its call of the routine that restores registers.
    let program = open(&program);
    let is_judged = |line: &&serde_json::Value| {
        let place = program.describe(unwind_protocol::Address(hex(&line["pc"])));
        compiler == "gcc"
            && !flags.contains("-msave-restore")
            && target.key != "arm"
            && !place.starts_with("aligned")
            && !place.starts_with("__")
    };
    match lines.iter().filter(is_judged).find(|line| !line["wrong"].is_null()) {
        Some(line) => Err(format!("a right table is called wrong: {line}")),
        None => Ok(()),
    }
}

#[test]
#[ignore = "live: needs the compilers and qemu"]
fn every_step_of_a_program_is_qemus() {
    let kinds = ["gcc", "clang"]
        .into_iter()
        .flat_map(|compiler| ["-O0", "-O2", "-Os -fPIC"].map(|flags| (compiler, flags)));
    let builds = all_targets().flat_map(|target| {
        kinds.clone().map(move |(compiler, flags)| (target.key, compiler, flags))
    });
    let newer = [
        ("x86_64", "gcc", "-O2 -march=haswell -fno-tree-vectorize"),
        ("arm", "gcc", "-O2 -marm -mcpu=cortex-a15"),
        ("arm", "clang", "-O2 -mthumb"),
        ("ppc64le", "gcc", "-O2 -mcpu=power10 -fno-tree-vectorize"),
        ("riscv64", "gcc", "-O2 -march=rv64gc_zba_zbb_zbs"),
        ("riscv64", "gcc", "-Os -msave-restore"),
        ("s390x", "gcc", "-O2 -march=z14 -fno-tree-vectorize"),
    ];
    check_each(builds.chain(newer), |&(key, compiler, flags)| {
        try_build(unwind_test_support::target(key), compiler, flags)
    });
}

#[test]
#[ignore = "live: needs the compilers and qemu"]
fn objects_libraries_and_links_give_the_programs_result() {
    check_each(unwind_test_support::TARGETS, |&target| {
        let folder = Scratch::new();
        let object = compile(
            &folder,
            target,
            "gcc",
            "program.c",
            "-O1 -fPIC -ffreestanding -fstack-protector-all",
        );
        let library = folder.join("library.so");
        unwind_test_support::Run::succeed(
            target.tool("gcc").args(["-shared", "-o"]).arg(&library).arg(&object),
        );
        let plain = Scratch::new();
        let program = link(
            &plain,
            target,
            &compile(&plain, target, "gcc", "program.c", "-O1 -ffreestanding -fno-stack-protector"),
        );
        let expected = format!("{:#x}", side_by_side(target, &program)?.1);

        let (_, end) = run(&library, "entry", &["--arg", "5"]);
        let (_, linked) = run(
            &folder.write("link", crate::timeline::link_to_run(&library, "entry", "5", 3)),
            "entry",
            &["--arg", "5"],
        );
        if end["result"] != expected || linked["result"] != expected {
            return Err(format!("qemu has {expected}, the library {end} and its link {linked}"));
        }
        same_results(&object, &program, &CALLS)?;
        same_results(&object, &program, &[("through", ["twice", "8"])])
    });
}

#[test]
#[ignore = "live: needs the compilers and qemu"]
fn playground_source_gives_the_programs_result() {
    check_each(all_targets(), |&target| {
        let (folder, flags) =
            (Scratch::new(), ["-O1", "-ffreestanding", "-fno-stack-protector", "-fno-pie"]);
        let program =
            link(&folder, target, &compile(&folder, target, "gcc", "program.c", &flags.join(" ")));
        let mut compiler = target.tool("gcc");
        compiler.args(flags).args(["-S", "-o-"]).arg(unwind_test_support::fixture("run/program.c"));
        let text = unwind_test_support::Run::succeed(&mut compiler).stdout;
        let name = TargetName::from_key(target.key).unwrap();
        let object = folder.write("playground.o", unwind_asm::assemble(&text, name).elf.unwrap());

        same_results(&object, &program, &CALLS)
    });
}

/// An object calls the compiler's own library for some arithmetic, so these do none.
const CALLS: [(&str, [&str; 2]); 4] = [
    ("choose", ["4", "3"]),
    ("choose", ["6", "200"]),
    ("lookup", ["2", "1"]),
    ("on_stack", ["4", "0"]),
];

fn same_results(object: &Path, program: &Path, calls: &[(&str, [&str; 2])]) -> Result<(), String> {
    for (function, [first, second]) in calls {
        let arguments = ["--arg", first, "--arg", second];
        let [ours, theirs] = [object, program].map(|file| run(file, function, &arguments).1);
        if ours["result"].is_null() || ours["result"] != theirs["result"] {
            return Err(format!("{function}: the object has {ours}, and the program {theirs}"));
        }
    }
    Ok(())
}
