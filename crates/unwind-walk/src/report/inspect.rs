//! What debug info and the user's watches say about a frame.

use std::sync::Arc;

use unwind_core::Program;
use unwind_debug::{Inspector, Scope, Standing, Thread};
use unwind_isa::Target;
use unwind_protocol::stack::{Inspection, VariableView};
use unwind_protocol::{Address, Register};

use super::{Report, hex};
use crate::watch;

impl Thread for Report<'_> {
    fn target(&self) -> Target {
        self.process.target()
    }

    fn standing(&self, frame: usize) -> Option<Standing> {
        let frame = self.walk.frames.get(frame)?;
        Some(Standing {
            lookup_pc: frame.lookup_pc(),
            cfa: frame.cfa,
            is_interrupted: frame.is_interrupted,
        })
    }

    fn register(&self, frame: usize, register: Register) -> Option<u64> {
        self.frame(frame).register(register).value()
    }

    fn upper_half(&self, frame: usize, register: Register) -> Option<u64> {
        self.process.capture.registers.upper_halves.get(&register).copied().filter(|_| frame == 0)
    }

    fn read(&self, address: u64, buffer: &mut [u8]) -> Option<()> {
        self.process.read(address, buffer)
    }

    fn is_in_module(&self, address: u64) -> bool {
        self.process.layout.module_at(address).is_some()
    }

    fn program_at(&self, address: u64) -> Option<(&Arc<Program>, Address)> {
        self.process.program_at(address)
    }
}

impl Report<'_> {
    /// All that the page shows inside a frame.
    pub fn inspect(&self, inspector: &Inspector, index: usize, watches: &[String]) -> Inspection {
        let Some(frame) = self.walk.frames.get(index) else { return Inspection::default() };
        let scopes = inspector.scopes(self, index);
        let places: Vec<_> = scopes.iter().map(Scope::title).collect();
        let heading = match inspector.source(self, index) {
            _ if !scopes.is_empty() => places.join(", inlined in "),
            Some(source) => format!("{source}; the debug info describes no variables here"),
            None => {
                "No debug info covers this frame. Build with -g, or add the debug file.".to_owned()
            }
        };
        let is_shared = scopes.len() > 1;
        let views = scopes.iter().flat_map(|scope| {
            scope.variables.iter().map(move |variable| VariableView {
                name: if is_shared {
                    format!("{}::{}", scope.function, variable.name)
                } else {
                    variable.name.clone()
                },
                type_name: variable.type_name.clone(),
                value: variable.value.clone(),
                location: variable.remark(),
                slot: variable.address,
            })
        });
        let watches = watch::values(self.process, frame, watches).into_iter();
        Inspection {
            heading,
            variables: views.collect(),
            watches: watches
                .map(|value| value.map(hex).map_err(|error| error.to_string()))
                .collect(),
        }
    }
}
