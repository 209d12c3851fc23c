//! A cache break.

use std::sync::Arc;

use stepfeed_call::Labels;

use crate::diagnosis::Diagnosis;
use crate::wording::tokens;
use crate::{Amount, Cause, Part, Usd, levers};

/// A step that paid again for tokens which the step before had left in the cache.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Break {
    /// The step's agent, session, project, model and settings.
    pub labels: Arc<Labels>,
    /// The step's id.
    pub step_ref: String,
    /// Unix milliseconds.
    pub occurred_at_ms: u64,
    /// Why it happened.
    pub cause: Cause,
    /// The part of the request that differs, where the provider or a digest says.
    pub changed: Option<Part>,
    /// Whether the provider named the cause. If not, it is inferred.
    pub stated: bool,
    /// The tokens that could have been read, and were not.
    pub lost_tokens: u64,
    /// The tokens that were still read.
    pub read_tokens: u64,
    /// The time since the session's previous request, in milliseconds: from start to start, where
    /// the agent records those.
    pub idle_ms: u64,
    /// What the lost tokens cost, less what reading them would have. It is zero for an expected
    /// break, and `None` where the model has no price, or none for reads.
    pub waste: Option<Usd>,
    /// Whether the waste rests on a price that is known to be too low.
    pub is_underpriced: bool,
    pub(crate) diagnosis: Diagnosis,
}

impl Break {
    /// `stated` or `inferred`.
    pub fn basis(&self) -> &'static str {
        if self.stated { "stated" } else { "inferred" }
    }

    /// The waste, as a part of a sum.
    pub fn wasted(&self) -> Amount {
        Amount::new(self.waste, self.is_underpriced)
    }

    /// The waste in words: an amount, `unpriced` or `expected`.
    pub fn waste_label(&self) -> String {
        waste_label(&self.cause, self.wasted())
    }

    /// The cause, the waste and the evidence, in one line.
    pub fn describe(&self) -> String {
        let waste = match self.waste {
            _ if self.cause.is_expected() => self.waste_label(),
            Some(_) => format!("{} wasted", self.wasted()),
            None => format!("{} lost", tokens(self.lost_tokens)),
        };
        format!("{}, {waste}: {}", self.cause.label(), self.evidence())
    }

    /// What points to the cause, in a short phrase such as `idle 47 min, cache lives 5 min`.
    pub fn evidence(&self) -> String {
        self.diagnosis.evidence()
    }

    /// What to do about it in this agent, or why there is nothing to do.
    pub fn advice(&self) -> &'static str {
        levers::find(&self.cause, Some(&self.diagnosis.facts)).text
    }

    /// Whether it wasted money, or may have.
    pub fn is_wasteful(&self) -> bool {
        self.waste != Some(Usd::ZERO)
    }
}

pub(crate) fn waste_label(cause: &Cause, waste: Amount) -> String {
    if cause.is_expected() { "expected".to_owned() } else { waste.to_string() }
}
