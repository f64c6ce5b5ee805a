//! Runs a source's statements, then lays the object out and writes it.
//!
//! A statement that fails is reported and skipped, so that one run finds every error.

mod conditions;
mod data;
mod directives;
mod input;
mod instruction;
mod macros;
mod sections;

use std::collections::HashMap;
use std::rc::Rc;

use unwind_isa::Target;
use unwind_protocol::TargetName;
use unwind_protocol::playground::{Assembled, Diagnostic, Placement, StatementKind};

use crate::cfi::Procedures;
use crate::cpu::{self, Context};
use crate::ehabi::Index;
use crate::error::{Limit, Problem, Result};
use crate::expr::{Expr, Value};
use crate::limits;
use crate::object::{Definition, LateProblem, Object, Position, Stream, SymbolKind};
use crate::syntax::{self, Statement, split_label, split_name, without_labels};

pub fn assemble(source: &str, target: TargetName) -> Assembled {
    let mut assembler = Assembler::new(target.into());
    assembler.run(source);
    // An operand may have named a constant that was defined only further down.
    let values = assembler.context.values_known_now();
    if !assembler.has_failed() && values.iter().any(Option::is_some) {
        assembler = Assembler::new(target.into());
        assembler.context.foresee(values);
        assembler.run(source);
    }
    let mut assembled = assembler.finish();
    let is_opaque = |it: &Placement| matches!(it.kind, StatementKind::Opaque { .. });
    if (assembled.elf.is_none() || assembled.placements.iter().any(is_opaque))
        && let Some((likely, warning)) = crate::foreign::hint(source, target)
    {
        assembled.likely_target = Some(likely);
        assembled.diagnostics.insert(0, warning);
    }
    assembled
}

struct Assembler {
    context: Context,
    input: input::Input,
    conditions: Vec<conditions::Condition>,
    macros: HashMap<String, Rc<macros::Macro>>,
    macro_calls: usize,
    /// Other names for registers.
    aliases: HashMap<String, String>,
    previous_stream: Stream,
    pushed_streams: Vec<(Stream, Stream)>,

    /// The kind of mapping symbol last put in each stream.
    mappings: HashMap<Stream, &'static str>,

    frames: Procedures,
    index: Index,
    placed: Vec<Placed>,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
}

struct Placed {
    line: u32,
    column: u32,
    start: Position,
    end: Position,
    kind: StatementKind,
}

impl Assembler {
    fn new(target: Target) -> Self {
        let context = Context::new(target, cpu::of(target));
        Self {
            previous_stream: context.object.stream,
            context,
            input: input::Input::default(),
            conditions: Vec::new(),
            macros: HashMap::new(),
            macro_calls: 0,
            aliases: HashMap::new(),
            pushed_streams: Vec::new(),

            mappings: HashMap::new(),

            frames: Procedures::default(),
            index: Index::default(),
            placed: Vec::new(),
            diagnostics: Vec::new(),
            errors: 0,
        }
    }

    fn object(&mut self) -> &mut Object {
        &mut self.context.object
    }

    fn target(&self) -> Target {
        self.context.object.target
    }

    fn has_failed(&self) -> bool {
        self.errors > 0
    }

    fn run(&mut self, source: &str) {
        if let Err(problem) = self.open(source).and_then(|()| self.run_statements()) {
            return self.fail(problem);
        }
        let open = self.conditions.pop().map(|condition| condition.unclosed());
        for late in open.into_iter().chain(self.frames.unclosed()).chain(self.index.unclosed()) {
            self.report(late);
        }
        if let Err(problem) = self.flush_all_literals() {
            self.fail(problem);
        }
        if !self.has_failed()
            && let Err(late) = self.object().lay_out()
        {
            self.report(late);
        }
    }

    fn open(&mut self, source: &str) -> Result<()> {
        self.object().statement = Statement { line: 1, column: 1, ..Statement::default() };
        if source.len() > limits::SOURCE_BYTES {
            return Err(Limit::Text.into());
        }
        if source.contains('\0') {
            return Err(Problem::Binary);
        }
        self.input.push(syntax::statements(source, &self.context.object), 1, None)
    }

    /// Fails only on a problem that ends assembly.
    fn run_statements(&mut self) -> Result<()> {
        while let Some(statement) = self.input.next()? {
            let text = statement.text.clone();
            self.object().statement = statement;
            match self.statement(&text) {
                Ok(()) => {}
                Err(problem @ Problem::Limit(_)) => return Err(problem),
                Err(problem) if self.errors + 1 >= limits::ERRORS => return Err(problem),
                Err(problem) => self.fail(problem),
            }
        }
        Ok(())
    }

