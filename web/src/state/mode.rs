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
}

impl Editor {
    pub const ALL: [Self; 2] = [Self::Playground, Self::Designer];

    pub fn mode(self) -> Mode {
        match self {
            Self::Playground => Mode::Playground,
            Self::Designer => Mode::Designer,
        }
    }

    pub fn desk(self) -> Desk {
        self.mode().desk()
    }
}
