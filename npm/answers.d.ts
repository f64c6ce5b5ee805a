// Generated from the Rust types by `UPDATE=1 cargo test -p unwind-explorer --lib`.

/**
 * An address or a register's value. JSON has it in hex, as `"0x401130"`: its numbers hold only 53 bits.
 */
export type Hex = `0x${string}`;

/**
 * Text for people to read, as a string in JSON. Its wording may change in any release.
 */
export type Words = string;

/**
 * What sort of thing went wrong.
 */
export type ErrorKind = "unusable" | "no_tables" | "not_found" | "no_row";

/**
 * One FDE, or its like in another format: a line of `unwindx table --json`.
 */
export type Entry = { 
/**
 * `eh_frame`, `debug_frame`, `sframe`, `ehabi` or `orc`.
 */
format: string, 
/**
 * The symbol at its start, as stored. An ARM EHABI entry may run on over later functions.
 */
name: string | null, 
/**
 * The member of an archive, or the file within a link that has several.
 */
member?: string, 
/**
 * In a relocatable file, the section that the addresses count from.
 */
section?: string, 
/**
 * The first address that it covers.
 */
start: Hex, 
/**
 * The address after the last.
 */
end: Hex, 
/**
 * The DWARF number of the register whose rule gives the return address.
 */
return_address: number, 
/**
 * The size of the block that an SFrame PC-mask FDE repeats. The rows describe the first block.
 */
repeat?: number, 
/**
 * It describes a signal frame.
 */
signal?: boolean, 
/**
 * It is left over from code that the linker discarded.
 */
leftover?: boolean, 
/**
 * Its rules hold only once the prologue has run, as in ARM EHABI.
 */
finished_frame_only?: boolean, 
/**
 * In order of address. Damage leaves the end of the entry without any.
 */
rows: Array<Row>, 
/**
 * What is wrong with the entry, each with its place.
 */
problems?: Array<string>, };

/**
 * What holds at one address: the object that `unwindx at --json` prints.
 */
export type Lookup = { 
/**
 * The line that the code comes from, if there is debug info.
 */
source: SourceReport | null, 
/**
 * The calls inlined there, innermost first.
 */
inlined: Array<InlinedReport>, 
/**
 * `eh_frame`, `debug_frame`, `sframe`, `ehabi` or `orc`.
 */
format: string, 
/**
 * The symbol at its start, as stored. An ARM EHABI entry may run on over later functions.
 */
name: string | null, 
/**
 * The member of an archive, or the file within a link that has several.
 */
member?: string, 
/**
 * In a relocatable file, the section that the addresses count from.
 */
section?: string, 
/**
 * The first address that it covers.
 */
start: Hex, 
/**
 * The address after the last.
 */
end: Hex, 
/**
 * The DWARF number of the register whose rule gives the return address.
 */
return_address: number, 
/**
 * The size of the block that an SFrame PC-mask FDE repeats. The rows describe the first block.
 */
repeat?: number, 
/**
 * It describes a signal frame.
 */
signal?: boolean, 
/**
 * It is left over from code that the linker discarded.
 */
leftover?: boolean, 
/**
 * Its rules hold only once the prologue has run, as in ARM EHABI.
 */
finished_frame_only?: boolean, 
/**
 * In order of address. Damage leaves the end of the entry without any.
 */
rows: Array<Row>, 
/**
 * What is wrong with the entry, each with its place.
 */
problems?: Array<string>, };

/**
 * The rules for a run of instructions.
 */
export type Row = { 
/**
 * The first address that it covers.
 */
start: Hex, 
/**
 * The address after the last.
 */
end: Hex, 
/**
 * How to find the canonical frame address.
 */
cfa: Cfa, 
/**
 * The registers that have a rule.
 */
registers: Array<RegisterRule>, 
/**
 * The return address is signed by pointer authentication.
 */
signed?: boolean, 
/**
 * The table says that no caller can be found from here.
 */
cannot_unwind?: boolean, };

