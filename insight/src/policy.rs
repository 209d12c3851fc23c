//! How each provider's cache behaves: how long it lives, and what it promises.

use std::fmt;

use stepfeed_contract::Tokens;

use crate::prices::bare_name;
use crate::wording::duration;

const MINUTE_MS: u64 = 60_000;

/// How long a cache entry outlives its last use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// Five minutes.
    FiveMinutes,
    /// An hour.
    OneHour,
    /// Half an hour as a rule, and sometimes much longer.
    AboutHalfAnHour,
    /// Half an hour as a rule, but ten minutes for some accounts.
    TenToThirtyMinutes,
    /// The provider names none. A day is taken as the most.
    Unknown,
}

impl Lifetime {
    /// The idle time after which the cache is taken to be cold, in milliseconds.
    pub fn ms(self) -> u64 {
        MINUTE_MS
            * match self {
                Self::FiveMinutes => 5,
                Self::AboutHalfAnHour | Self::TenToThirtyMinutes => 30,
                Self::OneHour => 60,
                Self::Unknown => 24 * 60,
            }
    }

    /// The idle time after which a miss counts as an expiry.
    pub(crate) fn shortest_ms(self) -> u64 {
        if self == Self::TenToThirtyMinutes { 10 * MINUTE_MS } else { self.ms() }
    }

    /// The lifetime that most of a call's writes asked for, where the record splits them.
    pub(crate) fn written(tokens: &Tokens) -> Option<Self> {
        match (tokens.cache_write_5m.unwrap_or(0), tokens.cache_write_1h.unwrap_or(0)) {
            (0, 0) => None,
            (short, long) if short > long => Some(Self::FiveMinutes),
            _ => Some(Self::OneHour),
        }
    }
}

impl fmt::Display for Lifetime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hedge = match self {
            Self::FiveMinutes | Self::OneHour => "",
            Self::AboutHalfAnHour => "about ",
            Self::TenToThirtyMinutes => "10 to ",
            Self::Unknown => "at most ",
        };
        write!(formatter, "{hedge}{}", duration(self.ms()))
    }
}

/// The kind of cache behind a model. It goes by the model, as a provider may be any gateway.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Family {
    Claude,
    /// OpenAI from GPT-5.6 on.
    OpenAi,
    EarlierOpenAi,
    Gemini,
    /// Kimi from K3 on.
    KimiK3,
    Other,
    /// The record names no model.
    #[default]
    Unnamed,
}

impl Family {
    pub(crate) fn of(model: &str) -> Self {
        let name = bare_name(model).to_lowercase();
        let holds = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let version_after = |prefix| {
            let mut numbers =
                name.strip_prefix(prefix)?.split(['.', '-', 'o']).map(str::parse::<u8>);
            Some((numbers.next()?.ok()?, numbers.next().and_then(Result::ok).unwrap_or(0)))
        };
        if holds(&["claude", "opus", "sonnet", "haiku"]) {
            Self::Claude
        } else if holds(&["gemini"]) {
            Self::Gemini
        } else if version_after("gpt-") >= Some((5, 6)) {
            Self::OpenAi
        } else if holds(&["codex"]) || version_after("gpt-").or(version_after("o")).is_some() {
            Self::EarlierOpenAi
        } else if version_after("kimi-k").or(version_after("k")) >= Some((3, 0)) {
            Self::KimiK3
        } else {
            Self::Other
        }
    }

    /// The lifetime where a session's own writes do not give it.
    pub(crate) fn lifetime(self, reports_writes: bool) -> Lifetime {
        match self {
            Self::Claude | Self::KimiK3 => Lifetime::FiveMinutes,
            // Records that count writes and name no model come from Anthropic's protocol.
            Self::Unnamed if reports_writes => Lifetime::FiveMinutes,
            Self::OpenAi => Lifetime::AboutHalfAnHour,
            Self::EarlierOpenAi => Lifetime::TenToThirtyMinutes,
            Self::Gemini | Self::Other | Self::Unnamed => Lifetime::Unknown,
        }
    }

    /// Whether the cache may miss for no reason. Of the lesser known, one that reports writes is
    /// taken to promise its hits.
    pub(crate) fn is_best_effort(self, reports_writes: bool) -> bool {
        match self {
            Self::Claude => false,
            Self::OpenAi | Self::EarlierOpenAi | Self::Gemini => true,
            Self::KimiK3 | Self::Other | Self::Unnamed => !reports_writes,
        }
    }

    /// The most that a healthy read can trail the previous prompt by.
    pub(crate) fn rounding(self) -> u64 {
        match self {
            // No block size is documented, but in published sessions healthy reads trail by up to this.
            Self::Gemini => 4096,
            _ => 2048,
        }
    }
}
