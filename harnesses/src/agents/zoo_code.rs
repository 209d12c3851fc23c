//! Zoo Code and Roo Code. `stepfeed-zoo-adapter` knows their files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use stepfeed_zoo_adapter::{
    Error, MESSAGES_FILE, Mark, Os, Product, TASK_FILES, Task, UnknownKinds, UnreadableSettings,
    read_task,
};

use super::{Agent, Claim, Folder, numbered};
use crate::changes::Latest;
use crate::error::UnusablePlace;
use crate::json::trim;
use crate::output::{Draft, Output};
use crate::sighting::key;
use crate::{CallKind, Event, Events, Home, Labels, ReadError, ReadOptions, Source, file};

#[derive(Debug)]
pub(super) struct ZooCode;

impl Agent for ZooCode {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        let variable = |name: &str| home.variable(name).map(ToOwned::to_owned);
        let stores = stepfeed_zoo_adapter::stores(home.folder(), Os::CURRENT, variable);
        stores
            .into_iter()
            .map(|store| (store.product.harness(), store.path.join("tasks")))
            .collect()
    }

    fn unusable_settings(&self, home: &Home) -> Vec<UnusablePlace> {
        let variable = |name: &str| home.variable(name).map(ToOwned::to_owned);
        let files = stepfeed_zoo_adapter::unreadable_settings(home.folder(), Os::CURRENT, variable);
        let place = |it: UnreadableSettings| UnusablePlace {
            path: it.path,
            reason: it.reason,
            may_hide_calls: it.may_name_store,
        };
        files.into_iter().map(place).collect()
    }

    fn folder(&self, below_root: &[&str]) -> Folder {
        match below_root {
            [task] if !task.starts_with(['_', '.']) => Folder::Only(MESSAGES_FILE),
            _ => Folder::Ignore,
        }
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        matches!(below_root, [_, MESSAGES_FILE])
    }

    fn claim(&self, path: &Path, head: &[u8]) -> Option<Claim> {
        let harness = Product::of_path(path).harness();
        if file::name(path) == MESSAGES_FILE {
            return Some(Claim { harness, offset: 0 });
        }
        // The conversation beside it is an array too, but of turns that have a `role`.
        let starts_with_a_message = Claim::by_string(harness, head, &["say", "ask"])
            .filter(|claim| Claim::by_string(harness, &head[..claim.offset], &["role"]).is_none());
        starts_with_a_message.filter(|_| trim(head).starts_with(b"["))
    }

    fn side_files(&self, source: &Path) -> Vec<PathBuf> {
        let beside = TASK_FILES.iter().filter(|&&name| name != MESSAGES_FILE);
        beside.map(|name| source.with_file_name(name)).collect()
    }

    fn version(&self) -> u32 {
        2
    }

    fn read(
        &self,
        source: &Source,
        options: ReadOptions,
        out: &mut Output,
    ) -> Result<(), ReadError> {
        let kinds =
            if options.skip_unknown_kinds { UnknownKinds::Skip } else { UnknownKinds::Refuse };
        let task = read_task(&source.path, kinds).map_err(|error| match error {
            Error::Io(error) => ReadError::Io(error),
            _ => ReadError::Zoo(error),
        })?;
        out.start_over();
        for skipped in &task.skipped {
            out.skip(format_args!("message {}", skipped.position), &skipped.reason);
        }
        if task.workspace.is_none() {
            out.expect_side_file(&source.path);
        }
        calls(source, &task, out);
        Ok(())
    }
}

/// What led up to each step.
fn events(task: &Task) -> impl Iterator<Item = Events> {
    let (mut marks, mut mode) = (task.marks.iter().peekable(), Latest::default());
    task.steps.iter().map(move |step| {
        let (mut events, mut asked_to_switch) = (Events::NONE, false);
        while let Some((_, mark)) = marks.next_if(|(position, _)| *position < step.position) {
            asked_to_switch |= *mark == Mark::ModeSwitch;
            events.insert_if(Event::Rewound, *mark == Mark::Restore);
        }
        // The user can refuse a switch, so the modes of the two requests decide if they are known.
        if asked_to_switch && (mode.is_unknown() || step.mode.is_none()) {
            (mode, events) = (Latest::default(), events | Event::ModeChanged);
        }
        events.insert_if(Event::ModeChanged, mode.changes_to(step.mode.as_ref()));
        events
    })
}

