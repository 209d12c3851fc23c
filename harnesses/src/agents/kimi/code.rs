//! Kimi Code CLI: a wire log for each agent of a session.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::events::EventTracker;
use super::{Counts, HARNESS, Lineage, STATE_FILE, Usage, WIRE_FILE, made_up_ref, tokens};
use crate::agents::{Agent, Claim, Folder};
use crate::input::Input;
use crate::json::{self, Document, Number, Object, Text, Time, finder, head, member_value, tail};
use crate::lines::{self, LineReader};
use crate::output::{Draft, Output, Skip};
use crate::sighting::key;
use crate::unknown_usage::NO_RULE;
use crate::{CallKind, Events, Home, Labels, ReadError, file};

const MAIN_AGENT: &str = "main";
const ALIASES_KEPT: usize = 16;

#[derive(Debug)]
pub(in crate::agents) struct KimiCode;

impl Agent for KimiCode {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        vec![(HARNESS, home.overridden_or("KIMI_CODE_HOME", ".kimi-code").join("sessions"))]
    }

    fn folder(&self, below_root: &[&str]) -> Folder {
        match below_root {
            [project] => Folder::enter_if(!project.starts_with('.')),
            [_, _] => Folder::Only("agents"),
            [_, _, "agents"] => Folder::Enter,
            [_, _, "agents", _] => Folder::Only(WIRE_FILE),
            _ => Folder::Ignore,
        }
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        matches!(below_root, [_, _, "agents", _, WIRE_FILE])
    }

    fn claim(&self, _: &Path, head: &[u8]) -> Option<Claim> {
        let strings = ["usage.record", "config.update", "context.append_loop_event"];
        Claim::by_string(HARNESS, head, &strings)
    }

    fn side_files(&self, source: &Path) -> Vec<PathBuf> {
        let (folder, _) = locate(source);
        vec![folder.join(STATE_FILE), index_file(folder)]
    }

    fn version(&self) -> u32 {
        4
    }

    fn read(&self, input: &Input, out: &mut Output) -> Result<(), ReadError> {
        let (folder, agent) = locate(input.path);
        let mut document = Document::read_or_empty(&folder.join(STATE_FILE));
        let state = document.parse::<State<'_>>().ok();
        let lineage = match &state {
            None => Lineage::Unknown,
            Some(state) if state.forked_from.get().is_none() => Lineage::Original,
            Some(fork) => Lineage::Copy { made_ms: fork.created_at.ms().unwrap_or(u64::MAX) },
        };
        let wire = Wire {
            main_session: file::name(folder).to_owned(),
            agent: agent.to_owned(),
            project: state.and_then(|state| state.cwd.owned()).or_else(|| indexed_project(folder)),
            lineage,
            ..Wire::default()
        };
        lines::read(input.path, wire, out)?;
        if lineage == Lineage::Unknown {
            out.expect_side_file(input.path);
        }
        Ok(())
    }
}

/// The session's folder, and the agent whose file this is.
fn locate(wire: &Path) -> (&Path, &str) {
    let folder = file::ancestor(wire, 1);
    match file::name(file::ancestor(wire, 2)) {
        "agents" => (file::ancestor(wire, 3), file::name(folder)),
        _ => (folder, MAIN_AGENT),
    }
}

/// A session's `state.json`, or its line in the index.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct State<'a> {
    #[serde(borrow)]
    cwd: Text<'a>,
    work_dir: Text<'a>,
    forked_from: Text<'a>,
    created_at: Time<'a>,
}

fn index_file(session: &Path) -> PathBuf {
    file::ancestor(session, 3).join("session_index.jsonl")
}

