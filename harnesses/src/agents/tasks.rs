//! The task folders that Roo Code inherited from Cline, and passed on to Zoo Code and Kilo Code.
//! `stepfeed-zoo-adapter` parses them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use stepfeed_zoo_adapter::{
    Dialect, Error, MESSAGES_FILE, Mark, Os, Product, TASK_FILES, Task, TaskStep, editor_stores,
    read_task,
};

use super::{Folder, numbered};
use crate::changes::Latest;
use crate::input::Input;
use crate::output::{Draft, Output};
use crate::sighting::key;
use crate::{CallKind, Event, Events, Home, Labels, ReadError, file};

/// The version of every reader of tasks.
pub(super) const VERSION: u32 = 2;

/// The folders of tasks of an extension, given as its publisher and name, and of other hosts.
pub(super) fn roots(
    harness: &'static str,
    home: &Home,
    extension: (&str, &str),
    other_stores: impl IntoIterator<Item = PathBuf>,
) -> Vec<(&'static str, PathBuf)> {
    let variable = |name: &str| home.variable(name).map(ToOwned::to_owned);
    let in_editors = editor_stores(home.folder(), Os::CURRENT, variable, &[extension]);
    let stores = other_stores.into_iter().chain(in_editors.into_iter().map(|(_, store)| store));
    stores.map(|store| (harness, store.join("tasks"))).collect()
}

pub(super) fn folder(below_root: &[&str]) -> Folder {
    match below_root {
        [task] if !task.starts_with(['_', '.']) => Folder::Only(MESSAGES_FILE),
        _ => Folder::Ignore,
    }
}

pub(super) fn is_source(below_root: &[&str]) -> bool {
    matches!(below_root, [_, MESSAGES_FILE])
}

pub(super) fn side_files(source: &Path) -> Vec<PathBuf> {
    let beside = TASK_FILES.iter().filter(|&&name| name != MESSAGES_FILE);
    beside.map(|name| source.with_file_name(name)).collect()
}

/// Parses a task, which is rewritten on every save, and so always read whole.
pub(super) fn read(input: &Input, dialect: Dialect, out: &mut Output) -> Result<Task, ReadError> {
    let task = read_task(input.path, dialect).map_err(|error| match error {
        Error::Io(error) => ReadError::Io(error),
        _ => ReadError::Zoo(error),
    })?;
    out.start_over();
    for skipped in &task.skipped {
        out.skip(format_args!("message {}", skipped.position), &skipped.reason);
    }
    Ok(task)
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

/// Puts out a task's calls. Products with one `family` copy each other's tasks. `amend` applies a
/// product's own rules to each step.
pub(super) fn put<'a>(
    input: &Input<'a>,
    task: &'a Task,
    family: &str,
    out: &mut Output,
    mut amend: impl FnMut(&'a TaskStep, &mut Draft<'a>),
) {
    if task.workspace.is_none() {
        out.expect_side_file(input.path);
    }
    let name = file::name(input.path);
    // A file that was saved under a name of its own is not the task of the folder that it lies in.
    let folder = task.id.as_deref().filter(|_| name == MESSAGES_FILE);
    let id = folder.map_or(name, without_copy_mark);
    let copy_name = folder.filter(|&folder| folder != id);
    let labels = Labels {
        harness: input.harness,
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
    let steps = steps.zip(&task.steps).map(|(mut draft, step)| {
        amend(step, &mut draft);
        draft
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
        let first = key(&[family, &draft.step_ref], &[]);
        let earlier = *seen.entry(first).and_modify(|count| *count += 1).or_default();
        draft.key = key(&[], &[first, earlier]);
        // Keys were once made of the folder's whole name.
        draft.replaces = copy_name.map(|name| {
            key(&[], &[key(&[family, &draft.step_ref.replacen(id, name, 1)], &[]), earlier])
        });
        // Zoo copies Roo's tasks under the same id, and Roo wins.
        draft.rank.copy = u8::from(input.harness == Product::Zoo.harness());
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
