//! The sums that several commands show, as members of a record and as cells of a table.

use serde::Serialize;
use stepfeed_insight::wording::tokens;
use stepfeed_insight::{Losses, Totals, Usd};

/// An unknown sum is left out, and never written as zero.
#[serde_with::skip_serializing_none]
#[derive(Serialize)]
pub(crate) struct TotalsRecord {
    steps: u64,
    prompt: u64,
    input: Option<u64>,
    cache_read: Option<u64>,
    cache_write: Option<u64>,
    output: Option<u64>,
    reasoning: Option<u64>,
    hit_ratio: Option<f64>,
    cost_usd: Option<f64>,
    unpriced_steps: u64,
    unpriced_tokens: u64,
    underpriced_steps: u64,
    unmeasured_steps: u64,
    #[serde(flatten)]
    losses: LossesRecord,
    partial: Option<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
pub(crate) struct LossesRecord {
    breaks: u64,
    lost_tokens: u64,
    wasted_usd: Option<f64>,
    unpriced_breaks: u64,
}

impl TotalsRecord {
    #[rustfmt::skip]
    pub(crate) const COLUMNS: &[&str] = &[
        "steps", "prompt", "input", "cache_read", "cache_write", "output", "reasoning", "hit_ratio",
        "cost_usd", "unpriced_steps", "unpriced_tokens", "unmeasured_steps",
        "breaks", "lost_tokens", "wasted_usd", "unpriced_breaks", "underpriced_steps", "partial",
    ];
}

impl From<&Totals> for TotalsRecord {
    fn from(totals: &Totals) -> Self {
        let mut losses = LossesRecord::from(&totals.losses);
        losses.wasted_usd = totals.waste().map(Usd::dollars);
        Self {
            steps: totals.steps,
            prompt: totals.tokens.prompt(),
            input: totals.tokens.input,
            cache_read: totals.tokens.cache_read,
            cache_write: totals.tokens.cache_write,
            output: totals.tokens.output,
            reasoning: totals.tokens.reasoning,
            hit_ratio: totals.hit_ratio(),
            cost_usd: totals.cost.usd().map(Usd::dollars),
            unpriced_steps: totals.cost.unpriced(),
            unpriced_tokens: totals.unpriced_tokens,
            underpriced_steps: totals.cost.underpriced(),
            unmeasured_steps: totals.unmeasured_steps,
            losses,
            partial: (!totals.omissions.is_empty()).then(|| totals.omissions.reasons().join(",")),
        }
    }
}

impl From<&Losses> for LossesRecord {
    fn from(losses: &Losses) -> Self {
        Self {
            breaks: losses.breaks,
            lost_tokens: losses.lost_tokens,
            wasted_usd: losses.known_waste().map(Usd::dollars),
            unpriced_breaks: losses.waste.unpriced(),
        }
    }
}

/// The two lines that head a report or a session: money, then tokens.
pub(crate) fn headline(totals: &Totals) -> [String; 2] {
    let counts = totals.tokens;
    let parts = [
        (counts.cache_read, "read"),
        (counts.cache_write, "written"),
        (counts.input, "input"),
        (counts.output, "output"),
    ];
    let known =
        parts.iter().filter_map(|(count, name)| Some(format!("{} {name}", tokens((*count)?))));
    let tokens = known.collect::<Vec<_>>().join(", ");
    let hits = totals.hit_ratio().map(|_| format!(" ({} hits)", totals.hits_label()));
    [totals.summary(), format!("Tokens: {tokens}{}.", hits.unwrap_or_default())]
}
