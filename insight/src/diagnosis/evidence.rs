//! The facts of a break in words.

use super::facts::{Change, Facts};
use crate::wording::{duration, tokens};

pub(super) fn change(change: Option<Change<'_>>) -> String {
    change.map(|Change { what, from, to }| format!("{what}{from} → {to}")).unwrap_or_default()
}

pub(super) fn read(facts: &Facts) -> String {
    let reusable = tokens(facts.reusable.min(facts.prompt));
    match facts.read {
        0 => format!("read none of {reusable}"),
        read => format!("read the first {} of {reusable}", tokens(read)),
    }
}

pub(super) fn sizes(facts: &Facts) -> String {
    format!("prompt {} → {}", tokens(facts.prompt_before), tokens(facts.prompt))
}

pub(super) fn idle(facts: &Facts) -> String {
    format!("idle {}, cache lives {}", duration(facts.idle_ms), facts.lifetime())
}

/// What is left to say where no rule fits.
pub(super) fn doubts(facts: &Facts) -> String {
    let (read, idle) = (read(facts), duration(facts.idle_ms));
    match facts.shrinkage() {
        _ if facts.may_have_expired() => format!("{read}; may have expired in {idle} idle"),
        _ if facts.saw(stepfeed_call::Event::RequestChanged) => {
            format!("{read}; the request changed, and no record says where")
        }
        0 if facts.best_effort => format!("{read}; may be the provider's miss"),
        0 => format!("{read} after {idle} idle"),
        fall => format!("{read}; the prompt is {} smaller", tokens(fall)),
    }
}
