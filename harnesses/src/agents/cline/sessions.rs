//! Cline's sessions: a document of messages for each context, and a manifest in the same folder.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{HARNESS, data_folder};
use crate::agents::{Agent, Claim, Folder, ends_in, numbered, split_prompt};
use crate::input::Input;
use crate::json::{Count, Document, List, Number, Object, Text, Time, finder};
use crate::output::{Draft, Output, is_used};
use crate::sighting::key;
use crate::{Event, Events, Home, Labels, Rank, ReadError, Tokens, file};

const MESSAGES: &str = ".messages.json";
/// The tag around each of the user's prompts, which names the mode.
const PROMPT_TAG: &str = "<user_input ";
/// How far a chain of forks is followed. The bound ends a circle.
const MAX_FORKS: usize = 32;

#[derive(Debug)]
pub(in crate::agents) struct ClineSessions;

impl Agent for ClineSessions {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        let moved = home.overridden("CLINE_SESSION_DATA_DIR");
        vec![(HARNESS, moved.unwrap_or_else(|| data_folder(home).join("sessions")))]
    }

    fn folder(&self, below_root: &[&str]) -> Folder {
        Folder::enter_if(below_root.len() == 1)
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        ends_in(below_root, &[MESSAGES])
    }

    fn claim(&self, path: &Path, head: &[u8]) -> Option<Claim> {
        Claim::by_string(HARNESS, head, &["sessionId"])?;
        Claim::outright(HARNESS, file::name(path).ends_with(MESSAGES))
    }

    fn side_files(&self, source: &Path) -> Vec<PathBuf> {
        vec![manifest_path(file::ancestor(source, 1)), compaction_path(source)]
    }

    fn version(&self) -> u32 {
        1
    }

    fn read(&self, input: &Input, out: &mut Output) -> Result<(), ReadError> {
        let mut document = Document::read_keeping_tag(input.path, PROMPT_TAG)?;
        let context: Context<'_> = document.parse().map_err(ReadError::Json)?;
        out.start_over();
        context.calls(input.path, out);
        Ok(())
    }
}

fn manifest_path(folder: &Path) -> PathBuf {
    folder.join([file::name(folder), ".json"].concat())
}

fn compaction_path(messages: &Path) -> PathBuf {
    messages.with_file_name(file::name(messages).replace(MESSAGES, ".compaction.json"))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Context<'a> {
    #[serde(borrow)]
    session_id: Text<'a>,
    origin: Object<Origin<'a>>,
    messages: List<Message<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Origin<'a> {
    #[serde(borrow)]
    mode: Text<'a>,
    version: Text<'a>,
    parent_thread_id: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    role: Text<'a>,
    ts: Time<'a>,
    content: Option<&'a RawValue>,
    model_info: Object<ModelInfo<'a>>,
    metrics: Object<Metrics>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ModelInfo<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    provider: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metrics {
    input_tokens: Count,
    cache_read_tokens: Count,
    cache_write_tokens: Count,
    output_tokens: Count,
    cost: Number,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest<'a> {
    #[serde(borrow)]
    workspace_root: Text<'a>,
    cwd: Text<'a>,
    started_at: Time<'a>,
    metadata: Object<Metadata<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata<'a> {
    #[serde(borrow)]
    git: Object<Details<'a>>,
    fork: Object<Details<'a>>,
    imported_from: Object<Details<'a>>,
}

/// The members of any of the objects in a manifest's metadata.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details<'a> {
    #[serde(borrow)]
    branch: Text<'a>,
    forked_from_session_id: Text<'a>,
    imported_at: Time<'a>,
}

/// The latest compaction. The messages keep the whole history, and have no mark of it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Compaction {
    source_message_count: Number,
}

impl Manifest<'_> {
    /// When the session, or one that it was forked from, was imported from another agent.
    fn imported_ms(&self, sessions: &Path, forks_left: usize) -> Option<u64> {
        self.metadata.imported_from.imported_at.ms().or_else(|| {
            let origin = Path::new(self.metadata.fork.forked_from_session_id.get()?).file_name()?;
            let mut document = Document::read(&manifest_path(&sessions.join(origin))).ok()?;
            document.parse::<Manifest>().ok()?.imported_ms(sessions, forks_left.checked_sub(1)?)
        })
    }
}