    fn statement(&mut self, mut text: &str) -> Result<()> {
        while let Some((label, rest)) = split_label(text) {
            if self.is_active() {
                self.label(label).unwrap_or_else(|problem| self.fail(problem));
            }
            text = rest;
        }
        let (name, rest) = split_name(text);
        let (lower, rest) = (name.to_ascii_lowercase(), rest.trim_start());
        if let Some(outcome) = self.conditional(&lower, rest) {
            return outcome;
        }
        if text.is_empty() || !self.is_active() {
            Ok(())
        } else if text.starts_with('#') {
            self.warn(Problem::Preprocessor);
            Ok(())
        } else if let Some(value) = rest.strip_prefix('=').filter(|_| !name.is_empty()) {
            self.assign(name, value.trim_start_matches('=').trim_start())
        } else if let Some(register) = rest.strip_prefix(".req ") {
            self.alias(name, register.trim_start());
            Ok(())
        } else if let Some(definition) = self.macros.get(&lower).cloned() {
            self.call_macro(&definition, rest)
        } else if name.starts_with('.') {
            self.directive(&lower, rest)
        } else {
            self.instruction(text)
        }
    }

    fn label(&mut self, name: &str) -> Result<()> {
        let here = self.object().here();
        let id = self.object().symbols.define(name, Definition::Label(here))?;
        let symbol = &mut self.context.object.symbols[id];
        symbol.is_thumb = self.context.mode.is_thumb;
        if !symbol.is_temporary() && std::mem::take(&mut self.context.next_label_is_thumb_function)
        {
            symbol.kind = SymbolKind::Function;
        }
        Ok(())
    }

    fn assign(&mut self, name: &str, text: &str) -> Result<()> {
        if name == "." {
            return self.org(text);
        }
        if text.starts_with('%') || self.aliases.contains_key(text) {
            self.alias(name, text);
            return Ok(());
        }
        let expr = self.context.expr(text)?;
        let value = match expr.value(self.object()) {
            Err(problem @ (Problem::DivisionByZero | Problem::Limit(_))) => return Err(problem),
            value => value.ok().and_then(Value::constant),
        };
        let expr = value.map_or(expr, Expr::Number);
        self.object().symbols.define(name, Definition::Equated(expr)).map(drop)
    }

    fn alias(&mut self, name: &str, register: &str) {
        let register = self.aliases.get(register).map_or(register, String::as_str).to_owned();
        self.aliases.insert(name.to_owned(), register);
    }

    fn without_aliases(&self, text: &str) -> String {
        syntax::replace_names(text, |name| self.aliases.get(name).map(String::as_str))
    }

    fn place(&mut self, start: Position, kind: StatementKind) {
        let end = self.object().here();
        let written = self.context.object.statement.written();
        let labels = &written.text[..written.text.len() - without_labels(&written.text).len()];
        let column = written.column + labels.chars().count() as u32;
        self.placed.push(Placed { line: written.line, column, start, end, kind });
    }

    fn fail(&mut self, problem: Problem) {
        self.report((self.context.object.statement.clone(), problem));
    }

    fn report(&mut self, (statement, problem): LateProblem) {
        self.errors += 1;
        if self.errors <= limits::ERRORS {
            self.diagnostics.push(problem.at(&statement, true));
        }
    }

    fn warn(&mut self, problem: Problem) {
        if self.diagnostics.len() < limits::ERRORS {
            self.diagnostics.push(problem.at(&self.context.object.statement, false));
        }
    }

    fn finish(mut self) -> Assembled {
        let mut assembled = Assembled::default();
        if !self.has_failed() {
            match self.write() {
                Ok(written) => assembled = written,
                Err(problems) => problems.into_iter().for_each(|late| self.report(late)),
            }
        }
        self.diagnostics.sort_by_key(|diagnostic| (diagnostic.line, diagnostic.column));
        self.diagnostics.dedup();
        Assembled { diagnostics: self.diagnostics, ..assembled }
    }

    fn write(&mut self) -> Result<Assembled, Vec<LateProblem>> {
        let object = &mut self.context.object;
        self.frames.write(object).map_err(|problem| vec![(object.statement.clone(), problem)])?;
        let file = object.write()?;
        let placements =
            self.placed.iter().filter_map(|&Placed { line, column, start, end, kind }| {
                let (section, offset) = (*file.indices.get(&start.section)?, object.address(start));
                Some(Placement {
                    line,
                    column,
                    section,
                    offset,
                    size: object.address(end) - offset,
                    kind,
                })
            });
        let placements = placements.collect();
        Ok(Assembled { elf: Some(file.bytes), placements, ..Assembled::default() })
    }
}
