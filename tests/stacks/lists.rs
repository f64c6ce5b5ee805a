//! Lists of frames, in the shapes that kernels, debuggers and C libraries give them.

use std::fs;
use std::process::Command;

use serde_json::Value;
use unwind_test_support::{Run, Scratch, check_each, fixture};

use crate::frames::{assert_says, json, list, unwind};

/// Each frame's function, or else its PC.
fn names(walk: &Value) -> String {
    let name =
        |frame: &Value| frame["function"].as_str().or(frame["pc"].as_str()).map(String::from);
    Vec::from_iter(list(&walk["frames"]).iter().filter_map(name)).join(" ")
}

#[test]
fn a_list_has_the_frames_of_one_trace_and_needs_no_file_if_it_shows_its_cpu() {
    let cases = [
        (
            "PC is at leaf+0xc/0x80 [drv]
             LR is at mid+0x1c/0x80 [drv]
             Register r4 information: 2-page vmalloc region allocated at kernel_clone+0x9c/0x3a0
             Call trace:
              leaf [drv] from mid+0x1c/0x80 [drv]
              mid [drv] from top+0x1c/0x80 [drv]",
            "leaf mid top",
        ),
        (
            "RIP: 0010:[<ffffffffa000000a>]  [<ffffffffa000000a>] leaf+0xa/0x20 [drv]
             Call Trace:
              <IRQ>  [<ffffffffa0000030>] mid+0x10/0x20 [drv]
             RIP  [<ffffffffa000000a>] leaf+0xa/0x20 [drv]",
            "leaf mid",
        ),
        (
            "INFO: task kworker:12 blocked for more than 120 seconds.
             Call Trace:
              schedule+0x10/0x20
             BUG: kernel NULL pointer dereference, address: 0000000000000000
             RIP: 0010:leaf+0xa/0x20 [drv]
             Call Trace:
              vfs_read+0x10/0x20",
            "leaf vfs_read",
        ),
        ("pc : 0x0\nlr : mid+0x1c/0x80\nCall trace:\n 0x0\n top+0x1c/0x80", "0x0 mid top"),
        (
            "RIP: 0010:0x0\nCall Trace:\n mid+0x10/0x20\n 0xffffffffc0a01234\nRIP: 0033:0x7f001234",
            "0x0 mid 0xffffffffc0a01234",
        ),
        (
            "*** *** *** ***
             ABI: 'arm'
                 ip  00000000  sp  ffd1c000  lr  e8a38a21  pc  e8a38a34
             backtrace:
                   #00 pc 00038a34  /system/lib/libc.so (abort+172)
                   #01 pc 00010339  /data/libk.so (fail+8)",
            "abort fail",
        ),
    ];
    check_each(cases, |&(text, expected)| {
        let found = names(&json(&mut unwind(Scratch::new().write("text", text))));
        (found == expected).then_some(()).ok_or(found)
    });
}

#[test]
fn a_null_pc_is_in_no_module() {
    let text = Scratch::new();
    let text = text.write("text", "RIP: 0010:0x0\nCall Trace:\n scan_channels+0x38/0x70 [sampler]");
    let walk = json(unwind(text).arg(fixture("dumps/kernel-oops/sampler.ko")));
    assert_eq!(names(&walk), "0x0 scan_channels");
}

#[test]
fn a_line_of_pairs_from_esp_idf_is_a_list() {
    let (folder, scratch) = (fixture("dumps/rv32-panic"), Scratch::new());
    let expected: Value =
        serde_json::from_slice(&fs::read(folder.join("expect.json")).unwrap()).unwrap();
    let truth = &expected[0]["first"];
    let pair = |frame: &Value| format!(" {}:0x3fc8c6f0", frame["pc"].as_str().unwrap());
    let line = format!("Backtrace:{}", String::from_iter(list(&truth["frames"]).iter().map(pair)));
    assert_eq!(
        names(&json(unwind(scratch.write("text", line)).arg(folder.join("app.elf")))),
        names(truth)
    );
}

#[test]
#[ignore = "live: needs g++, gdb and c++filt"]
fn a_programs_lists_find_its_build_and_its_thread() {
    let scratch = Scratch::new();
    scratch.write(
        "a.cc",
        "#include <execinfo.h>
        #include <pthread.h>
        #include <unistd.h>
        [[gnu::noipa]] int inner(int *p) { void *at[9]; backtrace_symbols_fd(at, backtrace(at, 9), 1); return *p; }
        [[gnu::noipa]] int outer(int (*f)(int *)) { return f(0) + 1; }
        static void *idle(void *) { pause(); return 0; }
        int main() { pthread_t id; pthread_create(&id, 0, idle, 0); return outer(inner) + 1; }",
    );
    let script = "mkdir debug release
        g++ -g -O0 -rdynamic a.cc -o debug/app
        g++ -g -O2 -rdynamic a.cc -o release/app
        cp release/app app
        ./app >glibc || true
        c++filt <glibc >demangled
        gdb -nx -batch -ex 'run >/dev/null' -ex 'thread apply all bt' app >threads
        gdb -nx -batch -ex 'run >/dev/null' -ex bt -ex 'info registers' app >registers
        rm app";
    Command::new("sh").args(["-ec", script]).current_dir(scratch.path()).succeed();

    for name in ["glibc", "demangled", "threads", "registers"] {
        let walk = json(unwind(scratch.join(name)).arg(scratch.join("release/app")));
        // gdb gives no address for a frame at the start of a line, so only its own name is known.
        assert_says(names(&walk).replace("_Z5innerPi", "inner"), "inner _Z5outerPFiPiE main");
    }
    let [searched, given] = [&["--search", "."][..], &["release/app"]]
        .map(|files| json(unwind("glibc").args(files).current_dir(scratch.path())));
    assert_eq!(searched["frames"], given["frames"]);
}
