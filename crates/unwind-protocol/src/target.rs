//! The supported targets, and the little that the page must know of each without a worker.

use serde::{Deserialize, Serialize};

macro_rules! targets {
    ($($name:ident: $key:literal, $title:literal, $comment:literal, $starter:literal, $att:literal;)*) => {
        /// One of the targets whose ABI is known.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum TargetName {
            $($name,)*
        }

        impl TargetName {
            pub const ALL: [Self; [$($key),*].len()] = [$(Self::$name),*];

            /// The name in flags, JSON and links.
            pub fn key(self) -> &'static str {
                [$($key),*][self as usize]
            }

            /// The name in prose.
            pub fn title(self) -> &'static str {
                [$($title),*][self as usize]
            }

            /// What starts a comment after an instruction.
            pub fn comment_mark(self) -> &'static str {
                [$($comment),*][self as usize]
            }

            /// The source that the playground starts with.
            pub fn starter(self) -> &'static str {
                [$(include_str!(concat!("../starters/", $starter))),*][self as usize]
            }

            /// Whether its instructions can be written in AT&T syntax too.
            pub fn has_att_syntax(self) -> bool {
                [$($att),*][self as usize]
            }
        }
    };
}

targets! {
    //       key        title        comment starter     AT&T
    X86_64:  "x86_64",  "x86-64",    "#",    "x86_64.s",  true;
    I386:    "i386",    "i386",      "#",    "i386.s",    true;
    Aarch64: "aarch64", "AArch64",   "//",   "aarch64.s", false;
    Arm:     "arm",     "ARM",       "@",    "arm.s",     false;
    Ppc64:   "ppc64",   "ppc64",     "#",    "ppc64.s",   false;
    Ppc64le: "ppc64le", "ppc64le",   "#",    "ppc64.s",   false;
    Riscv64: "riscv64", "RISC-V 64", "#",    "riscv64.s", false;
    S390x:   "s390x",   "s390x",     "#",    "s390x.s",   false;
    Riscv32: "riscv32", "RISC-V 32", "#",    "riscv32.s", false;
}

impl TargetName {
    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|name| name.key() == key)
    }
}
