//! Which records of a transcript are calls, and whose they are.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use stepfeed_call::RateLimits;

use super::HARNESS;
use super::estimate::Block;
use super::events::EventTracker;
use super::places::starting_folder;
use super::record::{Record, Response, Usage};
use super::refusal::{full_window, notice_text};
use crate::json::{finder, head, member_value};
use crate::lines::LineReader;
use crate::output::{Draft, Output, Skip, is_used};
use crate::sighting::key;
use crate::unknown_usage::NO_RULE;
use crate::{CallKind, Events, Labels, Likeness, Rank};

/// The file of compaction calls, in which the model and the usage are on different lines.
const SIDE_CALLS_STEM: &str = "calls";
/// Records of these types can hold copies of usage, or sums of it.
const REPEAT_USAGE: [&str; 6] =
    ["user", "progress", "system", "attachment", "cost-state", "result"];
/// How many records of version 1.0's subagents are remembered. A parent is always a recent one.
const CHAIN_LINKS_KEPT: usize = 512;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Transcript {
    stem: String,
    slug: String,
    /// The folder in which the session began. A record's own follows each `cd`.
    folder: Option<String>,
    /// The session that `folder` is of. One file can hold several.
    folder_session: Option<String>,
    first_timestamp: Option<u64>,
    latest_block: Option<Block>,
    /// The model of the side call whose answer comes next.
    sent_model: Option<String>,
    after_compaction: bool,
    tracker: EventTracker,
    /// For version 1.0's subagents: the hash of a record's uuid, and the uuid of its chain's root.
    chains: VecDeque<(u64, String)>,
    /// The text of the current line, if it is a notice. It is never saved.
    #[serde(skip)]
    notice: Option<String>,
}

impl LineReader for Transcript {
    type Record<'a> = Record<'a>;

