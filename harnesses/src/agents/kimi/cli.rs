//! Kimi CLI, the Python program: a wire log of events for each session and subagent.

use std::path::{Path, PathBuf};

use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};

use super::{HARNESS, Lineage, STATE_FILE, Usage, WIRE_FILE, made_up_ref, tokens};
use crate::agents::{Agent, Claim, Folder, path_with_digest};
use crate::input::Input;
use crate::json::{Document, List, Number, Object, Rare, Text, finder, head, member_value, quoted};
use crate::lines::{self, LineReader};
use crate::output::{Draft, Output, Skip};
use crate::sighting::key;
use crate::unknown_usage::NO_RULE;
use crate::{Events, Home, Labels, Rank, ReadError, file};

#[derive(Debug)]
pub(in crate::agents) struct KimiCli;

impl Agent for KimiCli {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        vec![(HARNESS, home.overridden_or("KIMI_SHARE_DIR", ".kimi").join("sessions"))]
    }

    fn folder(&self, below_root: &[&str]) -> Folder {
        Folder::enter_if(matches!(below_root, [_] | [_, _] | [_, _, "subagents", ..]))
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        below_root.last() == Some(&WIRE_FILE)
    }

    fn claim(&self, _: &Path, head: &[u8]) -> Option<Claim> {
        Claim::by_string(HARNESS, head, &["TurnBegin", "StepBegin", "StatusUpdate"])
    }

    fn side_files(&self, source: &Path) -> Vec<PathBuf> {
        let (folder, _) = locate(source);
        vec![folder.join(STATE_FILE), projects_file(file::ancestor(folder, 1))]
    }

    fn version(&self) -> u32 {
        3
    }

    fn read(&self, input: &Input, out: &mut Output) -> Result<(), ReadError> {
        let (folder, subagent) = locate(input.path);
        let lineage = lineage(folder);
        let wire = Wire {
            session: file::name(folder).to_owned(),
            subagent: subagent.map(str::to_owned),
            project: project(file::ancestor(folder, 1)),
            lineage,
            after_compaction: false,
            pending: Events::NONE,
            started_ms: None,
        };
        lines::read(input.path, wire, out)?;
        if lineage == Lineage::Unknown {
            out.expect_side_file(input.path);
        }
        Ok(())
    }
}

