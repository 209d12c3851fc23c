//! A small made-up history: a week of five agents.
//!
//! Its breaks have the commonest causes of published sessions, in about their real proportions.

use std::sync::Arc;

use stepfeed_call::{Call, CallKind, Event, Events, Labels};
use stepfeed_contract::Tokens;

use self::Beat::{Compact, Forget, Idle, Keep, Prune, Saw, Skill, Work};
use crate::units::MINUTE_MS;

const DAY: u64 = 24 * 60;
/// The tools and system prompt, which most changes leave in the cache.
const PREAMBLE: u64 = 14_000;
/// What a best-effort cache still reads when it misses.
const STUB: u64 = 3_456;

/// One event of a session. All but `Work` show in the step that follows.
enum Beat {
    /// This many steps.
    Work(u64),
    /// A pause of this many minutes, and then a new turn.
    Idle(u64),
    /// Only this many tokens are still cached.
    Keep(u64),
    /// The cache holds only what came before the last turn's reasoning.
    Forget,
    /// This many tokens of old tool output are cut.
    Prune(u64),
    /// A skill that sets an effort of its own.
    Skill,
    Saw(Event),
    Compact,
}

/// What a provider reports of its cache.
#[derive(Clone, Copy, PartialEq)]
enum Reports {
    FiveMinuteWrites,
    OneHourWrites,
    ReadsOnly,
    Nothing,
}