    fn wants(&mut self, line: &[u8]) -> bool {
        let may_be_a_chain_link = !self.stem.starts_with("agent-")
            && member_value(head(line, 1_024), finder!(r#""isSidechain""#))
                .is_some_and(|value| value.starts_with(b"true"));
        if !may_be_a_chain_link {
            self.tracker.look_at(line);
        }
        self.first_timestamp.is_none()
            || self.folder.is_none() && finder!(r#""cwd""#).find(line).is_some()
            || self.stem == SIDE_CALLS_STEM
            || finder!(r#""usage""#).find(line).is_some()
            || finder!(r#""compact_boundary""#).find(head(line, 1_024)).is_some()
            || may_be_a_chain_link
    }

    fn take_quickly(&mut self, line: &[u8], _: u64, _: &mut Output) -> Option<Result<(), Skip>> {
        self.notice = notice_text(line);
        None
    }

    fn take(&mut self, record: Record<'_>, number: u64, out: &mut Output) -> Result<(), Skip> {
        self.first_timestamp = self.first_timestamp.or_else(|| record.timestamp.ms());
        let is_other_session = record.cwd.get().is_some()
            && record.session_id.get().is_some_and(|id| self.folder_session.as_deref() != Some(id));
        if self.folder.is_none() || is_other_session {
            self.folder_session = record.session_id.owned();
            self.folder = record.cwd.get().map(|cwd| starting_folder(&self.slug, cwd).to_owned());
        }
        self.after_compaction |= record.subtype.is("compact_boundary");
        let subagent = match record.agent_id.get() {
            _ if !record.is_sidechain.0 => None,
            Some(agent) => Some(agent.to_owned()),
            None => Some(self.chain_root(&record)),
        };

        let response = if record.r#type.is("assistant") {
            &record.message
        } else if let Some(attachment) = record.attachment.get()
            && attachment.r#type.is("model_call")
        {
            attachment.sent.model.update(&mut self.sent_model);
            &attachment.came
        } else if REPEAT_USAGE.iter().any(|kind| record.r#type.is(kind)) {
            return Ok(());
        } else {
            return Err(NO_RULE);
        };
        if response.model.is("<synthetic>") && record.error.is("rate_limit") {
            return self.refusal(&record, subagent.as_deref(), number, out);
        }
        let tokens = response.usage.tokens();
        if response.model.is("<synthetic>") || !is_used(&tokens) {
            let has_other_names = response.usage.get().is_some() && tokens.input.is_none();
            return if has_other_names { Err(NO_RULE) } else { Ok(()) };
        }
        let taken = self.response(&record, response, subagent.as_deref(), number, out);
        self.after_compaction = false;
        taken
    }
}

impl Transcript {
    pub(super) fn new(stem: &str, slug: &str) -> Self {
        Self { stem: stem.to_owned(), slug: slug.to_owned(), ..Self::default() }
    }

    /// Follows a record of a subagent that has no id up to its first record.
    fn chain_root(&mut self, record: &Record<'_>) -> String {
        let uuid = record.uuid.get().unwrap_or("sidechain");
        let root = record.parent_uuid.get().map_or(uuid, |parent| {
            let link = key(&[parent], &[]);
            self.chains.iter().rfind(|(id, _)| *id == link).map_or(parent, |(_, root)| root)
        });
        let root = root.to_owned();
        if self.chains.len() == CHAIN_LINKS_KEPT {
            self.chains.pop_front();
        }
        self.chains.push_back((key(&[uuid], &[]), root.clone()));
        root
    }

    /// A request that a usage limit refused.
    fn refusal(
        &mut self,
        record: &Record<'_>,
        subagent: Option<&str>,
        number: u64,
        out: &mut Output,
    ) -> Result<(), Skip> {
        let at_ms = record.timestamp.ms();
        let Some((id, time)) = record.message.id.get().or(record.uuid.get()).zip(at_ms) else {
            return Ok(());
        };
        let window = self.notice.take().and_then(|text| full_window(&text, time));
        let (main, own, rank) = self.owner(record, subagent, at_ms, number);
        let labels = Labels {
            harness: HARNESS,
            session: own.as_deref().unwrap_or(main),
            parent_session: subagent.and(Some(main)),
            project: self.folder.as_deref(),
            branch: record.git_branch.get(),
            agent_version: record.version.get(),
            ..Labels::default()
        };
        out.call(Draft {
            key: key(&[HARNESS, id, "limit"], &[]),
            rank,
            order: number,
            step_ref: id.to_owned(),
            at_ms,
            kind: CallKind::LimitHit,
            labels,
            rate_limits: window.map(|it| RateLimits { name: None, windows: vec![it] }.into()),
            ..Draft::default()
        })
    }

    /// A record's main session, its subagent's own session, and its rank among its copies.
    fn owner<'a>(
        &'a self,
        record: &'a Record<'_>,
        subagent: Option<&str>,
        at_ms: Option<u64>,
        number: u64,
    ) -> (&'a str, Option<String>, Rank) {
        let copied_from = record.request_session_id.get().or(record.forked_from.session_id.get());
        let main = copied_from.or(record.session_id.get()).unwrap_or(&self.stem);
        let own = subagent.map(|subagent| format!("{main}/{subagent}"));
        let rank = Rank {
            copy: 2 * u8::from(subagent.is_some()) + u8::from(copied_from.is_some()),
            written_ms: at_ms.unwrap_or(u64::MAX),
            session_started_ms: self.first_timestamp.unwrap_or(u64::MAX),
            line: number,
            ..Rank::default()
        };
        (main, own, rank)
    }

    fn response(
        &mut self,
        record: &Record<'_>,
        response: &Response<'_>,
        subagent: Option<&str>,
        number: u64,
        out: &mut Output,
    ) -> Result<(), Skip> {
        let request_id = record.request_id.get().or(response.request_id.get());
        let id = response.id.get().or(request_id).or(record.uuid.get());
        let id = id.ok_or("it has usage but no id")?;
        let step_ref = request_id.unwrap_or(id);
        let whole = &*response.usage;
        let first = whole.iterations.iter().next().filter(|_| whole.iterations.len() > 1);
        let mut block = Block::new(record, response, first.unwrap_or(whole).key(id, 0));
        let earlier = self.latest_block.take().filter(|it| it.is_continued_by(&block, record));
        block.began_ms = earlier.as_ref().and_then(|it| it.began_ms).or(block.began_ms);
        let estimate = earlier.map(|it| it.key).filter(|&key| key != block.key);
        let at_ms = if estimate.is_some() { block.began_ms } else { record.timestamp.ms() };
        self.latest_block = Some(block);

        // Subagents that share their parent's file have no events of their own.
        let is_files_own = subagent.is_none() || self.stem.starts_with("agent-");
        let events = if is_files_own { self.tracker.response(record) } else { Events::NONE };
        let (started_at_ms, shape) =
            self.tracker.requests.last_call().filter(|_| is_files_own).unwrap_or_default();

        let (main, own, rank) = self.owner(record, subagent, at_ms, number);
        let session = own.as_deref().unwrap_or(main);

        let is_summary = record.attachment.get().is_some_and(|it| it.source.is("compact"))
            || subagent.is_some_and(|subagent| subagent.starts_with("acompact"));
        let labels = Labels {
            harness: HARNESS,
            session,
            parent_session: subagent.and(Some(main)),
            project: self.folder.as_deref(),
            branch: record.git_branch.get(),
            region: record.region(whole),
            provider: id.starts_with("msg_bdrk_").then_some("bedrock"),
            model: response.model.get().or(record.attachment.get().and(self.sent_model.as_deref())),
            // The agent fills in `standard` when the server named no tier.
            service_tier_applied: whole.speed.get().filter(|&speed| speed != "standard"),
            service_tier_served: whole.service_tier.get().filter(|&tier| tier != "standard"),
            effort: record.per_turn_effort.get().or(record.effort.get()),
            tools_digest: shape.and_then(|shape| shape.tools.as_deref()),
            system_digest: shape.and_then(|shape| shape.system.as_deref()),
            cache_ttl_ms: record.cache_ttl_ms(),
            agent_version: record.version.get(),
            finish: response.stop_reason.get(),
            miss_reason: response.diagnostics.cache_miss_reason.r#type.get(),
            ..Labels::default()
        };

        let mut call = |index: usize, usage: &Usage<'_>, labels: Labels<&str>| {
            out.call(Draft {
                key: usage.key(id, index),
                replaces: estimate.filter(|_| index == 0),
                rank,
                likeness: Likeness::Streamed,
                order: number,
                step_ref: if index == 0 {
                    step_ref.to_owned()
                } else {
                    format!("{step_ref}:{index}")
                },
                at_ms,
                kind: if is_summary { CallKind::Summary } else { CallKind::Turn },
                labels,
                tokens: usage.tokens(),
                after_compaction: self.after_compaction && index == 0,
                events: if index == 0 { events } else { Events::NONE },
                message_id: response.id.get(),
                started_at_ms: started_at_ms.filter(|_| index == 0),
                // Each block is written as it ends, and the last one ends the response. When
                // each of several iterations ended is not recorded.
                finished_at_ms: record.timestamp.ms().filter(|_| whole.iterations.len() < 2),
                ..Draft::default()
            })
        };
        if whole.iterations.len() < 2 {
            return call(0, whole, labels);
        }
        // With the advisor tool, one response is several model calls.
        let advisor = format!("{session}/advisor");
        whole.iterations.indexed().try_for_each(|(index, usage)| {
            let mut labels = Labels { model: usage.model.get().or(labels.model), ..labels };
            if usage.r#type.is("advisor_message") {
                (labels.session, labels.parent_session) = (&advisor, Some(session));
            }
            labels.miss_reason = labels.miss_reason.filter(|_| index == 0);
            call(index, usage, labels)
        })
    }
}