fn calls(source: &Source, task: &Task, out: &mut Output) {
    let name = file::name(&source.path);
    // A file that was saved under a name of its own is not the task of the folder that it lies in.
    let folder = task.id.as_deref().filter(|_| name == MESSAGES_FILE);
    let id = folder.map_or(name, without_copy_mark);
    let copy_name = folder.filter(|&folder| folder != id);
    let labels = Labels {
        harness: source.harness,
        session: id,
        parent_session: task.parent.as_deref(),
        project: task.workspace.as_deref(),
        ..Labels::default()
    };
    let steps = task.steps.iter().zip(events(task)).map(|(step, events)| Draft {
        events,
        started_at_ms: Some(step.ts),
        order: step.position as u64,
        step_ref: numbered(id, &[step.ts]),
        at_ms: Some(step.ts),
        labels: Labels {
            provider: step.provider.as_deref(),
            model: step.model.as_deref(),
            finish: step.cancel_reason.as_deref(),
            ..labels
        },
        tokens: step.tokens,
        cost_usd: step.cost_usd,
        after_compaction: step.after_compaction,
        ..Draft::default()
    });
    let condenses = task.condenses.iter().map(|condense| Draft {
        order: condense.position as u64,
        step_ref: format!("{id}:{}:condense", condense.ts),
        at_ms: Some(condense.ts),
        kind: CallKind::CostOnly,
        labels: labels.clone(),
        cost_usd: condense.cost_usd,
        ..Draft::default()
    });

    let mut seen = HashMap::<u64, u64>::new();
    for mut draft in steps.chain(condenses) {
        // Zoo copies Roo's tasks under the same id, so the key leaves the product out, and Roo wins.
        let first = key(&["zoo", &draft.step_ref], &[]);
        let earlier = *seen.entry(first).and_modify(|count| *count += 1).or_default();
        draft.key = key(&[], &[first, earlier]);
        // Keys were once made of the folder's whole name.
        draft.replaces = copy_name.map(|name| {
            key(&[], &[key(&["zoo", &draft.step_ref.replacen(id, name, 1)], &[]), earlier])
        });
        draft.rank.copy = u8::from(source.harness != Product::Roo.harness());
        if earlier > 0 {
            draft.step_ref = numbered(&draft.step_ref, &[earlier]);
        }
        let position = draft.order;
        if let Err(reason) = out.call(draft) {
            out.skip(format_args!("message {position}"), reason);
        }
    }
}

/// The task's id, from the name that a sync tool or a file manager gave a copy of its folder.
fn without_copy_mark(folder: &str) -> &str {
    const MARKS: [&str; 6] = [" (", " - ", " copy", ".sync-conflict", "_conflict", ".conflict"];
    let unprefixed = folder.strip_prefix("Copy of ").unwrap_or(folder);
    // An id is a UUID or a time, so whatever follows one is a mark, such as a machine's name.
    let id_end = |length| {
        let is_id = |id: &str| match length {
            36 => id.bytes().all(|it| it.is_ascii_hexdigit() || it == b'-'),
            _ => id.bytes().all(|it| it.is_ascii_digit()),
        };
        let (id, rest) = unprefixed.split_at_checked(length)?;
        (is_id(id) && !rest.starts_with(char::is_alphanumeric)).then_some(length)
    };
    let mark = || MARKS.iter().filter_map(|mark| unprefixed.find(mark)).filter(|&at| at > 0).min();
    id_end(36).or_else(|| id_end(13)).or_else(mark).map_or(unprefixed, |end| &unprefixed[..end])
}
