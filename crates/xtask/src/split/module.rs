//! Who calls whom in a WebAssembly module.

use anyhow::{Result, ensure};
use wasmparser::{
    ElementItems, ExternalKind, KnownCustom, Name, Operator, Parser, Payload, TypeRef,
};

/// The compiler merges equal copies of a library's generic function under any one of their names.
const LIBRARIES: [&str; 5] = ["core::", "alloc::", "std::", "hashbrown::", "yew::"];
/// A copy of this size has our own code inlined in it.
const SURELY_ITS_OWN: usize = 1024;

/// Functions are counted from the first that is not imported.
#[derive(Default)]
pub struct Module {
    imported: usize,
    names: Vec<String>,
    sizes: Vec<usize>,
    calls: Vec<Vec<usize>>,
    /// Those that are exported, or may be called through a pointer.
    roots: Vec<usize>,
    pub without_names: Vec<u8>,
}

impl Module {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let (mut module, mut start) = (Self { without_names: bytes.into(), ..Self::default() }, 0);
        for payload in Parser::new(0).parse_all(bytes) {
            let payload = payload?;
            let end = payload.as_section().map_or(start, |(_, range)| range.end as usize);
            if matches!(&payload, Payload::CustomSection(section) if section.name() == "name") {
                module.without_names.drain(start..end);
            }
            module.add(payload)?;
            start = end;
        }
        ensure!(module.names.iter().any(|it| !it.is_empty()), "the module has no names to go by");
        Ok(module)
    }

    fn add(&mut self, payload: Payload) -> Result<()> {
        let imported = self.imported;
        let own = |index: u32| (index as usize).checked_sub(imported);
        match payload {
            Payload::ImportSection(imports) => {
                let imports = imports.into_imports().flatten();
                self.imported = imports.filter(|it| matches!(it.ty, TypeRef::Func(_))).count();
            }
            Payload::ExportSection(exports) => {
                let functions =
                    exports.into_iter().flatten().filter(|it| it.kind == ExternalKind::Func);
                self.roots.extend(functions.filter_map(|export| own(export.index)));
            }
            Payload::ElementSection(elements) => {
                for element in elements {
                    let ElementItems::Functions(functions) = element?.items else { continue };
                    self.roots.extend(functions.into_iter().flatten().filter_map(own));
                }
            }
            Payload::CodeSectionEntry(body) => {
                let callee = |operator| match operator {
                    Operator::Call { function_index } => own(function_index),
                    _ => None,
                };
                let operators = body.get_operators_reader()?.into_iter().flatten();
                self.calls.push(operators.filter_map(callee).collect());
                self.sizes.push(body.as_bytes().len());
                self.names.push(String::new());
            }
            Payload::CustomSection(section) => {
                let KnownCustom::Name(parts) = section.as_known() else { return Ok(()) };
                for part in parts {
                    let Name::Function(names) = part? else { continue };
                    for naming in names.into_iter().flatten() {
                        let Some(at) = own(naming.index) else { continue };
                        // A crate's name has a hash after it, in brackets.
                        self.names[at] = naming.name.split(['[', ']']).step_by(2).collect();
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The functions that can be reached without passing through one whose name has any of `parts`.
    pub fn kept(&self, parts: &[&str]) -> impl Iterator<Item = usize> + use<> {
        let goes = |at: usize| {
            let name = self.names[at].trim_start_matches('<');
            let may_be_shared = self.sizes[at] < SURELY_ITS_OWN
                && LIBRARIES.iter().any(|path| name.starts_with(path));
            !may_be_shared && parts.iter().any(|part| name.contains(part))
        };

        let mut pending = self.roots.clone();
        let mut is_kept = vec![false; self.calls.len()];
        while let Some(at) = pending.pop() {
            if !is_kept[at] && !goes(at) {
                is_kept[at] = true;
                pending.extend(&self.calls[at]);
            }
        }
        (0..is_kept.len()).filter(move |&at| is_kept[at])
    }
}

#[test]
fn a_helper_stays_only_if_what_stays_can_reach_it() {
    let module = Module {
        names: ["main", "run::step", "shared", "helper"].map(String::from).into(),
        sizes: vec![10; 4],
        calls: vec![vec![1, 2], vec![2, 3], vec![], vec![]],
        roots: vec![0],
        ..Module::default()
    };
    assert_eq!(Vec::from_iter(module.kept(&["run::"])), [0, 2]);
}