/**
 * The rule for the canonical frame address, which is as a rule the caller's stack pointer.
 */
export type Cfa = { "rule": "undefined" } | { "rule": "register", 
/**
 * Its DWARF number.
 */
register: number, 
/**
 * In bytes.
 */
offset: number, } | { "rule": "expression", 
/**
 * As a formula.
 */
text: string, };

/**
 * A register, and where its caller's value is.
 */
export type RegisterRule = { 
/**
 * Its DWARF number, whatever the format.
 */
register: number, 
/**
 * Its usual name.
 */
name: string, } & ({ "rule": "undefined" } | { "rule": "same_value" } | { "rule": "offset", 
/**
 * In bytes.
 */
offset: number, } | { "rule": "val_offset", 
/**
 * In bytes.
 */
offset: number, } | { "rule": "register", 
/**
 * That one's DWARF number.
 */
source: number, } | { "rule": "expression", 
/**
 * As a formula.
 */
text: string, } | { "rule": "val_expression", 
/**
 * As a formula.
 */
text: string, });

/**
 * Where the caller's value of a register is.
 */
export type Rule = { "rule": "undefined" } | { "rule": "same_value" } | { "rule": "offset", 
/**
 * In bytes.
 */
offset: number, } | { "rule": "val_offset", 
/**
 * In bytes.
 */
offset: number, } | { "rule": "register", 
/**
 * That one's DWARF number.
 */
source: number, } | { "rule": "expression", 
/**
 * As a formula.
 */
text: string, } | { "rule": "val_expression", 
/**
 * As a formula.
 */
text: string, };

/**
 * A line of source.
 */
export type SourceReport = { 
/**
 * The file, as the debug info names it.
 */
path: string, 
/**
 * Counted from 1.
 */
line: number, };

/**
 * A call that was inlined, and where in the callee the code is.
 */
export type InlinedReport = { 
/**
 * The callee's name.
 */
function: string | null, 
/**
 * The callee's source file.
 */
file: string | null, 
/**
 * The line in that file.
 */
line: number | null, 
/**
 * Where the call is written.
 */
called_from: SourceReport | null, };

/**
 * What `unwindx check --json` prints, as one value.
 */
export type Checked = { 
/**
 * The worst first.
 */
findings: Array<FindingReport>, 
/**
 * How the entries were judged.
 */
summary: Summary, 
/**
 * How much of the code SFrame can describe.
 */
sframe?: SframeSummary, 
/**
 * Says so if much went unchecked.
 */
caveat?: string, };

/**
 * One fault or remark: a line of `unwindx check --json`.
 */
export type FindingReport = { 
/**
 * `error`, `warning` or `note`.
 */
severity: string, 
/**
 * What kind of fault it is, such as `cfa-mismatch`. Later releases may add kinds.
 */
kind: string, 
/**
 * The function that it is in.
 */
function: string | null, 
/**
 * Where it starts.
 */
pc: Hex | null, 
/**
 * What is wrong, for people to read.
 */
message: string, 
/**
 * What an error breaks: `calls` for exceptions and every backtrace, `between-calls` for
 * only profilers and signal handlers.
 */
impact?: string, 
/**
 * Findings of one pattern share this.
 */
group: string, 
/**
 * The compiler's known habit that it is an instance of.
 */
habit?: string, 
/**
 * Its line, if there is debug info.
 */
source: SourceReport | null, 
/**
 * The directives that belong at `pc`.
 */
fix?: string, 
/**
 * Every directive that the fix needs, with its place.
 */
edits?: Array<EditReport>, 
/**
 * The instruction that the table fails to follow.
 */
blamed?: Hex, 
/**
 * The table that it is about.
 */
format?: string, 
/**
 * In a relocatable file, the section that the addresses count from.
 */
section?: string, 
/**
 * The file's name, with the member of an archive in brackets.
 */
file: string, };

