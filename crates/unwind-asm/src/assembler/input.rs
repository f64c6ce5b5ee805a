//! The statements still to run: the source, and above it the macros and repeats in progress.

use crate::error::{Limit, Problem, Result};
use crate::limits;
use crate::syntax::{Statement, split_name, without_labels};

#[derive(Default)]
pub(super) struct Input {
    blocks: Vec<Block>,
    statements_run: usize,
    bytes_run: usize,
}

struct Block {
    statements: Vec<Statement>,
    next: usize,
    rounds_left: u64,
    /// For a macro, how many conditions were open at its call.
    conditions: Option<usize>,
}

impl Input {
    pub fn push(
        &mut self,
        statements: Vec<Statement>,
        rounds: u64,
        conditions: Option<usize>,
    ) -> Result<()> {
        if self.blocks.len() > limits::NESTING {
            return Err(Limit::Nesting.into());
        }
        if (statements.len() as u64).saturating_mul(rounds) > limits::STATEMENTS as u64 {
            return Err(Limit::Statements.into());
        }
        if rounds > 0 && !statements.is_empty() {
            self.blocks.push(Block { statements, next: 0, rounds_left: rounds - 1, conditions });
        }
        Ok(())
    }

    pub fn next(&mut self) -> Result<Option<Statement>> {
        while let Some(block) = self.blocks.last_mut() {
            if block.next == block.statements.len() && block.rounds_left > 0 {
                (block.next, block.rounds_left) = (0, block.rounds_left - 1);
            }
            if let Some(statement) = self.next_of_block()? {
                return Ok(Some(statement));
            }
            self.blocks.pop();
        }
        Ok(None)
    }

    fn next_of_block(&mut self) -> Result<Option<Statement>> {
        let Some(block) = self.blocks.last_mut() else { return Ok(None) };
        let Some(statement) = block.statements.get(block.next).cloned() else { return Ok(None) };
        block.next += 1;
        self.count(statement.text.len())?;
        Ok(Some(statement))
    }

    /// Counts one statement of this length against the limits.
    pub fn count(&mut self, length: usize) -> Result<()> {
        self.statements_run += 1;
        self.bytes_run = self.bytes_run.saturating_add(length);
        if self.statements_run > limits::STATEMENTS {
            return Err(Limit::Statements.into());
        }
        if self.bytes_run > limits::SOURCE_BYTES { Err(Limit::Text.into()) } else { Ok(()) }
    }

    /// Takes the statements up to the `closer` that matches the directive just read.
    pub fn body(&mut self, openers: &[&str], closer: &'static str) -> Result<Vec<Statement>> {
        let mut body = Vec::new();
        let mut depth = 0;
        while let Some(statement) = self.next_of_block()? {
            let rest = without_labels(&statement.text);
            let name = split_name(rest).0.to_ascii_lowercase();
            depth += i32::from(openers.contains(&name.as_str())) - i32::from(name == closer);
            if depth < 0 {
                let labels = statement.text[..statement.text.len() - rest.len()].trim_end();
                body.extend(
                    (!labels.is_empty())
                        .then(|| Statement { text: labels.into(), ..statement.clone() }),
                );
                return Ok(body);
            }
            body.push(statement);
        }
        Err(Problem::NotClosed(openers[0].to_owned(), closer))
    }

    /// Leaves the innermost macro, and says how many conditions were open at its call.
    pub fn exit_macro(&mut self) -> Option<usize> {
        let index = self.blocks.iter().rposition(|block| block.conditions.is_some())?;
        self.blocks.drain(index..).next()?.conditions
    }

    pub fn end(&mut self) {
        self.blocks.clear();
    }
}
