//! Which calls are counted. A filter never changes what is said about a call.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jiff::tz::TimeZone;
use stepfeed_call::{Labels, SessionInfo};

use super::field::Field;
use crate::Cause;
use crate::ids::id_matches;
use crate::wording::time;

/// Selects the calls that meet all of its conditions. The default selects all.
///
/// [`Selection::parse`](crate::Selection::parse) makes one from what people type.
///
/// ```
/// use stepfeed_insight::{Field, Filter, Labels};
///
/// let filter = Filter::default().since(1000).with(Field::Model, None);
/// assert!(filter.selects(&Labels::default(), 1000));
/// assert!(!filter.selects(&Labels::default(), 999));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// The first moment, in Unix milliseconds.
    pub since_ms: Option<u64>,
    /// The first moment that is left out.
    pub until_ms: Option<u64>,
    pub(super) conditions: Vec<Condition>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Condition {
    pub(super) subject: Subject,
    pub(super) any_of: Vec<Pattern>,
    /// For sessions, once they were looked up: the ids of their subagents, by agent.
    pub(super) subagents: Option<Arc<HashMap<String, HashSet<String>>>>,
    /// For projects, once they were looked up: whether each session is of one, by agent and id.
    pub(super) members: Option<Arc<HashMap<String, HashMap<String, bool>>>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Subject {
    Label(Field),
    Session,
    Cause,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Pattern {
    Exactly(Option<String>),
    /// As a person typed it.
    Like(String),
}

impl Filter {
    /// Only calls from this moment on.
    #[must_use]
    pub fn since(self, at_ms: u64) -> Self {
        Self { since_ms: self.since_ms.max(Some(at_ms)), ..self }
    }

    /// Only calls before this moment.
    #[must_use]
    pub fn until(self, at_ms: u64) -> Self {
        Self { until_ms: Some(self.until_ms.map_or(at_ms, |until| until.min(at_ms))), ..self }
    }

    /// Only calls that have exactly this value, or with `None`, those that have none.
    #[must_use]
    pub fn with(mut self, field: Field, value: Option<&str>) -> Self {
        let value = Pattern::Exactly(value.map(str::to_owned));
        self.conditions.push(Condition::new(Subject::Label(field), vec![value]));
        self
    }

    /// Only calls that `other` selects too.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.conditions.extend(other.conditions);
        let narrowed = other.since_ms.into_iter().fold(self, Self::since);
        other.until_ms.into_iter().fold(narrowed, Self::until)
    }

    /// Whether a call with these labels, made at this time, is selected. A cause is known only
    /// once a session is assessed: see [`Filter::selects_cause`].
    pub fn selects(&self, labels: &Labels, at_ms: u64) -> bool {
        self.overlaps(at_ms, at_ms)
            && self.conditions.iter().all(|condition| match &condition.subject {
                Subject::Label(field) => condition
                    .has_member(&labels.harness, &labels.session)
                    .unwrap_or_else(|| condition.allows(field.of(labels))),
                Subject::Session => condition.allows_session(
                    &labels.harness,
                    &labels.session,
                    labels.parent_session.as_deref(),
                ),
                Subject::Cause => true,
            })
    }

    /// Whether a call that broke the cache for this cause, or did not break it, is selected.
    pub fn selects_cause(&self, cause: Option<&Cause>) -> bool {
        self.on(&Subject::Cause).all(|condition| condition.allows(cause.map(Cause::as_str)))
    }

    /// Whether it asks for a cause, so that [`Filter::selects`] alone does not decide.
    pub fn has_cause(&self) -> bool {
        self.on(&Subject::Cause).next().is_some()
    }

    /// Whether any call of a session can be selected, which saves loading one that has none.
    pub fn may_select(&self, info: &SessionInfo) -> bool {
        let SessionInfo { harness, session, parent_session, .. } = info;
        self.overlaps(info.first_ms, info.last_ms)
            && self.selects_agent(harness)
            && self.conditions.iter().all(|it| it.has_member(harness, session) != Some(false))
            && (self.on(&Subject::Session))
                .all(|it| it.allows_session(harness, session, parent_session.as_deref()))
    }

    /// Whether any moment from `first_ms` to `last_ms` is selected.
    pub fn overlaps(&self, first_ms: u64, last_ms: u64) -> bool {
        self.since_ms.is_none_or(|since| last_ms >= since)
            && self.until_ms.is_none_or(|until| first_ms < until)
    }

    /// Each condition in words, such as `project shop`.
    pub fn conditions(&self, zone: &TimeZone) -> Vec<String> {
        let moments = [("since", self.since_ms), ("before", self.until_ms)].into_iter();
        let moments =
            moments.filter_map(|(name, at)| Some(format!("{name} {}", time(at?, zone, "%F %R"))));
        moments.chain(self.conditions.iter().map(Condition::describe)).collect()
    }

    pub(crate) fn selects_agent(&self, harness: &str) -> bool {
        self.on(&Subject::Label(Field::Harness)).all(|condition| condition.allows(Some(harness)))
    }

    pub(crate) fn names_agent(&self, harness: &str) -> bool {
        self.on(&Subject::Label(Field::Harness)).next().is_some() && self.selects_agent(harness)
    }

    fn on(&self, subject: &Subject) -> impl Iterator<Item = &Condition> {
        self.conditions.iter().filter(move |condition| condition.subject == *subject)
    }
}

impl Condition {
    pub(super) fn new(subject: Subject, any_of: Vec<Pattern>) -> Self {
        Self { subject, any_of, subagents: None, members: None }
    }

    pub(super) fn allows(&self, value: Option<&str>) -> bool {
        self.any_of.iter().any(|pattern| match (pattern, &self.subject, value) {
            (Pattern::Exactly(wanted), ..) => wanted.as_deref() == value,
            (Pattern::Like(_), _, None) => false,
            (Pattern::Like(typed), Subject::Label(field), Some(it)) => field.is_like(it, typed),
            (Pattern::Like(typed), _, Some(id)) => id_matches(id, typed),
        })
    }

    fn has_member(&self, harness: &str, session: &str) -> Option<bool> {
        self.members.as_ref()?.get(harness)?.get(session).copied()
    }

    pub(super) fn allows_session(&self, harness: &str, id: &str, parent: Option<&str>) -> bool {
        let subagents = self.subagents.as_ref().and_then(|it| it.get(harness));
        let is_in_family =
            |id| self.allows(Some(id)) || subagents.is_some_and(|it| it.contains(id));
        parent.into_iter().chain([id]).any(is_in_family)
    }

    fn describe(&self) -> String {
        let name = match &self.subject {
            Subject::Label(Field::Harness) => "agent".to_owned(),
            Subject::Label(field) => field.to_string(),
            Subject::Session => "session".to_owned(),
            Subject::Cause => "cause".to_owned(),
        };
        let values = self.any_of.iter().map(|pattern| match pattern {
            Pattern::Exactly(None) => "not named",
            Pattern::Exactly(Some(text)) | Pattern::Like(text) => text,
        });
        format!("{name} {}", values.collect::<Vec<_>>().join(" or "))
    }
}
