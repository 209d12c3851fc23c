//! Sessions, each with its subagents below it.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use stepfeed_call::{Call, Labels};

use crate::ids::{id_matches, short_ids};
use crate::{Analyst, Assessment, Order, Ranked, Tally, Totals, Usd};

/// How many of the sessions that fit an ambiguous id are named.
const CANDIDATES_SHOWN: usize = 5;
/// How many of a session's models are told apart. They are searched for each call.
const MAX_MODELS: usize = 256;

/// One session, over its selected calls.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SessionRow {
    /// The agent, id, parent and project, and the model that cost most.
    pub labels: Arc<Labels>,
    /// How many other models it used.
    pub other_models: usize,
    /// The id, cut as short as the other sessions of its tree allow.
    pub short_id: String,
    /// How many sessions stand above it in its tree.
    pub depth: usize,
    /// The time of the first call, in Unix milliseconds.
    pub first_ms: u64,
    /// The time of the last call.
    pub last_ms: u64,
    /// The sums of its own calls, without its subagents'.
    pub totals: Totals,
    /// Boxed, as most sessions have none.
    subagent_totals: Option<Box<Totals>>,
}

/// A [`SessionRow`] in the making.
#[derive(Default)]
pub(crate) struct SessionSum<'a> {
    pub(super) totals: Totals,
    /// The first call and the last.
    ends: Option<(&'a Call, &'a Call)>,
    /// For each model: its cost, its prompt tokens, which rank the unpriced, and its last call.
    models: Vec<(Option<Usd>, u64, &'a Call)>,
}

impl<'a> SessionSum<'a> {
    pub(crate) fn record(&mut self, call: &'a Call, assessment: &Assessment) {
        self.totals.record(call, assessment);
        self.ends.get_or_insert((call, call)).1 = call;
        if call.labels.model.is_some() {
            self.add_model((assessment.cost, call.tokens.prompt(), call));
        }
    }

    /// Adds the sum of later calls of the same session.
    pub(crate) fn append(&mut self, later: &Self) {
        let Some((first, last)) = later.ends else { return };
        self.totals += &later.totals;
        self.ends.get_or_insert((first, last)).1 = last;
        later.models.iter().for_each(|&model| self.add_model(model));
    }

    fn add_model(&mut self, added @ (usd, tokens, call): (Option<Usd>, u64, &'a Call)) {
        let known = self.models.iter_mut().rfind(|(.., it)| it.labels.model == call.labels.model);
        let Some((cost, prompt, last)) = known else {
            return self.models.extend((self.models.len() < MAX_MODELS).then_some(added));
        };
        if let Some(usd) = usd {
            *cost.get_or_insert_default() += usd;
        }
        (*prompt, *last) = (prompt.saturating_add(tokens), call);
    }

    pub(super) fn into_row(self) -> Option<SessionRow> {
        let (first, last) = self.ends?;
        let costliest = self.models.iter().max_by_key(|(cost, prompt, _)| (*cost, *prompt));
        Some(SessionRow {
            labels: costliest.map_or(last, |(.., call)| call).labels.clone(),
            other_models: self.models.len().saturating_sub(1),
            short_id: String::new(),
            depth: 0,
            first_ms: first.occurred_at_ms,
            last_ms: last.occurred_at_ms,
            totals: self.totals,
            subagent_totals: None,
        })
    }
}

/// Makes a [`SessionTree`].
#[derive(Clone, Debug, Default)]
pub struct SessionTally(pub(super) Vec<SessionRow>);

impl SessionTally {
    pub(crate) fn push(&mut self, sum: SessionSum<'_>) {
        self.0.extend(sum.into_row());
    }
}

impl Tally for SessionTally {
    type View = SessionTree;

    fn add(&mut self, analyst: &Analyst, session: &[Call]) {
        let mut sum = SessionSum::default();
        analyst.assess(session, |_, call, assessment| sum.record(call, &assessment));
        self.push(sum);
    }

