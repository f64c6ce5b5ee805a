//! The views in the top bar, and the workspace that each one uses.

use unwind_protocol::share::Route;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Explore,
    Check,
    Diff,
    Playground,
    Designer,
    Lessons,
    Glossary,
}

impl Mode {
    pub const ALL: [Self; 7] = [
        Self::Explore,
        Self::Check,
        Self::Diff,
        Self::Playground,
        Self::Designer,
        Self::Lessons,
        Self::Glossary,
    ];

    /// The name in links.
    pub fn key(self) -> &'static str {
        match self {
            Self::Explore => "explore",
            Self::Check => "check",
            Self::Diff => "diff",
            Self::Playground => "playground",
            Self::Designer => "designer",
            Self::Lessons => "lessons",
            Self::Glossary => "glossary",
        }
    }

    /// A view that this version does not have falls back on the explorer.
    pub fn of_route(route: &Route) -> Self {
        let is_named = |mode: &Self| route.view.as_deref() == Some(mode.key());
        Self::ALL.into_iter().find(is_named).unwrap_or_default()
    }

    pub fn desk(self) -> Desk {
        match self {
            Self::Explore | Self::Check | Self::Diff | Self::Glossary => Desk::Files,
            Self::Playground => Desk::Playground,
            Self::Designer => Desk::Designer,
            Self::Lessons => Desk::Lessons,
        }
    }
}

/// Names a workspace. There are several, so that a lesson does not close the user's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Desk {
    #[default]
    Files,
    Playground,
    Designer,
    Lessons,
}

impl Desk {
    pub const ALL: [Self; 4] = [Self::Files, Self::Playground, Self::Designer, Self::Lessons];

    pub fn editor(self) -> Option<Editor> {
        Editor::ALL.into_iter().find(|editor| editor.desk() == self)
    }
}

/// A view in which the user writes a text that becomes a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Editor {
    Playground,
    Designer,
    /// A step in which the directives are to be written.
    Exercise,
}

impl Editor {
    /// Those that have a view and drafts of their own.
    pub const ALL: [Self; 2] = [Self::Playground, Self::Designer];

    pub fn mode(self) -> Mode {
        match self {
            Self::Playground => Mode::Playground,
            Self::Designer => Mode::Designer,
            Self::Exercise => Mode::Lessons,
        }
    }

    pub fn desk(self) -> Desk {
        self.mode().desk()
    }
}

/// What an embedded view shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Panes {
    #[default]
    Both,
    Table,
    Stack,
}

impl Panes {
    pub const ALL: [Self; 3] = [Self::Table, Self::Stack, Self::Both];
    /// The name of its part in a link.
    pub const PART: &str = "panes";

    pub fn key(self) -> &'static str {
        ["both", "table", "stack"][self as usize]
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|panes| panes.key() == key)
    }

    /// A link with no such part shows both.
    pub fn part(self) -> Option<(&'static str, &'static str)> {
        (self != Self::Both).then(|| (Self::PART, self.key()))
    }
}
