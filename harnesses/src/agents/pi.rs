//! pi, and its fork omp, which keeps the same session format.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use stepfeed_contract::Tokens;

use super::{Agent, Claim, ends_in};
use crate::json::{self, Count, Document, List, Number, Object, Rare, Text, Time, finder, head};
use crate::lines::{self, LineReader};
use crate::output::{Draft, Output, Skip, is_used};
use crate::sighting::key;
use crate::{CallKind, Home, Labels, ReadError, ReadOptions, Source, file};

const PI: &str = "pi";
const OMP: &str = "omp";

#[derive(Debug)]
pub(super) struct Pi;

impl Agent for Pi {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        // omp obeys these two variables too, but a tree is read once, so it counts as pi's.
        let agent = home.overridden_or("PI_CODING_AGENT_DIR", ".pi/agent");
        let moved = home.overridden("PI_CODING_AGENT_SESSION_DIR");
        let pi = [moved, configured_sessions(home, &agent), Some(agent.join("sessions"))];

        let omp = home.folder().join(home.variable("PI_CONFIG_DIR").unwrap_or(".omp".as_ref()));
        let profiles = omp.join("profiles").read_dir().into_iter().flatten().flatten();
        let omp =
            [omp.join("agent"), home.overridden_or("XDG_DATA_HOME", ".local/share").join(OMP)]
                .into_iter()
                .chain(profiles.map(|profile| profile.path().join("agent")))
                .flat_map(|folder| [folder.join("sessions"), folder.join("archive/sessions")]);
        pi.into_iter().flatten().map(|root| (PI, root)).chain(omp.map(|root| (OMP, root))).collect()
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        ends_in(below_root, &[".jsonl", ".jsonl.gz"])
    }

    fn claim(&self, path: &Path, head: &[u8]) -> Option<Claim> {
        let (index, _) = first_entries(head).find(|(_, entry)| entry.r#type.is("session"))?;
        // In omp's files a title comes before the header.
        let is_omp = index > 0 || path.iter().any(|name| name == ".omp");
        Some(Claim { harness: if is_omp { OMP } else { PI }, offset: 0 })
    }

    fn read(&self, source: &Source, _: ReadOptions, out: &mut Output) -> Result<(), ReadError> {
        let stem = file::name(&source.path).split('.').next().unwrap_or_default();
        let session = Session {
            is_omp: source.harness == OMP,
            id: id_in_name(stem).unwrap_or(stem).to_owned(),
            parent: parent_session(&source.path).filter(|_| source.harness == OMP),
            ..Session::default()
        };
        lines::read(&source.path, session, out)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings<'a> {
    #[serde(borrow)]
    session_dir: Text<'a>,
}

fn configured_sessions(home: &Home, agent: &Path) -> Option<PathBuf> {
    let mut settings = Document::read_or_empty(&agent.join("settings.json"));
    let Settings { session_dir } = settings.parse().ok()?;
    session_dir.get().map(|folder| home.expand(Path::new(folder)))
}

/// The entries on the first two lines, one of which is the header.
fn first_entries(head: &[u8]) -> impl Iterator<Item = (usize, Entry<'_>)> {
    let parse = |(index, line)| Some((index, serde_json::from_slice(json::trim(line)).ok()?));
    head.split(|&byte| byte == b'\n').take(2).enumerate().filter_map(parse)
}

/// The id in a name of the form `<time>_<id>`.
fn id_in_name(stem: &str) -> Option<&str> {
    stem.split_once("Z_").map(|(_, id)| id)
}

/// A subagent's file lies in a folder that is named after its parent's file.
fn parent_session(path: &Path) -> Option<String> {
    let folder = file::ancestor(path, 1);
    let name = file::name(folder);
    id_in_name(name).map(str::to_owned).or_else(|| {
        let head = file::head(&folder.with_file_name(format!("{name}.jsonl")), 8_192).ok()?;
        first_entries(&head).find(|(_, entry)| entry.r#type.is("session"))?.1.id.owned()
    })
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Entry<'a> {
    #[serde(borrow)]
    r#type: Text<'a>,
    id: Text<'a>,
    timestamp: Time<'a>,
    message: Object<Message<'a>>,
    cwd: Text<'a>,
    thinking_level: Text<'a>,
    kind: Text<'a>,
    purpose: Text<'a>,
    provider: Text<'a>,
    model: Text<'a>,
    usage: Rare<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message<'a> {
    #[serde(borrow)]
    role: Text<'a>,
    provider: Text<'a>,
    model: Text<'a>,
    usage: Object<Usage>,
    stop_reason: Text<'a>,
    response_id: Text<'a>,
    timestamp: Time<'a>,
    thinking_level: Text<'a>,
    tool_name: Text<'a>,
    tool_call_id: Text<'a>,
    details: Object<Details<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details<'a> {
    #[serde(borrow)]
    results: List<Child<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Child<'a> {
    #[serde(borrow)]
    messages: List<Message<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Usage {
    input: Count,
    cache_read: Count,
    cache_write: Count,
    cache_write1h: Count,
    cttl: Object<Lifetimes>,
    output: Count,
    reasoning: Count,
    reasoning_tokens: Count,
    cost: Object<Cost>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lifetimes {
    ephemeral5m: Count,
    ephemeral1h: Count,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cost {
    total: Number,
}

impl Usage {
    fn tokens(&self) -> Tokens {
        // omp leaves a zero out of its split, and pi gives only the longer lifetime.
        let (cache_write_5m, cache_write_1h) = match (self.cttl.get(), self.cache_write1h.0) {
            (Some(split), _) => {
                (Some(split.ephemeral5m.or_zero()), Some(split.ephemeral1h.or_zero()))
            }
            (None, long) => (long.and_then(|long| self.cache_write.0?.checked_sub(long)), long),
        };
        Tokens {
            input: self.input.0,
            cache_read: self.cache_read.0,
            cache_write: self.cache_write.0,
            cache_write_5m,
            cache_write_1h,
            output: self.output.0,
            reasoning: self.reasoning.0.or(self.reasoning_tokens.0),
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Session {
    is_omp: bool,
    id: String,
    parent: Option<String>,
    project: Option<String>,
    started_ms: Option<u64>,
    effort: Option<String>,
    after_compaction: bool,
}

impl LineReader for Session {
    type Record<'a> = Entry<'a>;

    fn wants(&mut self, line: &[u8]) -> bool {
        let start = head(line, 192);
        let kind = json::member_value(start, finder!(r#""type""#));
        kind.is_none_or(|kind| !kind.starts_with(b"\"message\""))
            || finder!(r#""assistant""#).find(start).is_some()
            || finder!(r#""usage""#).find(line).is_some()
    }

    fn take(&mut self, entry: Entry<'_>, number: u64, out: &mut Output) -> Result<(), Skip> {
        let draft = Draft { order: number, at_ms: entry.timestamp.ms(), ..Draft::default() };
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
                let after_compaction = is_used(&entry.message.usage.tokens())
                    && std::mem::take(&mut self.after_compaction);
                let draft = Draft { labels: self.labels(None), after_compaction, ..draft };
                self.message(&entry.message, entry.id.get(), draft, out)
            }
            "message" if entry.message.tool_name.is("subagent") => {
                self.subagents(&entry.message, number, out)
            }
            kind @ ("compaction" | "branch_summary") => {
                self.after_compaction |= kind == "compaction";
                self.operation(&entry, None, Draft { kind: CallKind::Summary, ..draft }, out)
            }
            "usage" if entry.kind.is("cache_warm") => {
                self.operation(&entry, None, Draft { kind: CallKind::CacheWarm, ..draft }, out)
            }
            "model_usage" => {
                let side = format!("{}:{}", self.id, entry.purpose.get().unwrap_or("side"));
                self.operation(&entry, Some(&side), draft, out)
            }
            _ => Ok(()),
        }
    }
}

impl Session {
    /// The labels of this session, or of a side context that has no file of its own.
    fn labels<'a>(&'a self, side: Option<&'a str>) -> Labels<&'a str> {
        Labels {
            harness: if self.is_omp { OMP } else { PI },
            session: side.unwrap_or(&self.id),
            parent_session: side.map_or(self.parent.as_deref(), |_| Some(&self.id)),
            project: self.project.as_deref(),
            effort: self.effort.as_deref().filter(|_| side.is_none()),
            ..Labels::default()
        }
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
        entry_id: Option<&str>,
        mut draft: Draft<'a>,
        out: &mut Output,
    ) -> Result<(), Skip> {
        draft.labels.provider = message.provider.get();
        draft.labels.model = message.model.get();
        draft.labels.finish = message.stop_reason.get();
        draft.labels.effort = message.thinking_level.get().or(draft.labels.effort);
        let step_ref = match (entry_id, message.response_id.get()) {
            (Some(id), _) if self.is_omp => Some(id.to_owned()),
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
        let prefix = if self.is_omp { "" } else { "pi:operation:" };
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
        let step_ref = step_ref.unwrap_or_else(|| {
            // The entry id stays empty here: pi invents new ones when it opens an old file.
            let [provider, model] =
                [draft.labels.provider, draft.labels.model].map(Option::unwrap_or_default);
            let [input, output, read, written] =
                [usage.input, usage.output, usage.cache_read, usage.cache_write]
                    .map(Count::or_zero);
            format!("pi:message::{at_ms}:{provider}:{model}:{input}:{output}:{read}:{written}")
        });
        let started_ms = self.started_ms.unwrap_or(u64::MAX);
        out.call(Draft {
            // Ids are short or come from a proxy, so only with the time do they name one call.
            key: key(&[draft.labels.harness, &step_ref], &[at_ms]),
            rank: [u64::from(at_ms < started_ms), started_ms, 0, 0],
            step_ref,
            tokens: usage.tokens(),
            cost_usd: usage.cost.total.0,
            ..draft
        })
    }
}
