//! Why a value cannot be given.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unknown {
    #[error("the compiler kept no copy of it here")]
    OptimizedOut,
    #[error("it points to something that the compiler kept out of memory")]
    SyntheticPointer,
    #[error("{0}")]
    Because(String),
}

impl Unknown {
    pub fn because(reason: impl Into<String>) -> Self {
        Self::Because(reason.into())
    }

    pub fn placeholder(&self) -> &'static str {
        match self {
            Self::OptimizedOut => "<optimized out>",
            Self::SyntheticPointer => "<synthetic pointer>",
            Self::Because(_) => "<unknown>",
        }
    }
}
