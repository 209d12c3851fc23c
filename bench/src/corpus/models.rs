//! The models that sessions use, and how their providers' caches behave.

/// One model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Model {
    pub id: &'static str,
    pub provider: Provider,
    /// A cache read is rounded down to a multiple of this.
    pub block: u64,
    pub reports_writes: bool,
}

/// Who serves a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Provider {
    Anthropic,
    OpenAi,
    Google,
    Moonshot,
    /// Kimi Code's subscription, which publishes no cache lifetime.
    KimiCode,
}

impl Provider {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenAi => "openai",
            Self::Google => "google",
            Self::Moonshot => "moonshot-ai",
            Self::KimiCode => "kimi-code",
        }
    }

    /// Whether a call can miss for no reason.
    pub(super) fn is_best_effort(self) -> bool {
        matches!(self, Self::OpenAi | Self::Google)
    }

    /// Idle minutes after which the cache is gone by any reading of the provider's terms.
    pub(super) fn surely_cold_after_minutes(self, one_hour_writes: bool) -> Option<u64> {
        match self {
            Self::Anthropic if !one_hour_writes => Some(8),
            Self::Anthropic | Self::Moonshot => Some(70),
            Self::OpenAi | Self::Google => Some(25 * 60),
            Self::KimiCode => None,
        }
    }
}

const fn exact(id: &'static str, provider: Provider) -> Model {
    Model { id, provider, block: 1, reports_writes: true }
}

const fn in_blocks(id: &'static str, provider: Provider, block: u64) -> Model {
    Model { id, provider, block, reports_writes: false }
}

const OPUS: Model = exact("claude-opus-5-5", Provider::Anthropic);
const SONNET: Model = exact("claude-sonnet-5", Provider::Anthropic);
const GPT_5_5: Model = in_blocks("gpt-5.5", Provider::OpenAi, 2048);
const GPT_5_4: Model = in_blocks("gpt-5.4", Provider::OpenAi, 128);

pub(super) const ANTHROPIC: &[Model] =
    &[OPUS, SONNET, exact("claude-haiku-4-5", Provider::Anthropic)];
pub(super) const OPENAI: &[Model] = &[exact("gpt-6.2-sol", Provider::OpenAi), GPT_5_5, GPT_5_4];
pub(super) const WITHOUT_WRITES: &[Model] = &[GPT_5_5, GPT_5_4];
pub(super) const GOOGLE: &[Model] = &[
    in_blocks("gemini-3.1-pro-preview", Provider::Google, 1024),
    in_blocks("gemini-3.8-flash", Provider::Google, 1024),
];
pub(super) const MOONSHOT: &[Model] = &[
    in_blocks("kimi-for-coding", Provider::KimiCode, 256),
    in_blocks("kimi-k3", Provider::Moonshot, 256),
];
pub(super) const MIXED: &[Model] = &[OPUS, SONNET, GPT_5_4];