    fn merge(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    fn finish(self) -> SessionTree {
        let mut rows = self.0;
        let ids: Vec<_> = rows.iter().map(|row| row.labels.session.as_str()).collect();
        let short_ids = short_ids(&ids);
        let mut places = vec![0; rows.len()];
        for (place, (index, depth)) in tree_order(&rows).into_iter().enumerate() {
            (places[index], rows[index].depth) = (place, depth);
        }
        for (row, short_id) in rows.iter_mut().zip(short_ids) {
            row.short_id = short_id;
        }
        // Rows are large, so they are moved into place and not sorted.
        for index in 0..rows.len() {
            while places[index] != index {
                let place = places[index];
                rows.swap(index, place);
                places.swap(index, place);
            }
        }
        add_up_subagents(&mut rows);
        SessionTree { rows }
    }
}

/// Gives each row of a tree the sums of the rows below it.
fn add_up_subagents(rows: &mut [SessionRow]) {
    // Going backwards: for each depth, the rows that wait for their parent.
    let mut waiting: Vec<Option<Box<Totals>>> = Vec::new();
    for row in rows.iter_mut().rev() {
        waiting.resize(waiting.len().max(row.depth + 2), None);
        row.subagent_totals = waiting[row.depth + 1].take();
        **waiting[row.depth].get_or_insert_default() += &row.with_subagents();
    }
}

/// The index and depth of every row: latest first, each followed by its subagents as they started.
fn tree_order(rows: &[SessionRow]) -> Vec<(usize, usize)> {
    let name = |index: usize| (&rows[index].labels.harness, &rows[index].labels.session);
    let by_name: HashMap<_, _> = (0..rows.len()).map(|index| (name(index), index)).collect();
    let parent = |index: usize| {
        let labels = &rows[index].labels;
        by_name.get(&(&labels.harness, labels.parent_session.as_ref()?)).copied()
    };
    let mut children = vec![Vec::new(); rows.len()];
    let mut starts = Vec::with_capacity(rows.len());
    for (index, row) in rows.iter().enumerate() {
        let parent = parent(index);
        starts.push((parent.is_some(), Reverse(row.last_ms), name(index), index));
        if let Some(parent) = parent {
            children[parent].push(index);
        }
    }
    // Sessions with a parent come last, and are still unseen only if parents form a circle.
    starts.sort_unstable();

    let (mut order, mut stack) = (Vec::with_capacity(rows.len()), Vec::new());
    let mut seen = vec![false; rows.len()];
    for (.., start) in starts {
        stack.push((start, 0));
        while let Some((index, depth)) = stack.pop() {
            if !std::mem::replace(&mut seen[index], true) {
                order.push((index, depth));
                children[index].sort_by_key(|&child| Reverse((rows[child].first_ms, name(child))));
                stack.extend(children[index].iter().map(|&child| (child, depth + 1)));
            }
        }
    }
    order
}

/// Why an id does not name one session.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoSuchSession {
    /// No session's id starts that way.
    #[error("no session has an id that starts with {0:?}")]
    Unknown(String),
    /// Several do.
    #[error("{count} sessions have an id that starts with {typed:?}: {}", candidates.join(", "))]
    Ambiguous {
        /// The id that was asked for.
        typed: String,
        /// How many sessions it fits.
        count: usize,
        /// The short ids and agents of the latest few.
        candidates: Vec<String>,
    },
}

/// Sessions, latest first, each followed by its subagents.
///
/// ```
/// use stepfeed_insight::{Analyst, SessionTally, demo};
///
/// let tree = Analyst::default().view(SessionTally::default(), demo::sessions(1_800_000_000_000));
/// let latest = &tree.rows[0];
/// assert_eq!(tree.find(&latest.short_id), Ok(latest));
/// assert_eq!(tree.subagents(latest)[0].depth, 1);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SessionTree {
    /// The sessions. One whose parent is not among them stands at the top level.
    pub rows: Vec<SessionRow>,
}