fn indexed_project(session: &Path) -> Option<String> {
    let index = file::head(&index_file(session), 16 << 20).ok()?;
    let at = memchr::memmem::find(&index, format!("\"{}\"", file::name(session)).as_bytes())?;
    let start = memchr::memrchr(b'\n', &index[..at]).unwrap_or(0);
    let end = memchr::memchr(b'\n', &index[at..]).map_or(index.len(), |length| at + length);
    json::parse::<State<'_>>(json::trim(&index[start..end]), &mut json::Spare::default())
        .ok()?
        .work_dir
        .owned()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Record<'a> {
    #[serde(borrow)]
    r#type: Text<'a>,
    time: Time<'a>,
    model: Text<'a>,
    usage: Object<Usage<'a>>,
    usage_scope: Text<'a>,
    event: Object<Event<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event<'a> {
    #[serde(borrow)]
    r#type: Text<'a>,
    model: Text<'a>,
    usage: Object<Usage<'a>>,
    finish_reason: Text<'a>,
    message_id: Text<'a>,
    llm_first_token_latency_ms: Number,
    llm_stream_duration_ms: Number,
}

/// A `usage.record`.
#[derive(Clone, Serialize, Deserialize)]
struct Used {
    number: u64,
    step_ref: String,
    at_ms: Option<u64>,
    counts: Counts,
    alias: Option<String>,
    /// The scope of a call that is made outside the agent's own context.
    side: Option<String>,
    is_summary: bool,
    after_compaction: bool,
    events: Events,
    started_ms: Option<u64>,
}

/// A `step.end`, which comes before its `usage.record` in early versions and after it in later ones.
#[derive(Clone, Serialize, Deserialize)]
struct Ended {
    counts: Counts,
    finish: Option<String>,
    message_id: Option<String>,
    first_token_ms: Option<f64>,
    streaming_ms: Option<f64>,
    model: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Wire {
    main_session: String,
    agent: String,
    project: Option<String>,
    lineage: Lineage,
    unpaired_usage: Option<Used>,
    unpaired_end: Option<Ended>,
    /// The user's names for models, each with the model that it last stood for.
    aliases: Vec<(String, String)>,
    tracker: EventTracker,
    is_compacting: bool,
    after_compaction: bool,
}

impl LineReader for Wire {
    type Record<'a> = Record<'a>;

    fn wants(&mut self, line: &[u8]) -> bool {
        const MARKS: [&[u8]; 4] =
            [b"\"usage", b"\"full_compaction", b"\"context.apply_compaction", b"\"forked"];
        let kind = member_value(head(line, 128), finder!(r#""type""#));
        self.tracker.look_at(line);
        // This finds a `step.end`, and a record that is glued to a torn one. Both are short.
        kind.is_none_or(|kind| MARKS.iter().any(|mark| kind.starts_with(mark)))
            || finder!(r#""usage""#).find(tail(line, 2_048)).is_some()
    }

    fn take(&mut self, record: Record<'_>, number: u64, out: &mut Output) -> Result<(), Skip> {
        match record.r#type.get().unwrap_or_default() {
            // An estimate is the agent's own guess at usage that the server did not send.
            "usage.record" if !record.usage.source.is("estimated") => {
                return self.usage(&record, number, out);
            }
            "context.append_loop_event" if record.event.r#type.is("step.end") => {
                return self.step_end(&record.event, out);
            }
            "context.apply_compaction" => {
                (self.is_compacting, self.after_compaction) = (false, true)
            }
            kind if kind.starts_with("full_compaction.") => {
                self.is_compacting = kind == "full_compaction.begin";
            }
            kind if kind.starts_with("usage") && kind != "usage.record" => return Err(NO_RULE),
            // All before it is a copy. This decides between sessions whose state does not.
            "forked" => out.pending().iter_mut().for_each(|copy| copy.rank.hops += 1),
            _ => {}
        }
        Ok(())
    }
}

impl Wire {
    fn usage(&mut self, record: &Record<'_>, number: u64, out: &mut Output) -> Result<(), Skip> {
        let scope = record.usage_scope.get().filter(|&scope| scope != "turn");
        let is_summary = self.is_compacting && scope == Some("session");
        let side = scope.filter(|_| !is_summary).map(str::to_owned);
        let (at_ms, counts) = (record.time.ms(), record.usage.counts());
        let (events, started_ms) = match scope {
            None => (std::mem::take(&mut self.tracker.pending), self.tracker.started_ms.take()),
            Some(_) => (Events::NONE, None),
        };
        let used = Used {
            events,
            started_ms,
            number,
            step_ref: made_up_ref(&self.agent, at_ms.unwrap_or(0), counts),
            at_ms,
            counts,
            alias: record.model.owned(),
            after_compaction: side.is_none() && std::mem::take(&mut self.after_compaction),
            side,
            is_summary,
        };
        let ended = self.unpaired_end.take_if(|ended| ended.counts == used.counts);
        let taken = self.call(&used, ended.as_ref(), out);
        if ended.is_none() && scope.is_none() && taken.is_ok() {
            self.unpaired_usage = Some(used);
        }
        taken
    }

