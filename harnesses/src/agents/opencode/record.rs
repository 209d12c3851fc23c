//! The members of sessions, messages and parts that matter.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::json::{self, Count, Flag, Number, Object, Text, Time, finder};

/// Who wrote a message.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Product {
    #[default]
    Opencode,
    Kilo,
}

impl Product {
    pub(crate) const fn harness(self) -> &'static str {
        match self {
            Self::Opencode => "opencode",
            Self::Kilo => "kilo",
        }
    }
}

#[derive(Default)]
pub(super) struct Session {
    pub product: Product,
    pub id: String,
    /// The version that created it.
    pub version: Option<String>,
    pub created_ms: Option<u64>,
    pub directory: Option<String>,
    pub parent: Option<String>,
}

/// A session, as its own file and an export describe it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SessionRecord<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    version: Text<'a>,
    time: Object<Times<'a>>,
    directory: Text<'a>,
    #[serde(rename = "parentID")]
    parent_id: Text<'a>,
}

impl SessionRecord<'_> {
    pub(super) fn session(&self, known_id: Option<&str>) -> Session {
        Session {
            product: Product::Opencode,
            id: known_id.or(self.id.get()).unwrap_or_default().to_owned(),
            version: self.version.owned(),
            created_ms: self.time.created.ms(),
            directory: self.directory.owned(),
            parent: self.parent_id.owned(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Message<'a> {
    #[serde(borrow)]
    pub id: Text<'a>,
    #[serde(rename = "sessionID")]
    pub session_id: Text<'a>,
    pub role: Text<'a>,
    #[serde(rename = "parentID")]
    pub parent_id: Text<'a>,
    pub agent: Text<'a>,
    /// The agent, in old versions.
    pub mode: Text<'a>,
    pub time: Object<Times<'a>>,
    #[serde(rename = "providerID")]
    pub provider_id: Text<'a>,
    #[serde(rename = "modelID")]
    pub model_id: Text<'a>,
    pub variant: Text<'a>,
    pub model: Object<Model<'a>>,
    pub finish: Text<'a>,
    pub status: Text<'a>,
    pub summary: Flag,
    pub path: Object<Paths<'a>>,
    pub tokens: Object<Usage>,
    pub cost: Number,
}

impl Message<'_> {
    /// From the request until its tools had ended.
    pub(super) fn span_ms(&self) -> RangeInclusive<u64> {
        self.time.created.ms().unwrap_or(0)..=self.time.completed.ms().unwrap_or(u64::MAX)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Times<'a> {
    #[serde(borrow)]
    pub created: Time<'a>,
    pub streamed: Time<'a>,
    pub completed: Time<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Model<'a> {
    #[serde(borrow)]
    pub id: Text<'a>,
    #[serde(rename = "providerID")]
    pub provider_id: Text<'a>,
    pub variant: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Paths<'a> {
    #[serde(borrow)]
    pub root: Text<'a>,
    pub cwd: Text<'a>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Cache {
    pub read: Count,
    pub write: Count,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Usage {
    pub input: Count,
    pub output: Count,
    pub reasoning: Count,
    pub total: Number,
    pub cache: Object<Cache>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PartRecord<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    r#type: Text<'a>,
    tokens: Object<Usage>,
    cost: Number,
}

/// One call of a message that spans a whole turn, as they did in version 0.5.
pub(super) struct Part<Counts = Usage> {
    pub id: String,
    pub usage: Counts,
    pub cost: Number,
}

impl Part {
    /// `None` unless the part is the end of a call.
    pub(super) fn parse(id: &str, json: &[u8]) -> Option<Self> {
        finder!(r#""step-finish""#).find(json)?;
        let mut spare = json::Spare::default();
        let part: PartRecord<'_> = json::parse(json::trim(json), &mut spare).ok()?;
        let usage = part.tokens.into_inner().filter(|_| part.r#type.is("step-finish"))?;
        Some(Self { id: id.to_owned(), usage, cost: part.cost })
    }
}

impl<'a> Part<&'a Usage> {
    pub(super) fn of(part: &'a PartRecord<'_>) -> Option<Self> {
        let usage = part.tokens.get().filter(|_| part.r#type.is("step-finish"))?;
        Some(Self { id: part.id.owned().unwrap_or_default(), usage, cost: part.cost })
    }
}
