//! The labels that calls can be filtered and grouped by. A new one is added here.

use std::fmt;
use std::str::FromStr;

use stepfeed_call::{Labels, Tags};

use super::error::Problem;
use super::matching;

/// A label to filter or group by. It is displayed and parsed as its name, such as `model`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// The model's id.
    Model,
    /// The project's path.
    Project,
    /// The agent.
    Harness,
    /// The agent's version.
    Version,
    /// The reasoning effort asked for.
    Effort,
    /// The branch that the agent worked on.
    Branch,
    /// The tag with this name, as in `tag:user`.
    Tag(String),
}

impl Field {
    const NAMED: [Self; 6] =
        [Self::Model, Self::Project, Self::Harness, Self::Version, Self::Effort, Self::Branch];

    /// A call's value, if it has one.
    pub fn of<'a>(&self, labels: &'a Labels) -> Option<&'a str> {
        match self {
            Self::Model => labels.model.as_deref(),
            Self::Project => labels.project.as_deref(),
            Self::Harness => Some(&labels.harness),
            Self::Version => labels.agent_version.as_deref(),
            Self::Effort => labels.effort.as_deref(),
            Self::Branch => labels.branch.as_deref(),
            Self::Tag(name) => labels.tag(name),
        }
    }

    /// The named value that selects one group and no other, as a link to that group needs.
    ///
    /// ```
    /// use stepfeed_insight::Field;
    ///
    /// assert_eq!(Field::Model.exactly(Some("gpt-5")), ("model".into(), "=gpt-5".into()));
    /// assert_eq!(Field::Branch.exactly(None), ("branch".into(), "=".into()));
    /// ```
    pub fn exactly(&self, value: Option<&str>) -> (String, String) {
        (self.to_string(), format!("={}", value.unwrap_or_default()))
    }

    /// Whether someone who types `typed` means `value`.
    pub(super) fn is_like(&self, value: &str, typed: &str) -> bool {
        match self {
            Self::Model => matching::is_model(value, typed),
            Self::Project => matching::holds_folders(value, typed),
            Self::Version => matching::starts_with_words(value, typed),
            Self::Harness | Self::Effort => matching::has_same_words(value, typed),
            Self::Branch => value == typed,
            Self::Tag(_) => matching::is_same(value, typed),
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Model => "model",
            Self::Project => "project",
            Self::Harness => "harness",
            Self::Version => "version",
            Self::Effort => "effort",
            Self::Branch => "branch",
            Self::Tag(name) => return write!(formatter, "tag:{name}"),
        })
    }
}

impl FromStr for Field {
    type Err = Problem;

    fn from_str(name: &str) -> Result<Self, Problem> {
        if name.eq_ignore_ascii_case("agent") {
            return Ok(Self::Harness);
        }
        if let Some((_, tag)) = name.split_once(':').filter(|it| it.0.eq_ignore_ascii_case("tag")) {
            return Ok(Self::Tag(Tags::name(tag)?));
        }
        let known = Self::NAMED.iter().map(Self::to_string).chain(["tag:NAME".to_owned()]);
        let found = Self::NAMED.into_iter().find(|it| name.eq_ignore_ascii_case(&it.to_string()));
        found.ok_or_else(|| Problem::not_one_of(name, known))
    }
}