impl SessionTree {
    /// The session with this id, or the only one whose id starts this way, subagents of it aside.
    pub fn find(&self, typed: &str) -> Result<&SessionRow, NoSuchSession> {
        let mut found: Vec<_> =
            self.rows.iter().filter(|row| row.labels.session == typed).collect();
        if found.is_empty() {
            found.extend(self.rows.iter().filter(|row| id_matches(&row.labels.session, typed)));
        }
        let (&first, others) =
            found.split_first().ok_or(NoSuchSession::Unknown(typed.to_owned()))?;
        let below = self.subagents(first).as_ptr_range();
        if others.iter().all(|&other| below.contains(&std::ptr::from_ref(other))) {
            return Ok(first);
        }
        let name = |row: &&SessionRow| format!("{} ({})", row.short_id, row.labels.harness);
        let candidates = found.iter().take(CANDIDATES_SHOWN).map(name).collect();
        Err(NoSuchSession::Ambiguous { typed: typed.to_owned(), count: found.len(), candidates })
    }

    /// The session of an agent with exactly this id.
    pub fn get(&self, harness: &str, session: &str) -> Option<&SessionRow> {
        self.rows.iter().find(|row| row.is(harness, session))
    }

    /// The subagents of a session, and theirs.
    pub fn subagents(&self, of: &SessionRow) -> &[SessionRow] {
        let mut rows = self.rows.iter();
        rows.find(|row| row.is(&of.labels.harness, &of.labels.session));
        let rest = rows.as_slice();
        &rest[..rest.iter().take_while(|row| row.depth > of.depth).count()]
    }

    /// Sorts and cuts the top-level sessions, each counted with its subagents, which stay below
    /// it. Returns how many it left out.
    pub fn arrange(&mut self, order: Order) -> usize {
        if order == Order::default() {
            return 0;
        }
        let mut families: Vec<_> = self.families().collect();
        let left_out = order.arrange(&mut families);
        self.rows = families.concat();
        left_out
    }

    /// Each top-level session, followed by its subagents.
    pub fn families(&self) -> impl Iterator<Item = &[SessionRow]> {
        self.rows.chunk_by(|_, next| next.depth > 0)
    }

    /// The sums of all the sessions.
    pub fn totals(&self) -> Totals {
        self.rows.iter().map(|row| &row.totals).sum()
    }

    /// Up to `limit` sessions with waste, the costliest first.
    pub fn worst(&self, limit: usize) -> Vec<&SessionRow> {
        let wasteful = |row: &&SessionRow| row.totals.losses.waste != crate::Amount::default();
        let mut worst: Vec<_> = self.rows.iter().filter(wasteful).collect();
        worst.sort_by_key(|row| Reverse(row.totals.losses));
        worst.truncate(limit);
        worst
    }
}

/// A session, followed by its subagents.
impl Ranked for &[SessionRow] {
    fn totals(&self) -> Totals {
        self.iter().map(|row| &row.totals).sum()
    }

    fn time(&self) -> u64 {
        self.iter().map(|row| row.last_ms).max().unwrap_or(0)
    }
}

impl SessionRow {
    /// The sums of its own calls and those of its subagents in the tree, at every depth.
    pub fn with_subagents(&self) -> Totals {
        self.subagent_totals.as_deref().into_iter().chain([&self.totals]).sum()
    }

    /// Whether it has subagents in the tree.
    pub fn has_subagents(&self) -> bool {
        self.subagent_totals.is_some()
    }

    /// The model that cost most, with the number of others, as in `claude-opus-4-5 +1`.
    pub fn model_label(&self) -> Option<String> {
        let others = (self.other_models > 0).then(|| format!(" +{}", self.other_models));
        Some(self.labels.model.clone()? + others.as_deref().unwrap_or_default())
    }

    fn is(&self, harness: &str, session: &str) -> bool {
        self.labels.session == session && self.labels.harness == harness
    }
}