    fn step_end(&mut self, event: &Event<'_>, out: &mut Output) -> Result<(), Skip> {
        let ended = Ended {
            counts: event.usage.counts(),
            finish: event.finish_reason.owned(),
            message_id: event.message_id.owned(),
            first_token_ms: event.llm_first_token_latency_ms.0,
            streaming_ms: event.llm_stream_duration_ms.0,
            model: event.model.owned(),
        };
        match self.unpaired_usage.take_if(|used| used.counts == ended.counts) {
            Some(used) => self.call(&used, Some(&ended), out),
            None => {
                self.unpaired_end = Some(ended);
                Ok(())
            }
        }
    }

    fn call(&mut self, used: &Used, ended: Option<&Ended>, out: &mut Output) -> Result<(), Skip> {
        let named = ended.and_then(|ended| ended.model.as_ref());
        if let Some((alias, model)) = used.alias.as_ref().zip(named)
            && self.aliases.last().is_none_or(|(last, was)| (last, was) != (alias, model))
        {
            self.aliases.drain(..self.aliases.len().saturating_sub(ALIASES_KEPT));
            self.aliases.push((alias.clone(), model.clone()));
        }
        let meant = self.aliases.iter().rfind(|(alias, _)| Some(alias) == used.alias.as_ref());
        let model = named.or(meant.map(|(_, model)| model)).or(used.alias.as_ref());

        let main = self.main_session.as_str();
        let subagent = (self.agent != MAIN_AGENT).then(|| [main, &self.agent].join("/"));
        let own = subagent.as_deref().unwrap_or(main);
        let side = used.side.as_ref().map(|scope| format!("{own}/{scope}-calls"));
        out.call(Draft {
            key: key(&[HARNESS, &used.step_ref], &[]),
            rank: self.lineage.rank(),
            order: used.number,
            step_ref: used.step_ref.clone(),
            at_ms: used.at_ms,
            kind: if used.is_summary { CallKind::Summary } else { CallKind::Turn },
            labels: Labels {
                harness: HARNESS,
                session: side.as_deref().unwrap_or(own),
                parent_session: side.as_ref().map(|_| own).or(subagent.as_ref().map(|_| main)),
                project: self.project.as_deref(),
                model: model.map(String::as_str),
                effort: self.tracker.effort.as_deref().filter(|_| side.is_none()),
                finish: ended.and_then(|ended| ended.finish.as_deref()),
                ..Labels::default()
            },
            tokens: tokens(used.counts),
            after_compaction: used.after_compaction,
            events: used.events,
            started_at_ms: used.started_ms,
            message_id: ended.and_then(|ended| ended.message_id.as_deref()),
            duration_ms: ended.and_then(|ended| Some(ended.first_token_ms? + ended.streaming_ms?)),
            first_token_ms: ended.and_then(|ended| ended.first_token_ms),
            ..Draft::default()
        })
    }
}
