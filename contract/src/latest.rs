//! The reader's side of "the last row wins".

use std::collections::BTreeMap;

use crate::StepRow;

/// Holds the last row received for each step.
///
/// ```
/// use stepfeed_contract::{Cursor, Judgement, LatestRows, Step, StepRow};
///
/// let step = Step { harness: "pi".into(), step_ref: "a".into(), ..Step::default() };
/// let rows: LatestRows = ["c1", "c2"]
///     .map(|cursor| StepRow::new(Cursor::new(cursor), step.clone(), Judgement::default()))
///     .into_iter()
///     .collect();
/// assert_eq!(rows.len(), 1);
/// assert_eq!(rows.get("pi", "a").map(|row| row.cursor.as_str()), Some("c2"));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LatestRows {
    by_harness: BTreeMap<String, BTreeMap<String, StepRow>>,
}

impl LatestRows {
    /// Keeps `row`, and returns the row that it replaces.
    pub fn insert(&mut self, row: StepRow) -> Option<StepRow> {
        self.by_harness.entry(row.harness.clone()).or_default().insert(row.step_ref.clone(), row)
    }

    /// Drops every row, as a reader must before it reloads the history.
    pub fn clear(&mut self) {
        self.by_harness.clear();
    }

    /// The last row of one step.
    pub fn get(&self, harness: &str, step_ref: &str) -> Option<&StepRow> {
        self.by_harness.get(harness)?.get(step_ref)
    }

    /// The rows, ordered by `harness` and `step_ref`.
    pub fn iter(&self) -> impl Iterator<Item = &StepRow> {
        self.by_harness.values().flat_map(BTreeMap::values)
    }

    /// How many steps are held.
    pub fn len(&self) -> usize {
        self.by_harness.values().map(BTreeMap::len).sum()
    }

    /// Whether no step is held.
    pub fn is_empty(&self) -> bool {
        self.by_harness.is_empty()
    }
}

impl Extend<StepRow> for LatestRows {
    fn extend<I: IntoIterator<Item = StepRow>>(&mut self, rows: I) {
        for row in rows {
            self.insert(row);
        }
    }
}

impl FromIterator<StepRow> for LatestRows {
    fn from_iter<I: IntoIterator<Item = StepRow>>(rows: I) -> Self {
        let mut latest = Self::default();
        latest.extend(rows);
        latest
    }
}
