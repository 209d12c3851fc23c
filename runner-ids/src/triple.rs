//! The `step_ref` of rule R3.

use std::fmt;
use std::str::FromStr;

const SEPARATOR: char = '#';

/// `<run_id>#<step_id>#<attempt>`. Each value has one text, and each text one value.
///
/// ```
/// use stepfeed_runner_ids::StepTriple;
///
/// let triple = StepTriple::new("run7", "plan", 2)?;
/// assert_eq!(triple.to_string(), "run7#plan#2");
/// assert_eq!("run7#plan#2".parse(), Ok(triple));
/// assert!("run7#plan#02".parse::<StepTriple>().is_err());
/// # Ok::<(), stepfeed_runner_ids::InvalidTriple>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StepTriple {
    run_id: String,
    step_id: String,
    attempt: u64,
}

/// Why three parts, or a text, make no [`StepTriple`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidTriple {
    /// The part of this name is empty or holds `#`.
    #[error("`{0}` must not be empty or hold `#`")]
    Part(&'static str),
    /// The attempt is 0 or is not in plain decimal.
    #[error("`attempt` must be a plain decimal number from 1")]
    Attempt,
    /// The text does not have exactly three parts.
    #[error("expected three parts joined by `#`")]
    Shape,
}

impl StepTriple {
    /// Joins the three parts.
    ///
    /// # Errors
    /// If an id is empty or holds `#`, or the attempt is 0.
    pub fn new(run_id: &str, step_id: &str, attempt: u64) -> Result<Self, InvalidTriple> {
        let part = |name, text: &str| {
            if text.is_empty() || text.contains(SEPARATOR) {
                return Err(InvalidTriple::Part(name));
            }
            Ok(text.to_owned())
        };
        check_attempt(attempt)?;
        Ok(Self { run_id: part("run_id", run_id)?, step_id: part("step_id", step_id)?, attempt })
    }

    /// The run.
    pub fn run_id(&self) -> &str {
        &self.run_id
    }

    /// The step within the run.
    pub fn step_id(&self) -> &str {
        &self.step_id
    }

    /// Which try of the step this is, from 1.
    pub fn attempt(&self) -> u64 {
        self.attempt
    }
}

pub(crate) fn check_attempt(attempt: u64) -> Result<(), InvalidTriple> {
    if attempt == 0 { Err(InvalidTriple::Attempt) } else { Ok(()) }
}

impl fmt::Display for StepTriple {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{SEPARATOR}{}{SEPARATOR}{}", self.run_id, self.step_id, self.attempt)
    }
}

impl FromStr for StepTriple {
    type Err = InvalidTriple;

    fn from_str(text: &str) -> Result<Self, InvalidTriple> {
        let parts: Vec<_> = text.splitn(4, SEPARATOR).collect();
        let [run_id, step_id, digits] = parts[..] else {
            return Err(InvalidTriple::Shape);
        };
        // `parse` alone would take `+2` and `02` too.
        let attempt = digits.parse().ok().filter(|attempt: &u64| attempt.to_string() == digits);
        Self::new(run_id, step_id, attempt.ok_or(InvalidTriple::Attempt)?)
    }
}
