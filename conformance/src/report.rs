//! The result of a run, for people and for programs.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::{Case, Failure};

/// What became of one vector.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum Outcome {
    /// The answer was the expected one.
    Passed,
    /// It was another, or there was none.
    Failed(Failure),
    /// The implementation does not cover the area.
    Skipped,
}

/// How many vectors ended each way. Each is counted once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Passed, on a confirmed premise.
    pub passed: usize,
    /// Passed, on an unconfirmed premise.
    pub uncertain: usize,
    /// Failed, whatever the premise.
    pub failed: usize,
    /// Not covered.
    pub skipped: usize,
}

/// The result of [`Suite::run`](crate::Suite::run). It displays as text, and serialises as JSON.
#[derive(Clone, Debug)]
pub struct Report {
    /// Each vector and its outcome.
    pub results: Vec<(Case, Outcome)>,
    /// Why the implementation did not end cleanly.
    pub unclean_end: Option<String>,
}

impl Counts {
    fn add(&mut self, case: &Case, outcome: &Outcome) {
        *match outcome {
            Outcome::Passed if case.uncertain => &mut self.uncertain,
            Outcome::Passed => &mut self.passed,
            Outcome::Failed(_) => &mut self.failed,
            Outcome::Skipped => &mut self.skipped,
        } += 1;
    }
}

impl Report {
    /// The counts of the whole run.
    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        self.results.iter().for_each(|(case, outcome)| counts.add(case, outcome));
        counts
    }

    /// Whether something passed, and nothing failed.
    pub fn is_success(&self) -> bool {
        self.counts().failed == 0 && self.problem().is_none()
    }

    /// What fails the run, apart from its vectors.
    fn problem(&self) -> Option<&str> {
        let has_pass = self.results.iter().any(|(_, outcome)| *outcome == Outcome::Passed);
        self.unclean_end.as_deref().or((!has_pass).then_some("nothing passed"))
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { passed, uncertain, failed, skipped } = self;
        write!(formatter, "{passed} passed, {uncertain} passed but uncertain, ")?;
        write!(formatter, "{failed} failed, {skipped} skipped")
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut areas = BTreeMap::<&str, Counts>::new();
        for (case, outcome) in &self.results {
            areas.entry(&case.area).or_default().add(case, outcome);
            if let Outcome::Failed(failure) = outcome {
                writeln!(formatter, "FAIL {}\n", case.explain(failure))?;
            }
        }
        for (area, counts) in areas {
            writeln!(formatter, "{area:12} {counts}")?;
        }
        write!(formatter, "{:12} {}", "total", self.counts())?;
        self.problem().map_or(Ok(()), |problem| write!(formatter, "\nFAIL {problem}"))
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Entry<'a> {
            #[serde(flatten)]
            case: &'a Case,
            #[serde(flatten)]
            outcome: &'a Outcome,
        }

        let vectors: Vec<_> =
            self.results.iter().map(|(case, outcome)| Entry { case, outcome }).collect();
        json!({
            "success": self.is_success(),
            "problem": self.problem(),
            "counts": self.counts(),
            "vectors": vectors,
        })
        .serialize(serializer)
    }
}
