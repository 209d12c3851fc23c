//! One vector, and the trait of whatever answers it.

use serde::Serialize;
use serde_json::{Map, Value};

/// The named values that an implementation reports. A refusal is `"error": true` and a `message`.
pub type Observed = Map<String, Value>;

/// Why an implementation gave no answer. This fails every vector, even one that expects a refusal.
pub type Breakdown = Box<dyn std::error::Error + Send + Sync>;

/// What is being tested. It reports what happened, and never sees what was expected.
pub trait Implementation {
    /// Whether it answers the vectors of this area. The others are skipped.
    fn covers(&self, _area: &str) -> bool {
        true
    }

    /// Answers one question, starting from a clean state.
    ///
    /// # Errors
    /// If it cannot answer at all. To refuse the input is an answer.
    fn observe(&mut self, area: &str, question: &Question) -> Result<Observed, Breakdown>;

    /// Ends a run.
    ///
    /// # Errors
    /// If it does not end cleanly, which fails the run.
    fn finish(&mut self) -> Result<(), Breakdown> {
        Ok(())
    }
}

/// What a vector asks.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Question {
    /// Apply an operation to an input.
    Pure {
        /// The operation's name in the spec.
        operation: String,
        /// Its argument.
        input: Value,
    },
    /// Set up a state, and then act.
    Scenario {
        /// The state.
        given: Map<String, Value>,
        /// The action's name in the spec.
        when: String,
    },
}

/// A vector of an area file, or an entry of a `cases.json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Case {
    /// Its stable name, unique within its suite.
    pub id: String,
    /// Its area. The entries of a `cases.json` are in `codec`.
    pub area: String,
    /// The page that specifies it.
    pub spec: String,
    /// Where on that page it is described.
    pub source: String,
    /// What it shows.
    pub summary: String,
    /// Whether its premise is unconfirmed. It must pass all the same.
    pub uncertain: bool,
    /// What it asks.
    #[serde(skip)]
    pub question: Question,
    /// What must be observed.
    #[serde(skip)]
    pub expect: Map<String, Value>,
}
