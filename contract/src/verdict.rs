//! The verdict rules, V1 to V9.

use crate::{CauseFacts, MissCause, RequestSize, Step, Tokens, Verdict};

/// A prompt this many tokens below the baseline's, or more, has dropped (V8).
pub const PROMPT_DROP_TOKENS: u64 = 15_000;
const STABLE_FROM: f64 = 0.95;
const WARNING_FROM: f64 = 0.80;

/// What the rules say about one step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Judgement {
    /// How well the cache held.
    pub verdict: Verdict,
    /// Tokens read over tokens expected: exact, and it may pass 1.
    pub retention: Option<f64>,
    /// Whether the prompt is at least [`PROMPT_DROP_TOKENS`] below the baseline's.
    pub prompt_dropped: bool,
    /// On a drop, whether the request body shrank too.
    pub request_size: Option<RequestSize>,
    /// Why the step missed, if it did.
    pub cause: Option<MissCause>,
}

/// Judges the steps of one session, one at a time and in time order.
///
/// A judgement depends only on whether a step is the first, and on its *baseline*: the latest
/// earlier step with a `cache_read`. So to go on in mid-session, replay that one step first.
///
/// ```
/// use stepfeed_contract::{Judge, Tokens, Verdict};
///
/// let reading = |tokens| Tokens { cache_read: Some(tokens), ..Tokens::default() };
/// let mut judge = Judge::new("pi", true);
/// assert_eq!(judge.judge(&reading(1_000), None).verdict, Verdict::ColdStart);
/// assert_eq!(judge.judge(&reading(900), None).verdict, Verdict::Warning);
/// ```
#[derive(Clone, Debug)]
pub struct Judge {
    is_codex: bool,
    session_reads_cache: bool,
    is_first: bool,
    baseline: Option<Baseline>,
}

#[derive(Clone, Copy, Debug)]
struct Baseline {
    tokens: Tokens,
    request_body_len: Option<u64>,
}

impl Judge {
    /// Starts a session. `session_reads_cache` says whether any of its steps, early or late, has a
    /// positive `cache_read` (V2). When that turns true, judge the session again.
    pub fn new(harness: &str, session_reads_cache: bool) -> Self {
        Self { is_codex: harness == "codex", session_reads_cache, is_first: true, baseline: None }
    }

    /// Judges the session's next step by its counts. That leaves `cause` to [`MissCause::of`].
    pub fn judge(&mut self, tokens: &Tokens, request_body_len: Option<u64>) -> Judgement {
        let (verdict, retention) = self.verdict(tokens);
        let dropped_from = self.baseline.filter(|baseline| {
            baseline.tokens.prompt().saturating_sub(tokens.prompt()) >= PROMPT_DROP_TOKENS
        });
        let request_size =
            dropped_from.and_then(|baseline| request_body_len.zip(baseline.request_body_len)).map(
                |(now, before)| {
                    if now < before { RequestSize::Smaller } else { RequestSize::NotSmaller }
                },
            );

        self.is_first = false;
        if tokens.cache_read.is_some() {
            self.baseline = Some(Baseline { tokens: *tokens, request_body_len });
        }
        let prompt_dropped = dropped_from.is_some();
        Judgement { verdict, retention, prompt_dropped, request_size, cause: None }
    }

    fn verdict(&self, tokens: &Tokens) -> (Verdict, Option<f64>) {
        let Some(read) = tokens.cache_read else {
            return (Verdict::Unknown, None); // V1
        };
        if !self.is_codex && !self.session_reads_cache {
            return (Verdict::Unknown, None); // V2
        }
        if self.is_first {
            return (Verdict::ColdStart, None); // V3
        }
        if self.is_codex {
            return match (read, tokens.input.unwrap_or(0)) {
                (0, 0) => (Verdict::Unknown, None),         // V4
                (_, input) => band(read, sum(read, input)), // V5
            };
        }
        match self.baseline.and_then(Baseline::expected) {
            None => (Verdict::Stable, None),        // V6
            Some(expected) => band(read, expected), // V7
        }
    }
}

impl Baseline {
    /// What the next step should read, unless this one read nothing.
    fn expected(self) -> Option<f64> {
        let read = self.tokens.cache_read.filter(|&read| read > 0)?;
        let added = self.tokens.cache_write.filter(|&written| written > 0).or(self.tokens.input);
        Some(sum(read, added.unwrap_or(0)))
    }
}

fn sum(left: u64, right: u64) -> f64 {
    (u128::from(left) + u128::from(right)) as f64
}

fn band(read: u64, expected: f64) -> (Verdict, Option<f64>) {
    let retention = read as f64 / expected;
    let verdict = if read == 0 {
        Verdict::FullBust
    } else if retention >= STABLE_FROM {
        Verdict::Stable
    } else if retention >= WARNING_FROM {
        Verdict::Warning
    } else {
        Verdict::Bust
    };
    (verdict, Some(retention))
}

/// Judges all the steps of one session, causes included, and answers in the order given.
///
/// The steps need not be in time order. Those of equal time are taken in the order given.
pub fn judge_session(steps: &[Step]) -> Vec<Judgement> {
    let harness = steps.first().map_or("", |step| &step.harness);
    let reads_cache = steps.iter().any(|step| step.tokens.cache_read.is_some_and(|read| read > 0));
    let mut judge = Judge::new(harness, reads_cache);

    let mut judgements = vec![Judgement::default(); steps.len()];
    let mut by_time: Vec<_> = steps.iter().zip(&mut judgements).collect();
    by_time.sort_by_key(|(step, _)| step.occurred_at_ms);
    let mut previous = CauseFacts::default();
    for (step, judgement) in by_time {
        let facts = step.into();
        *judgement = judge.judge(&step.tokens, step.request_body_len);
        judgement.cause = MissCause::of(&judgement.verdict, &previous, &facts);
        previous = facts;
    }
    judgements
}
