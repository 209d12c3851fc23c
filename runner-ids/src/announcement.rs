//! What `usage.steps.announce` takes: events, each perhaps with labels. This is stepfeed's addition.

use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::StepEvent;

stepfeed_contract::wire_object! {
    /// What reports group a step by and explain it with. The event is closed, so these go beside it.
    #[derive(Default, Eq)]
    #[serde(deny_unknown_fields)]
    pub struct StepLabels {
        /// The folder that the agent worked in.
        project?: String,
        /// The version control branch that it worked on.
        branch?: String,
        /// For a subagent, the session that started it.
        parent_session?: String,
        /// The version of the harness.
        harness_version?: String,
        /// The reasoning effort asked for.
        effort?: String,
        /// Whether the conversation was compacted since the session's previous step.
        after_compaction?: bool,
    }
}

stepfeed_contract::wire_object! {
    /// An event, and its labels.
    #[derive(Default, Eq)]
    #[serde(deny_unknown_fields)]
    pub struct Announcement {
        /// The step.
        event: StepEvent,
        /// Its labels.
        labels?: StepLabels,
    }
}

/// The parameters of `usage.steps.announce`: a bare event, an [`Announcement`], or
/// `{"batch": [...]}` with any number of either.
///
/// ```
/// use stepfeed_runner_ids::{AnnounceRequest, Announcement, StepEvent, StepLabels, serde_json};
///
/// let labels = StepLabels { project: Some("/srv/app".into()), ..StepLabels::default() };
/// let labelled = Announcement { event: StepEvent::default(), labels: Some(labels) };
/// let request = AnnounceRequest { batch: vec![labelled, StepEvent::default().into()] };
///
/// let wire = serde_json::to_value(&request)?;
/// assert_eq!(wire["batch"][0]["labels"]["project"], "/srv/app");
/// assert_eq!(serde_json::from_value::<AnnounceRequest>(wire)?, request);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct AnnounceRequest {
    /// The steps. A provider stores all of them, or none.
    pub batch: Vec<Announcement>,
}

/// The member by which each form is known. The two are no members of an event.
#[derive(Default, Deserialize)]
struct Form {
    batch: Option<IgnoredAny>,
    event: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Batch<'a> {
    #[serde(borrow)]
    batch: Vec<&'a RawValue>,
}

impl Form {
    /// What is no object counts as a bare event, and is refused as one.
    fn of(json: &str) -> Self {
        let form = json.starts_with('{').then(|| serde_json::from_str(json).ok());
        form.flatten().unwrap_or_default()
    }
}

/// An untagged enum would decode the same, but its error would name neither the form nor the member.
fn decode_all(json: &str) -> Result<Vec<Announcement>, String> {
    if Form::of(json).batch.is_none() {
        return Ok(vec![decode_one(json)?]);
    }
    let Batch { batch } =
        serde_json::from_str(json).map_err(|error| format!("`batch`: {error}"))?;
    let decode = |(index, item): (usize, &RawValue)| {
        decode_one(item.get()).map_err(|error| format!("`batch[{index}]`: {error}"))
    };
    batch.into_iter().enumerate().map(decode).collect()
}

fn decode_one(json: &str) -> Result<Announcement, String> {
    let announcement = match Form::of(json).event {
        Some(_) => serde_json::from_str(json),
        None => serde_json::from_str::<StepEvent>(json).map(Announcement::from),
    };
    announcement.map_err(|error| error.to_string())
}

impl<'de> Deserialize<'de> for AnnounceRequest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        decode_all(json.get()).map(|batch| Self { batch }).map_err(de::Error::custom)
    }
}

impl From<StepEvent> for Announcement {
    fn from(event: StepEvent) -> Self {
        Self { event, labels: None }
    }
}