/**
 * Directives to add in one place.
 */
export type EditReport = { 
/**
 * They go before the instruction at this address.
 */
before: Hex, 
/**
 * In gas's syntax.
 */
directives: Array<string>, };

/**
 * Counts of entries.
 */
export type Summary = { 
/**
 * Those whose rows agree with the code.
 */
agree: number, 
/**
 * Those with an error.
 */
disagree: number, 
/**
 * Those whose code could not be followed.
 */
not_checked: number, };

/**
 * Counts of functions.
 */
export type SframeSummary = { 
/**
 * Those that were tried.
 */
functions: number, 
/**
 * Those that version 1 can describe.
 */
v1: number, 
/**
 * Those that version 2 can.
 */
v2: number, 
/**
 * Those that version 3 can.
 */
v3: number, };

/**
 * The object that `unwindx unwind --json` prints.
 */
export type Backtrace = { 
/**
 * Innermost first.
 */
frames: Array<FrameReport>, 
/**
 * Why there are no more frames.
 */
stop: StopReport, 
/**
 * The CPU, such as `x86_64`.
 */
target: string | null, 
/**
 * The id of the thread that was walked.
 */
thread: number | null, 
/**
 * The signal that this thread took.
 */
signal?: string, 
/**
 * Every thread of the dump.
 */
threads: Array<ThreadReport>, 
/**
 * The files that the process had loaded.
 */
modules: Array<ModuleReport>, 
/**
 * What was understood of the dump.
 */
notes: Array<string>, 
/**
 * What was doubtful or missing.
 */
warnings: Array<string>, };

/**
 * One frame of a walk. A value that is unknown is left empty, and never guessed.
 */
export type FrameReport = { 
/**
 * Where it stands. In a caller, that is the return address.
 */
pc: Hex | null, 
/**
 * Its stack pointer.
 */
sp: Hex | null, 
/**
 * Its canonical frame address.
 */
cfa: Hex | null, 
/**
 * Its function's symbol, if it has one.
 */
function: string | null, 
/**
 * The file that holds its code.
 */
module: string | null, 
/**
 * Where its rules came from.
 */
method: string, 
/**
 * The name of the source file that the code at `pc` comes from. Where calls are inlined, that
 * is the innermost callee's, and the last of `inlined` says where `function` itself stands.
 */
file?: string, 
/**
 * The line in that file.
 */
line?: number, 
/**
 * The calls inlined at `pc`, innermost first.
 */
inlined: Array<InlinedReport>, 
/**
 * The rules of a frame that another unwinder listed.
 */
row?: Words, 
/**
 * Its registers. JSON has them by name.
 */
registers: { [key in string]: RegisterValue }, 
/**
 * What is unusual about it.
 */
notes?: Array<Words>, };

/**
 * A register's value with where it came from, or why there is none.
 */
export type RegisterValue = { value: Hex, from: Words, } | { unknown: Words, };

/**
 * Why a walk ended.
 */
export type StopReport = { 
/**
 * What to do about it. May be empty.
 */
advice: Words, 
/**
 * What happened.
 */
message: Words, 
/**
 * The same for programs. `outermost` is the proper end of a stack.
 */
reason: string, };

/**
 * A thread of a dump.
 */
export type ThreadReport = { 
/**
 * Its id.
 */
id: number, 
/**
 * Where it stood.
 */
pc: Hex | null, 
/**
 * The signal that it took.
 */
signal: string | null, };

/**
 * A file that the process had loaded.
 */
export type ModuleReport = { 
/**
 * How its load address is known, or why it is not.
 */
from: string, 
/**
 * Where it lay. Subtract this from a frame's `pc` for an address of the file.
 */
load_address: Hex | null, 
/**
 * The file was not given, so no frame in it can be unwound by its tables.
 */
missing: boolean, 
/**
 * Its name.
 */
name: string, 
/**
 * In hex.
 */
build_id: string | null, };
