//! Why values make no selection.

/// A named value that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name}: {problem}")]
#[non_exhaustive]
pub struct InvalidSelection {
    /// The value's name, such as `since`.
    pub name: String,
    /// What is wrong with it.
    pub problem: Problem,
}

/// What is wrong with a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// No filter has the name.
    #[error("there is no such filter")]
    UnknownName,
    /// The value, or an item of its list, is empty.
    #[error("the value is empty")]
    Empty,
    /// The value names nothing in particular, as the project `/` does.
    #[error("{0:?} would select everything")]
    TooWide(String),
    /// The value is no date, or one that could be read in two ways.
    #[error("{0:?} is no date; write the year first, as in 2027-01-02, or use 7d or today")]
    NoDate(String),
    /// The period would start after it ends.
    #[error("the period starts after it ends")]
    StartsAfterItsEnd,
    /// The value is no number of rows.
    #[error("{0:?} is neither a whole number above 0 nor `all`")]
    NoCount(String),
    /// The value is no tag.
    #[error(transparent)]
    Tag(#[from] stepfeed_call::InvalidTag),
    /// The value is not among those that are possible.
    #[error("{typed:?} is not one of {}", known.join(", "))]
    NotOneOf {
        /// The value.
        typed: String,
        /// The possible ones.
        known: Vec<String>,
    },
}

/// Why a filter could not be fitted to a history.
#[derive(Debug, thiserror::Error)]
pub enum ResolveError<E> {
    /// It names an agent that is not known.
    #[error(transparent)]
    Invalid(InvalidSelection),
    /// The history could not be read.
    #[error(transparent)]
    History(E),
}

impl InvalidSelection {
    pub(super) fn new(name: &str, problem: Problem) -> Self {
        Self { name: name.to_owned(), problem }
    }
}

impl Problem {
    pub(super) fn not_one_of(typed: &str, known: impl IntoIterator<Item = impl ToString>) -> Self {
        let known = known.into_iter().map(|name| name.to_string()).collect();
        Self::NotOneOf { typed: typed.to_owned(), known }
    }
}
