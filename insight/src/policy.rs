//! How each provider's cache behaves: how long it lives, and what it promises.

use std::fmt;

use stepfeed_call::Call;

use crate::prices::bare_name;
use crate::units::MINUTE_MS;
use crate::wording::duration;

/// How long a cache entry outlives its last use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lifetime {
    /// Five minutes.
    FiveMinutes,
    /// An hour.
    OneHour,
    /// Another time that the request asked for, in milliseconds.
    Asked(u64),
    /// Half an hour as a rule, and sometimes much longer.
    AboutHalfAnHour,
    /// Half an hour as a rule, but ten minutes for some accounts.
    TenToThirtyMinutes,
    /// The provider names none, but bills writes. No such cache is known to outlast an hour unasked.
    AtMostAnHour,
    /// The provider names none. A day is taken as the most.
    Unknown,
}

impl Lifetime {
    /// The idle time after which the cache is taken to be cold, in milliseconds.
    pub fn ms(self) -> u64 {
        match self {
            Self::Asked(ms) => ms,
            Self::FiveMinutes => 5 * MINUTE_MS,
            Self::AboutHalfAnHour | Self::TenToThirtyMinutes => 30 * MINUTE_MS,
            Self::OneHour | Self::AtMostAnHour => 60 * MINUTE_MS,
            Self::Unknown => 24 * 60 * MINUTE_MS,
        }
    }

    /// Whether the provider promises this time, to the second.
    pub fn is_exact(self) -> bool {
        matches!(self, Self::FiveMinutes | Self::OneHour | Self::Asked(_))
    }

    /// Whether this is only an upper bound.
    pub(crate) fn is_unknown(self) -> bool {
        matches!(self, Self::AtMostAnHour | Self::Unknown)
    }

    /// The idle time after which a miss that nothing else explains is an expiry.
    pub(crate) fn shortest_ms(self) -> u64 {
        if self == Self::TenToThirtyMinutes { 10 * MINUTE_MS } else { self.ms() }
    }

    /// The lifetime that most of a call's writes had, or else the one that it asked for.
    pub(crate) fn recorded(Call { tokens, labels, .. }: &Call) -> Option<Self> {
        match (tokens.cache_write_5m.unwrap_or(0), tokens.cache_write_1h.unwrap_or(0)) {
            (0, 0) => labels.cache_ttl_ms.filter(|&ms| ms > 0).map(|ms| {
                let usual = [Self::FiveMinutes, Self::OneHour].into_iter().find(|it| it.ms() == ms);
                usual.unwrap_or(Self::Asked(ms))
            }),
            (short, long) if short > long => Some(Self::FiveMinutes),
            _ => Some(Self::OneHour),
        }
    }
}

impl fmt::Display for Lifetime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hedge = match self {
            Self::FiveMinutes | Self::OneHour | Self::Asked(_) => "",
            Self::AboutHalfAnHour => "about ",
            Self::TenToThirtyMinutes => "10 to ",
            Self::AtMostAnHour | Self::Unknown => "at most ",
        };
        write!(formatter, "{hedge}{}", duration(self.ms()))
    }
}

/// Whose kind of cache is behind a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Family {
    Claude,
    OpenAi,
    Gemini,
    Kimi,
    Other,
    /// The record names no model.
    #[default]
    Unnamed,
}

/// What a model's name says of its cache. The provider may be any gateway, and says nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Model {
    pub(crate) family: Family,
    /// Such as `[5, 5]`. Zeros if the name has none.
    generation: [u8; 2],
    is_opus: bool,
}

impl Model {
    /// Bedrock, Azure and gateways put their own words before and after a name.
    pub(crate) fn named(model: &str) -> Self {
        let name = bare_name(model).to_lowercase();
        let holds = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let after = |word: &str| generation(name.split_once(word)?.1);
        let at_start = |letter: &str| generation(name.strip_prefix(letter)?);
        let claude = ["claude-", "opus-", "sonnet-", "haiku-", "fable-", "mythos-"];

        let (family, generation) = if holds(&claude.map(|word| word.trim_end_matches('-'))) {
            (Family::Claude, claude.into_iter().find_map(after))
        } else if holds(&["gemini"]) {
            (Family::Gemini, None)
        } else if holds(&["codex"]) || after("gpt-").or(at_start("o")).is_some() {
            (Family::OpenAi, after("gpt-"))
        } else if let Some(generation) = after("kimi-k").or(at_start("k")) {
            (Family::Kimi, Some(generation))
        } else {
            (Family::Other, None)
        };
        Self { family, generation: generation.unwrap_or_default(), is_opus: holds(&["opus"]) }
    }

    /// The lifetime where a session's own records do not give it.
    pub(crate) fn lifetime(self, reports_writes: bool) -> Lifetime {
        match self.family {
            Family::Claude => Lifetime::FiveMinutes,
            Family::Kimi if self.generation >= [3, 0] => Lifetime::FiveMinutes,
            // Records that count writes and name no model come from Anthropic's protocol.
            Family::Unnamed if reports_writes => Lifetime::FiveMinutes,
            Family::OpenAi if self.generation >= [5, 5] => Lifetime::AboutHalfAnHour,
            Family::OpenAi => Lifetime::TenToThirtyMinutes,
            _ if reports_writes => Lifetime::AtMostAnHour,
            _ => Lifetime::Unknown,
        }
    }

    /// Whether the cache may miss for no reason. Of the lesser known, one that reports writes is
    /// taken to promise its hits.
    pub(crate) fn is_best_effort(self, reports_writes: bool) -> bool {
        match self.family {
            Family::Claude => false,
            Family::OpenAi | Family::Gemini => true,
            Family::Kimi | Family::Other | Family::Unnamed => !reports_writes,
        }
    }

    /// Whether the reasoning of earlier turns is known to stay in the prompt.
    pub(crate) fn keeps_reasoning(self) -> bool {
        match self.family {
            Family::Claude => self.generation >= if self.is_opus { [4, 5] } else { [4, 6] },
            Family::OpenAi => self.generation >= [5, 6],
            _ => false,
        }
    }

    /// Whether an agent can send it a new effort, tool or instruction as one more message.
    pub(crate) fn takes_appended_changes(self) -> bool {
        match self.family {
            Family::Claude => self.generation >= [5, 5],
            Family::OpenAi => self.generation >= [6, 0],
            _ => false,
        }
    }

    /// The largest loss that is never a break.
    pub(crate) fn rounding(self) -> u64 {
        // This is Gemini's smallest prefix.
        if self.family == Family::Gemini { 4096 } else { 2048 }
    }

    /// How far a read can fall short of the place where the prompt changed.
    pub(crate) fn read_granularity(self) -> u64 {
        match self.family {
            Family::Claude => 300,
            // GPT-5.5 has a breakpoint every 2,048 tokens.
            Family::OpenAi if self.generation == [5, 5] => 2_300,
            _ => 1_200,
        }
    }
}

/// The numbers that a name such as `5.5-codex`, `4o` or `4-20250514` starts with.
fn generation(text: &str) -> Option<[u8; 2]> {
    let mut numbers = text.split(|it: char| !it.is_ascii_digit()).map(str::parse::<u8>);
    Some([numbers.next()?.ok()?, numbers.next().and_then(Result::ok).unwrap_or(0)])
}