impl Message<'_> {
    /// `None` for what is no call: a converted classic task has its totals on a message that names
    /// no provider.
    fn tokens(&self) -> Option<Tokens> {
        self.model_info
            .get()
            .filter(|it| !it.provider.is("unknown") && self.role.is("assistant"))?;
        let metrics = self.metrics.get()?;
        let prompt = [metrics.input_tokens, metrics.cache_read_tokens, metrics.cache_write_tokens];
        Some(Tokens { output: metrics.output_tokens.0, ..split_prompt(prompt) }).filter(is_used)
    }

    /// The mode that a prompt of the user's was sent in.
    fn mode(&self) -> Option<&str> {
        let content = self.content.filter(|_| self.role.is("user"))?.get();
        let start = finder!(r#""<user_input mode=\""#);
        let mode = content.get(start.find(content.as_bytes())? + start.needle().len()..)?;
        mode.split('\\').next()
    }
}

impl Context<'_> {
    fn calls(&self, path: &Path, out: &mut Output) {
        let folder = file::ancestor(path, 1);
        let mut document = Document::read_or_empty(&manifest_path(folder));
        let manifest: Manifest<'_> = document.parse().unwrap_or_default();
        let imported_ms = manifest.imported_ms(file::ancestor(folder, 1), MAX_FORKS);
        if imported_ms.is_none() && self.origin.mode.is("import") {
            // Until the manifest has the time, the other agent's calls cannot be told from Cline's.
            return out.may_miss_calls();
        }
        let compaction = Document::read_or_empty(&compaction_path(path)).parse::<Compaction>();
        let mut compacted_before =
            compaction.ok().and_then(|it| it.source_message_count.positive());

        let session = self.session_id.get().unwrap_or(file::stem(path));
        let started_ms = session.split('_').next().and_then(|ms| ms.parse().ok());
        let session_started_ms = started_ms.or(manifest.started_at.ms()).unwrap_or(u64::MAX);
        let named_parent = session.rsplit_once("__").map(|(parent, _)| parent);
        let labels = Labels {
            harness: HARNESS,
            session,
            parent_session: self.origin.parent_thread_id.get().or(named_parent),
            project: manifest.workspace_root.get().or(manifest.cwd.get()),
            branch: manifest.metadata.git.branch.get(),
            agent_version: self.origin.version.get(),
            ..Labels::default()
        };

        let (mut events, mut mode, mut mode_of_last_call) =
            (Events::from(Event::TurnStarted), None, None);
        for (index, message) in self.messages.indexed() {
            if let Some(chosen) = message.mode() {
                (mode, events) = (Some(chosen), events | Event::TurnStarted);
            }
            let at_ms = message.ts.ms();
            let Some(tokens) = message.tokens().filter(|_| at_ms >= imported_ms) else { continue };
            events.insert_if(
                Event::ModeChanged,
                mode_of_last_call.is_some_and(|it| Some(it) != mode),
            );
            events.insert_if(Event::Planning, mode == Some("plan"));
            mode_of_last_call = mode;

            // An id has only eight random characters, so it names a call only with its time.
            let step_ref = numbered(message.id.get().unwrap_or(session), &[at_ms.unwrap_or(0)]);
            let (provider, model) =
                (message.model_info.provider.get(), message.model_info.id.get());
            let draft = Draft {
                key: key(&[HARNESS, &step_ref], &[]),
                rank: Rank { session_started_ms, ..Rank::default() },
                order: index as u64,
                step_ref,
                message_id: message.id.get(),
                at_ms,
                finished_at_ms: at_ms,
                labels: Labels { provider, model, ..labels },
                tokens,
                cost_usd: message.metrics.cost.0,
                events: std::mem::take(&mut events),
                after_compaction: compacted_before.take_if(|it| *it <= index as u64).is_some(),
                ..Draft::default()
            };
            if let Err(reason) = out.call(draft) {
                out.skip(format_args!("message {index}"), reason);
            }
        }
    }
}
