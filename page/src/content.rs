//! What a view hands to the frame around it.

use maud::Markup;
use stepfeed_insight::{Omissions, Totals};

use crate::request::Outcome;

pub(crate) struct Content {
    pub(crate) outcome: Outcome,
    pub(crate) title: String,
    pub(crate) body: Markup,
    /// What could not be read is said above the figures.
    pub(crate) omissions: Omissions,
    /// Sentences for the footer.
    pub(crate) notes: Vec<String>,
    /// Names and values that the filters' fields offer.
    pub(crate) suggestions: Vec<(&'static str, String)>,
    /// What an open page fetches to update itself, if not its own address.
    pub(crate) refresh_address: Option<String>,
    /// The parameter whose value is wrong.
    pub(crate) invalid: Option<String>,
}

impl Content {
    pub(crate) fn new(title: &str, body: Markup) -> Self {
        Self {
            outcome: Outcome::Found,
            title: title.to_owned(),
            body,
            omissions: Omissions::default(),
            notes: Vec::new(),
            suggestions: Vec::new(),
            refresh_address: None,
            invalid: None,
        }
    }

    /// Says what these totals leave out.
    pub(crate) fn with_caveats(self, totals: &Totals) -> Self {
        Self { omissions: totals.omissions, notes: totals.footnotes(), ..self }
    }
}
