//! The identity rules, R1 to R3.

use crate::text::{filled, is_made_of};
use crate::triple::check_attempt;
use crate::{InvalidEvent, StepEvent, StepTriple};

const MAX_ATTEMPT_ID_LEN: usize = 128;

/// What names a row: the last row with a given identity replaces the earlier ones.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    /// The row's `harness`.
    pub harness: String,
    /// The row's `step_ref`.
    pub step_ref: String,
}

impl StepEvent {
    /// The identity of the event's row, by the first of rules R1 to R3 that applies.
    ///
    /// # Errors
    /// If a part of the identity is empty, or a part of a triple holds `#`. An `attempt` of 0 and
    /// an ill-formed `attempt_id` are refused whichever rule applies.
    pub fn identity(&self) -> Result<Identity, InvalidEvent> {
        check_attempt(self.attempt)?;
        if self.attempt_id.as_deref().is_some_and(|id| !is_attempt_id(id)) {
            return Err(InvalidEvent::AttemptId);
        }
        if let Some(step_ref) = &self.harness_step_ref {
            // Both generations of opencode keep their calls in the store that is read as `opencode`.
            let harness = if self.harness == "opencode2" { "opencode" } else { &self.harness };
            return Ok(Identity {
                harness: filled("harness", harness.to_owned())?,
                step_ref: filled("harness_step_ref", step_ref.clone())?,
            }); // R1
        }
        let step_ref = match &self.attempt_id {
            Some(attempt_id) => attempt_id.clone(), // R2
            None => StepTriple::new(&self.run_id, &self.step_id, self.attempt)?.to_string(), // R3
        };
        Ok(Identity { harness: filled("runner", self.runner.clone())?, step_ref })
    }
}

fn is_attempt_id(id: &str) -> bool {
    is_made_of(id, 1..=MAX_ATTEMPT_ID_LEN, |it| it.is_ascii_alphanumeric() || b"_-".contains(it))
}
