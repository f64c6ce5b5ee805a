//! The unwind formats, and the methods of walking a stack that read them.

use serde::{Deserialize, Serialize};

macro_rules! formats {
    ($($name:ident: $key:literal, $section:literal, $method:ident, $has_opcodes:literal;)*) => {
        /// A kind of unwind table. The order is the order of preference.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Format {
            $($name,)*
        }

        impl Format {
            pub const ALL: [Self; [$($key),*].len()] = [$(Self::$name),*];

            /// The name in flags, JSON and links.
            pub fn key(self) -> &'static str {
                [$($key),*][self as usize]
            }

            /// The section that people know the format by.
            pub fn section_name(self) -> &'static str {
                [$($section),*][self as usize]
            }

            pub fn method(self) -> Method {
                [$(Method::$method),*][self as usize]
            }

            /// Whether an entry is a program that builds rows, and not the rows themselves.
            pub fn has_opcodes(self) -> bool {
                [$($has_opcodes),*][self as usize]
            }
        }
    };
}

formats! {
    EhFrame:    "eh_frame",    ".eh_frame",    Dwarf,  true;
    DebugFrame: "debug_frame", ".debug_frame", Dwarf,  true;
    Sframe:     "sframe",      ".sframe",      Sframe, false;
    Ehabi:      "ehabi",       ".ARM.exidx",   Ehabi,  true;
    Orc:        "orc",         ".orc_unwind",  Orc,    false;
}

impl Format {
    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.key() == key)
    }

    pub fn is_dwarf(self) -> bool {
        self.method() == Method::Dwarf
    }
}

/// How to find each frame's caller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Method {
    #[default]
    Auto,
    Dwarf,
    Sframe,
    Ehabi,
    Orc,
    /// The back chain on ppc64 and s390x.
    FramePointer,
}

impl Method {
    pub const ALL: [Self; 6] =
        [Self::Auto, Self::Dwarf, Self::Sframe, Self::Ehabi, Self::Orc, Self::FramePointer];

    /// The name in flags, JSON and links.
    pub fn key(self) -> &'static str {
        ["auto", "dwarf", "sframe", "ehabi", "orc", "frame-pointer"][self as usize]
    }

    /// The name in prose.
    pub fn title(self) -> &'static str {
        ["auto", "DWARF", "SFrame", "EHABI", "ORC", "frame pointer"][self as usize]
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|method| method.key() == key)
    }

    /// The formats that it reads, in order of preference.
    pub fn formats(self) -> impl Iterator<Item = Format> + Clone {
        Format::ALL.into_iter().filter(move |format| [Self::Auto, format.method()].contains(&self))
    }
}
