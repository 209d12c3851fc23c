//! stepfeed's own crates as an implementation. Each module is the adapter of one area.

mod codec;
mod feed;
mod members;
mod runner_ids;
mod verdict;
mod zoo;

use crate::{Breakdown, Implementation, Observed, Question};

/// stepfeed's crates. A `feed` scenario is played on the library and on the server, which must agree.
#[derive(Clone, Copy, Debug)]
pub struct Stepfeed;

impl Implementation for Stepfeed {
    fn covers(&self, area: &str) -> bool {
        matches!(area, "codec" | "feed" | "runner-ids" | "verdict" | "zoo")
    }

    fn observe(&mut self, area: &str, question: &Question) -> Result<Observed, Breakdown> {
        let observed = match question {
            Question::Pure { operation, input } => match (area, operation.as_str()) {
                ("codec", "recode") => codec::recode(input),
                ("runner-ids", "decodeEvent") => runner_ids::decode_event(input),
                ("runner-ids", "decodeAnnouncement") => runner_ids::decode_announcement(input),
                ("runner-ids", "formatPiMessage") => runner_ids::format_pi_message(input),
                ("runner-ids", "eventToStep") => runner_ids::event_to_step(input),
                ("runner-ids", "formatTriple") => runner_ids::format_triple(input),
                ("runner-ids", "parseTriple") => runner_ids::parse_triple(input),
                ("verdict", "judgeSession") => verdict::judge_session(input),
                ("zoo", "readTask") => zoo::read_task(input),
                _ => Err(format!("{area} has no operation {operation}").into()),
            },
            Question::Scenario { given, when } => match (area, when.as_str()) {
                ("feed", "playActions") => feed::play_actions(given),
                _ => Err(format!("{area} has no flow {when}").into()),
            },
        };
        Ok(serde_json::from_value(observed?)?)
    }
}
