//! Decodes what objdump has listed, and counts the differences.

use unwind_isa::Target;
use unwind_isa::code::{Decoder, DecoderState, LONGEST_INSTRUCTION, Spelled, Syntax};
use unwind_isa::effects::Flow;
use unwind_protocol::Style;

use crate::family;
use crate::objdump::{Line, normalize};

#[derive(Default)]
pub struct Comparison {
    /// The instructions that objdump decodes.
    pub total: usize,
    pub wrong_length: Vec<String>,
    pub wrong_flow: Vec<String>,
    pub undecoded: Vec<String>,
    pub other_text: Vec<String>,
}

impl Comparison {
    pub fn new(target: Target, lines: &[Line], syntax: Syntax) -> Self {
        let mut comparison = Self::default();
        let mut state = DecoderState::default();
        for (index, line) in lines.iter().enumerate() {
            if line.is_thumb != state.is_thumb {
                state = DecoderState::start(line.is_thumb);
            }
            // The decoder gets what follows too, so that it has to find the end for itself.
            let rest = lines[index..].iter().flat_map(|line| line.bytes.iter().copied());
            let bytes: Vec<_> = rest.take(LONGEST_INSTRUCTION).collect();
            let ours = Decoder::new(target).unwrap().spell(line.address, &bytes, state, syntax);
            state = ours.decoded.next;
            if !line.is_data() {
                comparison.add(target, line, &ours);
            }
        }
        comparison
    }

    fn add(&mut self, target: Target, line: &Line, ours: &Spelled) {
        self.total += 1;
        // s390x traps by a jump into its own second half.
        let is_trap = line.bytes == [0xa7, 0xf4, 0, 1] && ours.decoded.flow == Flow::Trap;
        let list = if usize::from(ours.decoded.length) != line.bytes.len() {
            &mut self.wrong_length
        } else if !ours.is_known {
            &mut self.undecoded
        } else if !flow_fits(family(target), &line.text, ours) && !is_trap {
            &mut self.wrong_flow
        } else if !reads_alike(target, &ours.text.to_string(), &line.text) {
            &mut self.other_text
        } else {
            return;
        };
        list.push(format!(
            "{} {:02x?}: `{}`, ours `{}`",
            line.address, line.bytes, line.text, ours.text
        ));
    }

    pub fn percent_without(&self, faults: &[String]) -> f64 {
        100.0 - 100.0 * faults.len() as f64 / self.total as f64
    }
}

fn reads_alike(target: Target, ours: &str, theirs: &str) -> bool {
    ours == theirs || normalize(target, ours) == normalize(target, theirs)
}

/// Whether the flow is what objdump's text implies, where that is plain from the mnemonic.
fn flow_fits(cpu: &str, text: &str, ours: &Spelled) -> bool {
    let [calls, jumps, returns]: [&[&str]; 3] = match cpu {
        "x86_64" | "i386" => [&["call"], &["jmp"], &["ret"]],
        "aarch64" => [&["bl", "blr", "blraa"], &["b", "br"], &["ret", "retaa"]],
        "arm" => [&["bl", "blx"], &["b", "b.n", "b.w", "tbb"], &["bx lr"]],
        "ppc64" => [&["bl", "bctrl"], &["b", "bctr"], &["blr"]],
        "riscv64" => [&["jal", "jalr"], &["j"], &["ret"]],
        _ => [&["brasl %r14", "bras %r14"], &["j", "jg"], &["br %r14"]],
    };
    // Through any register but the link register, `ret` goes wherever that points.
    let text = text.replace("ret x", "br x");
    let [mnemonic, to_comma] = [' ', ','].map(|end| text.split(end).next().unwrap_or_default());
    let is_among = |names: &[&str]| names.contains(&mnemonic) || names.contains(&to_comma);
    let flow = ours.decoded.flow;
    let is_linked = |to| ours.text.0.iter().any(|token| token.style == Style::Link(to));
    let shows_destination = mnemonic.ends_with('r') || flow.destination().is_none_or(is_linked);
    shows_destination
        && match flow {
            Flow::Call(_) => !is_among(jumps) && !is_among(returns),
            Flow::Jump(_) => !is_among(calls) && !is_among(returns),
            Flow::Return { .. } => !is_among(calls) && !is_among(jumps),
            _ => ![calls, jumps, returns].into_iter().any(is_among),
        }
}

/// The first few of a list of faults, for a failure's message.
pub fn sample(faults: &[String]) -> String {
    let spread = faults.iter().step_by(faults.len() / 12 + 1);
    spread.fold(format!("{} in all", faults.len()), |list, fault| format!("{list}\n  {fault}"))
}
