//! Cline's classic tasks. The files are those of Roo Code, but the counts mean something else.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::Deserialize;
use stepfeed_zoo_adapter::{Counts, Dialect, MESSAGES_FILE, TaskStep, UnknownKinds};

use super::{HARNESS, data_folder};
use crate::agents::{Agent, Claim, Folder, tasks};
use crate::changes::Latest;
use crate::input::Input;
use crate::json::{Document, List, Text, Time};
use crate::output::Output;
use crate::{Event, Home, ReadError, Tokens, file};

const EXTENSION: (&str, &str) = ("saoudrizwan", "claude-dev");
const METADATA_FILE: &str = "task_metadata.json";

/// The providers whose code has always stored the whole prompt as `tokensIn`.
#[rustfmt::skip]
const WITH_CACHE_INCLUDED: [&str; 13] = [
    "baseten", "doubao", "fireworks", "hicap", "litellm", "lmstudio", "oca", "openai", "openai-codex",
    "qwen", "requesty", "xai", "zai",
];
/// 3.18.0 began to subtract the cache for OpenRouter, and for Gemini through Cline's own gateway.
const RELEASE_3_18_MS: u64 = 1_750_809_600_000;
/// 3.24.0 did so for the gateway's other models.
const RELEASE_3_24_MS: u64 = 1_755_115_755_000;

#[derive(Debug)]
pub(in crate::agents) struct ClineTasks;

impl Agent for ClineTasks {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        tasks::roots(HARNESS, home, EXTENSION, [data_folder(home)])
    }

    fn folder(&self, below_root: &[&str]) -> Folder {
        tasks::folder(below_root)
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        tasks::is_source(below_root)
    }

    fn claim(&self, path: &Path, head: &[u8]) -> Option<Claim> {
        let is_in_our_folder =
            path.iter().any(|it| it == ".cline" || it == "saoudrizwan.claude-dev");
        let has_our_members = || Claim::by_string(HARNESS, head, &["modelInfo"]).is_some();
        let is_task = file::name(path) == MESSAGES_FILE;
        Claim::outright(HARNESS, is_task && (is_in_our_folder || has_our_members()))
    }

    // The list of all tasks is left out: it changes with every call, and would have them all read again.
    fn side_files(&self, source: &Path) -> Vec<PathBuf> {
        vec![source.with_file_name(METADATA_FILE)]
    }

    fn version(&self) -> u32 {
        tasks::VERSION
    }

    fn read(&self, input: &Input, out: &mut Output) -> Result<(), ReadError> {
        let mut dialect = Dialect::from(UnknownKinds::Skip);
        dialect.has_kinds_of_its_own = true;
        dialect.has_environment_details = false;
        dialect.marks_deleted_ranges = true;
        let mut task = tasks::read(input, dialect, out)?;
        task.workspace = listed_project(input.path).or(task.workspace);

        let mut document = Document::read_or_empty(&input.path.with_file_name(METADATA_FILE));
        let metadata: Metadata<'_> = document.parse().unwrap_or_default();
        let mut latest_mode = Latest::default();
        tasks::put(input, &task, HARNESS, out, |step, draft| {
            let [provider, model, mode] = metadata.settings(step);
            (draft.labels.provider, draft.labels.model) = (provider, model);
            draft.labels.agent_version =
                in_force(&metadata.environment_history, step).and_then(|it| it.cline_version.get());
            draft.tokens = tokens(step, provider, model);
            draft.events.insert_if(Event::ModeChanged, latest_mode.changes_to(mode));
            draft.events.insert_if(Event::Planning, mode == Some("plan"));
        });
        Ok(())
    }
}

fn tokens(step: &TaskStep, provider: Option<&str>, model: Option<&str>) -> Tokens {
    let Counts { tokens_in, tokens_out, writes, reads } = step.recorded;
    let is_gemini = model.is_some_and(|model| model.contains("gemini"));
    let includes_cache = match provider {
        Some("cline") if !is_gemini => step.ts < RELEASE_3_24_MS,
        Some("cline" | "openrouter") => step.ts < RELEASE_3_18_MS,
        provider => provider.is_some_and(|it| WITH_CACHE_INCLUDED.contains(&it)),
    };
    let uncached = tokens_in.checked_sub(writes + reads).filter(|_| includes_cache);
    Tokens {
        input: uncached.or(Some(tokens_in)),
        cache_read: Some(reads),
        cache_write: Some(writes),
        output: Some(tokens_out),
        ..Tokens::default()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata<'a> {
    #[serde(borrow)]
    model_usage: List<Change<'a>>,
    environment_history: List<Change<'a>>,
}

/// An entry of either list of the metadata.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Change<'a> {
    #[serde(borrow)]
    ts: Time<'a>,
    model_provider_id: Text<'a>,
    model_id: Text<'a>,
    mode: Text<'a>,
    cline_version: Text<'a>,
}

impl Metadata<'_> {
    /// The provider, the model and the mode. Messages name them only since 3.37.0.
    fn settings<'a>(&'a self, step: &'a TaskStep) -> [Option<&'a str>; 3] {
        match (&step.model_info, in_force(&self.model_usage, step)) {
            (Some(own), _) => [&own.provider, &own.model, &own.mode].map(Option::as_deref),
            (None, Some(it)) => [&it.model_provider_id, &it.model_id, &it.mode].map(Text::get),
            (None, None) => [None; 3],
        }
    }
}

/// The last change at or before a step, else the first.
fn in_force<'a>(changes: &'a List<Change<'a>>, step: &TaskStep) -> Option<&'a Change<'a>> {
    changes.iter().rfind(|it| it.ts.ms() <= Some(step.ts)).or(changes.iter().next())
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Listed<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    cwd_on_task_initialization: Text<'a>,
}

/// A task's project, from the list of all tasks.
fn listed_project(messages: &Path) -> Option<String> {
    /// The list that was read last, by its stamp. Parsing it for each task would take quadratic time.
    static PROJECTS: Mutex<Option<(u64, HashMap<String, String>)>> = Mutex::new(None);

    let list = file::ancestor(messages, 3).join("state/taskHistory.json");
    let stamp = file::stamp(&list.metadata().ok()?);
    let mut cached = PROJECTS.lock().unwrap_or_else(PoisonError::into_inner);
    cached.take_if(|(known, _)| *known != stamp);
    let (_, projects) = cached.get_or_insert_with(|| {
        let mut document = Document::read_or_empty(&list);
        let tasks: List<Listed<'_>> = document.parse_list().unwrap_or_default();
        let pair = |task: &Listed<'_>| task.id.owned().zip(task.cwd_on_task_initialization.owned());
        (stamp, tasks.iter().filter_map(pair).collect())
    });
    projects.get(file::name(file::ancestor(messages, 1))).cloned()
}
