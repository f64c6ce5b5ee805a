//! Says how an entry was found, or why it was not and what cures that.

use unwind_protocol::{Format, Style, Text};

use super::{Failure, Unsure, Way};
use crate::verdict::Doubt;

impl Way {
    pub fn sentence(self, place: &str) -> Text {
        let fde = || Text::new().styled(Style::Term("fde".into()), "FDE").plain(" at ").code(place);
        match self {
            Self::Index => Text::new()
                .code("PT_GNU_EH_FRAME")
                .plain(" leads to the index, and its binary search to the ")
                .then(fde()),
            Self::Scan => {
                Text::from("The index does not give it, but a scan of the table finds the ")
                    .then(fde())
            }
            Self::Registered => {
                Text::from("A static program registers its table at start-up, and that holds the ")
                    .then(fde())
            }
            Self::Unlinked => {
                Text::from("Once this object is linked, the index will lead to the ").then(fde())
            }
            Self::ExceptionIndex => {
                Text::from("A binary search of the exception index finds the entry at ").code(place)
            }
        }
        .plain(".")
    }
}

impl Failure {
    /// What is wrong with `function`, which lies in `file`, and the cure.
    pub fn explain(self, function: &str, file: &str, format: Format) -> (Text, Text) {
        let (flag, directives, index) = match format {
            Format::Ehabi => ("-funwind-tables", ".fnstart and .fnend", "PT_ARM_EXIDX"),
            _ => (
                "-fasynchronous-unwind-tables",
                ".cfi_startproc and .cfi_endproc",
                "PT_GNU_EH_FRAME",
            ),
        };
        let rebuild = || {
            Text::from("Build it with ")
                .code("-fexceptions")
                .plain(" or ")
                .code(flag)
                .plain(", or if it is assembly, describe it between ")
                .code(directives)
                .plain(".")
        };
        let relink = || {
            Text::from("Link ")
                .code(file)
                .plain(" again, with ")
                .code("-Wl,--eh-frame-hdr")
                .plain(".")
        };
        let llvm = " LLVM's libunwind scans .eh_frame when the index fails it, so it would go on.";

        let about = |words: &str| Text::new().code(function).plain(words);
        match self {
            Self::NoEntry => (about(&format!(" has no entry in {}", format.section_name())), rebuild()),
            Self::OnlyDebugFrame => (
                about(" is described only in .debug_frame, which debuggers read and the run-time does not"),
                rebuild().plain(" Take out any ").code(".cfi_sections .debug_frame").plain("."),
            ),
            Self::CannotUnwind => (
                about(" is marked EXIDX_CANTUNWIND, as the linker marks code that came with no table"),
                rebuild().plain(" Take out any ").code(".cantunwind").plain("."),
            ),
            Self::NoIndex => (
                about(" has an entry, but ").code(file).plain(format!(" has no {index} segment that leads to it")),
                relink().plain(" LLVM's libunwind needs the segment too."),
            ),
            Self::StaleIndex => (
                about(" has an FDE, but the .eh_frame_hdr of ").code(file).plain(" does not lead to it"),
                relink().plain(" A tool that rewrites the file must rebuild the index.").plain(llvm),
            ),
            Self::EmptyEntry => (
                about(" has an FDE, but the search meets an empty one in its place"),
                Text::from("Remove the ").code(".cfi_startproc").plain(" that has no code after it, or give that function an instruction.").plain(llvm),
            ),
            Self::PastTerminator => (
                about(" has an FDE, but the run-time's scan of .eh_frame does not reach it"),
                Text::from("The scan runs from crtbegin's part of the table to the first zero length. Link ").code("crtend.o").plain(" last, and with ").code("-Wl,--eh-frame-hdr").plain("."),
            ),
        }
    }
}

impl Unsure {
    pub fn doubt(self, function: &str, file: &str) -> Doubt {
        let about = |words: &str| Text::new().code(function).plain(words);
        let (message, advice) = match self {
            Self::Misled => (
                about(" would be unwound by the wrong bytes, as the .eh_frame_hdr of ")
                    .code(file)
                    .plain(" is stale"),
                Text::from("Anything may follow. Link it again, with ")
                    .code("-Wl,--eh-frame-hdr")
                    .plain("."),
            ),
            Self::Chancy => (
                about(" shares its start with an empty FDE, and libgcc may find either"),
                Text::from("Remove the ")
                    .code(".cfi_startproc")
                    .plain(" that has no code after it."),
            ),
            Self::Descriptors => (
                about(" has its handlers in EHABI descriptors, which are not read"),
                "GCC and clang write an LSDA instead.".into(),
            ),
        };
        Doubt { message, advice }
    }
}