struct Script {
    /// The agent, the session, the project and the first model.
    names: [&'static str; 4],
    reports: Reports,
    ended_minutes_ago: u64,
    beats: &'static [Beat],
}

#[rustfmt::skip]
const SCRIPTS: [Script; 9] = [
    Script {
        names: ["claude-code", "7c41e9a2", "storefront", "claude-opus-4-7"],
        reports: Reports::FiveMinuteWrites,
        ended_minutes_ago: 1,
        beats: &[
            Work(12), Idle(12), Keep(0), Work(5), Idle(47), Keep(0), Work(4),
            Saw(Event::ToolsLoaded), Keep(0), Work(4), Idle(9), Keep(0), Work(2), Idle(2),
            Keep(PREAMBLE), Work(2), Compact, Work(5),
        ],
    },
    Script {
        names: ["claude-code", "7c41e9a2/a83f0d1", "storefront", "claude-haiku-4-5"],
        reports: Reports::FiveMinuteWrites,
        ended_minutes_ago: 14,
        beats: &[Work(9)],
    },
    Script {
        names: ["claude-code", "e05b7d36", "billing-api", "claude-opus-4-7"],
        reports: Reports::OneHourWrites,
        ended_minutes_ago: DAY + 95,
        beats: &[
            Work(13), Idle(3), Saw(Event::Resumed), Keep(PREAMBLE), Work(9), Idle(135), Keep(0), Work(9),
            Idle(25), Work(6), Idle(8), Work(5), Idle(14), Work(4), Idle(31), Work(4),
        ],
    },
    Script {
        names: ["codex", "019b6f2e", "billing-api", "gpt-5.5"],
        reports: Reports::ReadsOnly,
        ended_minutes_ago: 2 * DAY + 40,
        beats: &[
            Work(8), Keep(STUB), Work(6), Idle(2), Work(6), Keep(STUB), Work(3), Idle(4), Forget, Work(3),
            Keep(STUB), Work(3), Idle(190), Keep(STUB), Work(4), Keep(0), Work(3), Compact, Work(6),
        ],
    },
    Script {
        names: ["zoo-code", "4d92c8b0", "mobile-app", "claude-sonnet-4-6"],
        reports: Reports::FiveMinuteWrites,
        ended_minutes_ago: 3 * DAY + 10,
        beats: &[
            Work(16), Keep(PREAMBLE), Work(8), Idle(22), Keep(0), Work(4), Prune(40_000), Work(3),
            Idle(11), Keep(0), Work(2),
        ],
    },
    Script {
        names: ["gemini", "b1a6f457", "data-pipeline", "gemini-3.1-pro-preview"],
        reports: Reports::ReadsOnly,
        ended_minutes_ago: 4 * DAY + 130,
        beats: &[Work(17), Keep(0), Work(12), Keep(0), Work(5)],
    },
    Script {
        names: ["opencode", "ses_3f8a", "data-pipeline", "gpt-5.4"],
        reports: Reports::Nothing,
        ended_minutes_ago: 5 * DAY + 20,
        beats: &[Work(14)],
    },
    Script {
        names: ["claude-code", "2a8d03fc", "storefront", "claude-sonnet-4-6"],
        reports: Reports::FiveMinuteWrites,
        ended_minutes_ago: 5 * DAY + 200,
        beats: &[
            Work(19), Idle(18), Keep(0), Work(8), Idle(1), Keep(PREAMBLE), Work(3), Idle(7), Keep(0),
            Work(2), Skill, Work(2),
        ],
    },
    Script {
        names: ["codex", "019b5a71", "mobile-app", "gpt-5.5"],
        reports: Reports::ReadsOnly,
        ended_minutes_ago: 6 * DAY + 30,
        beats: &[
            Work(4), Idle(1), Work(4), Keep(STUB), Work(3), Idle(3), Forget, Work(2), Keep(STUB),
            Work(1), Keep(STUB), Work(4), Idle(6), Forget, Work(2), Keep(STUB), Work(2),
        ],
    },
];

/// The sample's sessions, each in time order. The first is the latest, and its cache is still warm
/// at `now_ms`.
///
/// ```
/// let sessions = stepfeed_insight::demo::sessions(1_800_000_000_000);
/// assert!(sessions.iter().flatten().all(|call| call.occurred_at_ms < 1_800_000_000_000));
/// ```
pub fn sessions(now_ms: u64) -> Vec<Vec<Call>> {
    SCRIPTS.iter().map(|script| script.play(now_ms)).collect()
}

impl Script {
    fn play(&self, now_ms: u64) -> Vec<Call> {
        let [harness, session, project, model] = self.names.map(str::to_owned);
        let mut labels = Labels {
            parent_session: session.split_once('/').map(|(parent, _)| parent.to_owned()),
            project: Some(format!("/home/you/{project}")),
            model: Some(model),
            effort: Some("medium".to_owned()),
            agent_version: (harness == "claude-code").then(|| "2.1.351".to_owned()),
            harness,
            session,
            ..Labels::default()
        };
        let mut calls = Vec::<Call>::new();
        let (mut at_ms, mut prompt, mut cached, mut after_compaction) = (0, 21_000, 0, false);
        let (mut events, mut turn_first_prompt) = (Events::from(Event::TurnStarted), 0);
        for beat in self.beats {
            match *beat {
                Idle(minutes) => {
                    (at_ms, events) = (at_ms + minutes * MINUTE_MS, events | Event::TurnStarted);
                }
                Keep(tokens) => cached = tokens,
                Forget => cached = turn_first_prompt,
                Prune(tokens) => (prompt, cached) = (prompt - tokens, PREAMBLE),
                Skill => {
                    events |= Event::SkillUsed;
                    (labels.effort, cached) = (Some("high".to_owned()), PREAMBLE);
                }
                Saw(event) => events |= event,
                Compact => (prompt, cached, after_compaction) = (24_000, PREAMBLE, true),
                Work(steps) => {
                    for _ in 0..steps {
                        // Uneven, and the same on every run.
                        let jitter = (prompt + self.ended_minutes_ago) * 7919 % 1009;
                        at_ms += 6_000 + jitter * 35;
                        prompt += 900 + jitter * jitter / 90;
                        if events.contains(Event::TurnStarted) {
                            turn_first_prompt = prompt;
                        }
                        calls.push(Call {
                            step_ref: format!("{}:{}", labels.session, calls.len() + 1),
                            occurred_at_ms: at_ms,
                            kind: CallKind::Turn,
                            labels: Arc::new(labels.clone()),
                            tokens: self.reports.tokens(prompt, cached, 120 + jitter),
                            after_compaction,
                            events,
                            ..Call::default()
                        });
                        (cached, after_compaction, events) = (prompt, false, Events::NONE);
                    }
                }
            }
        }
        let start_ms = now_ms.saturating_sub(self.ended_minutes_ago * MINUTE_MS + at_ms);
        for call in &mut calls {
            call.occurred_at_ms += start_ms;
        }
        calls
    }
}

impl Reports {
    fn tokens(self, prompt: u64, cached: u64, output: u64) -> Tokens {
        let (cache_read, cache_write) = match self {
            Self::Nothing => (None, None),
            Self::ReadsOnly => (Some(cached / 128 * 128), None),
            Self::FiveMinuteWrites | Self::OneHourWrites => (Some(cached), Some(prompt - cached)),
        };
        let written_if = |lifetime| cache_write.map(|all| if self == lifetime { all } else { 0 });
        Tokens {
            input: Some(prompt - cache_read.unwrap_or(0) - cache_write.unwrap_or(0)),
            cache_read,
            cache_write,
            cache_write_5m: written_if(Self::FiveMinuteWrites),
            cache_write_1h: written_if(Self::OneHourWrites),
            output: Some(output),
            reasoning: None,
        }
    }
}
