//! Which entries of a session are calls, and what each is named.

use serde::{Deserialize, Serialize};
use stepfeed_contract::PiMessage;

use super::events::EventTracker;
use super::record::{Entry, Message, Usage};
use crate::agents::numbered;
use crate::json::{self, Count, finder, head};
use crate::lines::LineReader;
use crate::output::{Draft, Output, Skip, is_used};
use crate::sighting::key;
use crate::unknown_usage::NO_RULE;
use crate::{CallKind, Event, Events, Labels, Rank};

/// Who wrote a session.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Product {
    #[default]
    Pi,
    Omp,
    OpenClaw,
}

impl Product {
    pub(crate) const fn harness(self) -> &'static str {
        match self {
            Self::Pi => "pi",
            Self::Omp => "omp",
            Self::OpenClaw => "openclaw",
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Session {
    product: Product,
    id: String,
    parent: Option<String>,
    project: Option<String>,
    started_ms: Option<u64>,
    effort: Option<String>,
    after_compaction: bool,
    tracker: EventTracker,
}

impl LineReader for Session {
    type Record<'a> = Entry<'a>;

    fn wants(&mut self, line: &[u8]) -> bool {
        let start = head(line, 192);
        let kind = json::member_value(start, finder!(r#""type""#));
        let role = json::member_value(start, finder!(r#""role""#)).and_then(json::quoted);
        let is_wanted = kind.and_then(json::quoted) != Some(b"message")
            || !matches!(role, Some(b"user" | b"toolResult"))
            || finder!(r#""usage""#).find(line).is_some();
        if !is_wanted {
            self.tracker.look_at(line, start);
        }
        is_wanted
    }

    fn take(&mut self, entry: Entry<'_>, number: u64, out: &mut Output) -> Result<(), Skip> {
        let draft = Draft { order: number, at_ms: entry.timestamp.ms(), ..Draft::default() };
        self.tracker.entry(&entry);
        match entry.r#type.get().unwrap_or_default() {
            "session" if self.started_ms.is_none() => {
                self.started_ms = draft.at_ms;
                self.project = entry.cwd.owned();
                self.effort = entry.thinking_level.owned();
                self.id = entry.id.owned().unwrap_or_else(|| self.id.clone());
                Ok(())
            }
            "thinking_level_change" => {
                self.effort = entry.thinking_level.owned();
                Ok(())
            }
            "message" if entry.message.role.is("assistant") => {
                if !is_used(&entry.message.usage.tokens()) {
                    return Ok(());
                }
                let draft = Draft {
                    events: self.tracker.reply(&entry.message, draft.at_ms),
                    after_compaction: std::mem::take(&mut self.after_compaction),
                    finished_at_ms: draft.at_ms,
                    labels: self.labels(None),
                    ..draft
                };
                self.message(&entry.message, entry.id.get(), draft, out)
            }
            "message" if entry.message.role.is("toolResult") => self.tool(&entry, draft, out),
            kind @ ("compaction" | "branch_summary") => {
                self.after_compaction |= kind == "compaction";
                self.operation(&entry, None, Draft { kind: CallKind::Summary, ..draft }, out)
            }
            "usage" if entry.kind.is("cache_warm") => {
                self.operation(&entry, None, Draft { kind: CallKind::CacheWarm, ..draft }, out)
            }
            // It follows the call that the account served, unless that has been handed on already.
            "credential_pin" if self.tracker.pins_other_account(&entry) => {
                if let Some(last) = out.pending().last_mut() {
                    last.call.events |= Event::AccountChanged;
                }
                Ok(())
            }
            // Extensions write usage of kinds that they make up.
            "model_usage" | "usage" => {
                let purpose = entry.purpose.get().or(entry.kind.get());
                let side = format!("{}:{}", self.id, purpose.unwrap_or("side"));
                self.operation(&entry, Some(&side), draft, out)
            }
            // An extension's own notes, which can repeat usage.
            "custom" | "custom_message" => Ok(()),
            _ => Err(NO_RULE),
        }
    }
}

impl Session {
    /// `id` stands in if the header is damaged.
    pub(crate) fn new(product: Product, id: &str, parent: Option<String>) -> Self {
        Self { product, id: id.to_owned(), parent, ..Self::default() }
    }

    /// The events that the next call will have.
    pub(crate) fn events(&mut self) -> &mut Events {
        &mut self.tracker.pending
    }

    /// Takes an entry that is no call, whatever usage it has.
    pub(crate) fn pass_over(&mut self, entry: &Entry<'_>) {
        self.tracker.entry(entry);
    }

    /// The labels of this session, or of a side context that has no file of its own.
    fn labels<'a>(&'a self, side: Option<&'a str>) -> Labels<&'a str> {
        Labels {
            harness: self.product.harness(),
            session: side.unwrap_or(&self.id),
            parent_session: side.map_or(self.parent.as_deref(), |_| Some(&self.id)),
            project: self.project.as_deref(),
            effort: self.effort.as_deref().filter(|_| side.is_none()),
            ..Labels::default()
        }
    }

    /// A tool's own usage is the sum of the calls that it made, unless those are recorded one by one.
    fn tool(&self, entry: &Entry<'_>, draft: Draft<'_>, out: &mut Output) -> Result<(), Skip> {
        let result = &*entry.message;
        if result.details.results.iter().any(|child| child.messages.len() > 0) {
            return self.subagents(result, draft.order, out);
        }
        let has_own_files = self.product == Product::Omp && result.tool_name.is("task");
        if has_own_files || result.usage.get().is_none() {
            return Ok(());
        }
        let side = format!("{}:{}", self.id, result.tool_call_id.get().unwrap_or("tool"));
        self.message(
            result,
            entry.id.get(),
            Draft { labels: self.labels(Some(&side)), ..draft },
            out,
        )
    }

    /// pi's subagent extension keeps each child's messages inside the parent's tool result.
    fn subagents(&self, result: &Message<'_>, order: u64, out: &mut Output) -> Result<(), Skip> {
        let tool_call = result.tool_call_id.get().unwrap_or_default();
        let mut outcome = Ok(());
        for (index, child) in result.details.results.indexed() {
            let session = format!("{}:{tool_call}:{index}", self.id);
            for message in child.messages.iter().filter(|message| message.role.is("assistant")) {
                let (at_ms, labels) = (message.timestamp.ms(), self.labels(Some(&session)));
                let draft = Draft { order, at_ms, labels, ..Draft::default() };
                outcome = outcome.and(self.message(message, None, draft, out));
            }
        }
        outcome
    }

    fn message<'a>(
        &self,
        message: &'a Message<'_>,
        entry_id: Option<&'a str>,
        mut draft: Draft<'a>,
        out: &mut Output,
    ) -> Result<(), Skip> {
        (draft.message_id, draft.started_at_ms) = (entry_id, message.timestamp.ms());
        draft.duration_ms = message.duration_ms.0.or(message.duration.0);
        draft.first_token_ms = message.ttft.0;
        draft.labels.provider = message.provider.get();
        draft.labels.model = message.model.get();
        draft.labels.finish = message.stop_reason.get();
        draft.labels.effort = message.thinking_level.get().or(draft.labels.effort);
        let step_ref = match (entry_id, message.response_id.get()) {
            (Some(id), _) if self.product == Product::Omp => Some(id.to_owned()),
            (Some(id), _) if self.product == Product::OpenClaw => {
                Some(numbered(id, &[draft.at_ms.unwrap_or(0)]))
            }
            (_, response) => response.map(|response| ["pi:response:", response].concat()),
        };
        self.call(step_ref, &message.usage, draft, out)
    }

    /// A call that has an entry of its own kind, and no message.
    fn operation(
        &self,
        entry: &Entry<'_>,
        side: Option<&str>,
        draft: Draft<'_>,
        out: &mut Output,
    ) -> Result<(), Skip> {
        let prefix = if self.product == Product::Pi { "pi:operation:" } else { "" };
        let step_ref = entry.id.get().map(|id| [prefix, id].concat());
        let labels = Labels {
            provider: entry.provider.get(),
            model: entry.model.get(),
            ..self.labels(side)
        };
        let call = |usage| self.call(step_ref, usage, Draft { labels, ..draft }, out);
        entry.usage.get().map_or(Ok(()), call)
    }

    fn call(
        &self,
        step_ref: Option<String>,
        usage: &Usage,
        draft: Draft<'_>,
        out: &mut Output,
    ) -> Result<(), Skip> {
        let at_ms = draft.at_ms.unwrap_or(0);
        let (harness, tokens) = (draft.labels.harness, usage.tokens());
        // Ids are short or come from a proxy, so only with the time do they name one call.
        let (key, step_ref) = match step_ref {
            Some(step_ref) => (key(&[harness, &step_ref], &[at_ms]), step_ref),
            None => {
                let [entry_id, provider, model] =
                    [draft.message_id, draft.labels.provider, draft.labels.model]
                        .map(Option::unwrap_or_default);
                let [input, output, read, written] =
                    [usage.input, usage.output, usage.cache_read, usage.cache_write]
                        .map(Count::or_zero);
                // The key has no entry id: pi invents new ones when it opens an old file.
                let values = format!(
                    "pi:message::{at_ms}:{provider}:{model}:{input}:{output}:{read}:{written}"
                );
                let step_ref = PiMessage { entry_id, at_ms, provider, model, tokens }.to_string();
                (key(&[harness, &values], &[at_ms]), step_ref)
            }
        };
        let started_ms = self.started_ms.unwrap_or(u64::MAX);
        out.call(Draft {
            key,
            rank: Rank {
                copy: (at_ms < started_ms).into(),
                session_started_ms: started_ms,
                ..Rank::default()
            },
            step_ref,
            tokens,
            cost_usd: usage.cost.total.0,
            labels: Labels {
                cost_is_billed: usage.cost.is_billed().then_some(true),
                ..draft.labels
            },
            ..draft
        })
    }
}
