//! Cuts the page's and the worker's modules in two: what starts, and a rest that loads later.
//!
//! The text files here say what goes. `web/static/rest.js` fetches it if it is called too soon, so
//! a function on the wrong side costs a wait, and never an answer.

mod module;

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use self::module::Module;
use crate::shell::{Run, say};
use crate::tools::{BINARYEN, Toolbox, has_binaryen};

/// Each module's name, what loads later, and how far to favour size over speed.
const MODULES: [(&str, Option<&str>, &str); 3] = [
    ("unwind-web", Some(include_str!("unwind-web.txt")), "-Oz"),
    ("unwind-worker", Some(include_str!("unwind-worker.txt")), "-Os"),
    ("unwind-asm-worker", None, "-Oz"),
];
const EMPTY_MODULE: &[u8] = b"\0asm\x01\0\0\0";

/// The page fetches its rest in any case.
pub fn leave_whole(site: &Path) -> Result<()> {
    Ok(fs::write(site.join("unwind-web_rest.wasm"), EMPTY_MODULE)?)
}

pub fn split(site: &Path, tools: &Toolbox) -> Result<()> {
    let has_binaryen = has_binaryen(tools);
    if !has_binaryen {
        say(&format!(
            "with binaryen {BINARYEN} or micromamba on PATH, the site would start sooner"
        ));
        leave_whole(site)?;
    }

    for (name, later, level) in MODULES {
        let [main, rest] = ["_bg", "_rest"].map(|end| site.join(format!("{name}{end}.wasm")));
        let module = Module::read(&fs::read(&main)?)?;
        fs::write(&main, &module.without_names)?;
        if !has_binaryen {
            continue;
        }

        if let Some(later) = later {
            cut(&module, later, [&main, &rest], tools)?;
            import_placeholders(&site.join(format!("{name}.js")))?;
        }
        for part in [main, rest].iter().filter(|part| part.exists()) {
            // The lowest addresses are the far end of Rust's stack.
            let mut optimise = tools.command("wasm-opt");
            optimise.arg(part).args([level, "--low-memory-unused", "-o"]).arg(part).run()?;
        }
    }
    Ok(())
}

fn cut(module: &Module, later: &str, [main, rest]: [&Path; 2], tools: &Toolbox) -> Result<()> {
    // With no names, binaryen calls each function by its position.
    let parts = Vec::from_iter(later.lines().filter(|it| !it.is_empty() && !it.starts_with('#')));
    let list = main.with_extension("txt");
    fs::write(&list, String::from_iter(module.kept(&parts).map(|at| format!("{at}\n"))))?;

    let mut split = tools.command("wasm-split");
    split.arg(main).arg(format!("--keep-funcs=@{}", list.display()));
    split.arg("-o1").arg(main).arg("-o2").arg(rest).run()?;
    Ok(fs::remove_file(list)?)
}

/// wasm-bindgen's script takes no imports from its caller. It keeps the module's exports in `wasm`.
fn import_placeholders(glue: &Path) -> Result<()> {
    const OWN: &str = "_bg.js\": import0,";
    let script = fs::read_to_string(glue)?;
    ensure!(script.matches(OWN).count() == 1, "{} lists its imports anew", glue.display());
    let added = format!("{OWN} placeholder: self.rest.placeholders(() => wasm),");
    Ok(fs::write(glue, script.replace(OWN, &added))?)
}