/// The session's folder, and the subagent whose own file this is.
fn locate(wire: &Path) -> (&Path, Option<&str>) {
    let folder = file::ancestor(wire, 1);
    match file::name(file::ancestor(wire, 2)) {
        "subagents" => (file::ancestor(wire, 3), Some(file::name(folder))),
        _ => (folder, None),
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State<'a> {
    #[serde(borrow)]
    custom_title: Text<'a>,
    wire_mtime: Number,
}

fn lineage(session: &Path) -> Lineage {
    let mut document = Document::read_or_empty(&session.join(STATE_FILE));
    let Ok(state) = document.parse::<State<'_>>() else { return Lineage::Unknown };
    let title = state.custom_title.get().unwrap_or_default();
    if title.starts_with("Fork: ") || title.starts_with("Undo: ") {
        Lineage::Copy { made_ms: milliseconds(state.wire_mtime).unwrap_or(u64::MAX) }
    } else {
        Lineage::Original
    }
}

fn milliseconds(seconds: Number) -> Option<u64> {
    // Rounding to microseconds first keeps `.123` from becoming 122 ms.
    seconds.0.map(|seconds| (seconds * 1e6).round() as u64 / 1_000)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Projects<'a> {
    #[serde(borrow)]
    work_dirs: List<WorkDir<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WorkDir<'a> {
    #[serde(borrow)]
    path: Text<'a>,
}

fn projects_file(group: &Path) -> PathBuf {
    file::ancestor(group, 2).join("kimi.json")
}

fn project(group: &Path) -> Option<String> {
    let mut list = Document::read_or_empty(&projects_file(group));
    let Projects { work_dirs } = list.parse().ok()?;
    let hex = file::name(group).rsplit('_').next()?;
    path_with_digest(hex, work_dirs.iter().filter_map(|it| it.path.get()), |path| Md5::digest(path))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Record<'a> {
    timestamp: Number,
    #[serde(borrow)]
    message: Object<Event<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    #[serde(borrow)]
    r#type: Text<'a>,
    payload: Object<Payload<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload<'a> {
    #[serde(borrow)]
    token_usage: Object<Usage<'a>>,
    message_id: Text<'a>,
    max_context_tokens: Number,
    agent_id: Text<'a>,
    task_tool_call_id: Text<'a>,
    parent_tool_call_id: Text<'a>,
    event: Rare<Event<'a>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Wire {
    session: String,
    subagent: Option<String>,
    project: Option<String>,
    lineage: Lineage,
    after_compaction: bool,
    pending: Events,
    started_ms: Option<u64>,
}

impl LineReader for Wire {
    type Record<'a> = Record<'a>;

    fn wants(&mut self, line: &[u8]) -> bool {
        let kind = member_value(head(line, 128), finder!(r#""type""#)).and_then(quoted);
        let opens_turn = matches!(kind, Some(b"TurnBegin" | b"SteerInput"));
        self.pending.insert_if(crate::Event::TurnStarted, opens_turn);
        matches!(kind, Some(b"CompactionEnd" | b"StepBegin"))
            || finder!(r#""token_usage""#).find(line).is_some()
    }

    fn take(&mut self, record: Record<'_>, number: u64, out: &mut Output) -> Result<(), Skip> {
        // A parent's file wraps the events of its subagents, and of theirs.
        let (mut event, mut subagent) = (&*record.message, self.subagent.as_deref());
        let (mut spawner, mut is_wrapped) = (None, false);
        while let Some(inner) = event.payload.event.get()
            && event.r#type.is("SubagentEvent")
        {
            let Payload { agent_id, task_tool_call_id, parent_tool_call_id, .. } = &*event.payload;
            let id = agent_id.get().or(task_tool_call_id.get()).or(parent_tool_call_id.get());
            (spawner, subagent) = (subagent, id.or(Some("subagent")));
            (event, is_wrapped) = (inner, true);
        }
        self.after_compaction |= event.r#type.is("CompactionEnd") && !is_wrapped;
        if event.r#type.is("StepBegin") && !is_wrapped {
            self.started_ms = milliseconds(record.timestamp);
        }
        let status = &*event.payload;
        let Some(usage) = status.token_usage.get().filter(|_| event.r#type.is("StatusUpdate"))
        else {
            return Err(NO_RULE);
        };

        let (at_ms, counts) = (milliseconds(record.timestamp), usage.counts());
        let step_ref = status.message_id.owned().unwrap_or_else(|| {
            // A subagent's two records of one call differ a little in time.
            let time = at_ms.filter(|_| subagent.is_none()).unwrap_or(0);
            made_up_ref(subagent.unwrap_or("main"), time, counts)
        });
        let context = |agent: Option<&str>| agent.map(|agent| format!("{}/{agent}", self.session));
        let (own, parent) = (context(subagent), context(spawner));
        out.call(Draft {
            key: key(&[HARNESS, &step_ref], &counts.map(Option::unwrap_or_default)),
            rank: Rank { hops: is_wrapped.into(), ..self.lineage.rank() },
            order: number,
            step_ref,
            at_ms,
            labels: Labels {
                harness: HARNESS,
                session: own.as_deref().unwrap_or(&self.session),
                parent_session: subagent.map(|_| parent.as_deref().unwrap_or(&self.session)),
                project: self.project.as_deref(),
                context_limit: status.max_context_tokens.positive(),
                ..Labels::default()
            },
            tokens: tokens(counts),
            events: if is_wrapped { Events::NONE } else { std::mem::take(&mut self.pending) },
            message_id: status.message_id.get(),
            started_at_ms: self.started_ms.take_if(|_| !is_wrapped),
            finished_at_ms: at_ms,
            after_compaction: !is_wrapped && std::mem::take(&mut self.after_compaction),
            ..Draft::default()
        })
    }
}
