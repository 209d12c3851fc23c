//! A table of names and their totals.

use anstyle::Style;
use stepfeed_insight::Totals;
use stepfeed_insight::wording::{percent, thousands, tokens};

use super::Column::{Figure, Name};
use super::Table;

/// A column's title, and its cell.
type Column = (&'static str, fn(&Totals) -> String);

const STEPS: Column = ("Steps", |totals| thousands(totals.steps));
const TOKENS: [Column; 4] = [
    ("Input", |totals| tokens(totals.tokens.input)),
    ("Read", |totals| tokens(totals.tokens.cache_read)),
    ("Written", |totals| tokens(totals.tokens.cache_write)),
    ("Output", |totals| tokens(totals.tokens.output)),
];
const MONEY: [Column; 4] = [
    ("Hits", Totals::hits_label),
    ("Cost", |totals| totals.cost.to_string()),
    ("Waste", Totals::waste_label),
    ("Share", |totals| percent(totals.waste_share())),
];

/// How much of the screen the names need. Figures give way to them.
#[derive(Clone, Copy)]
pub(crate) enum Names {
    Short,
    Medium,
    Long,
}

pub(crate) struct TotalsTable {
    pub table: Table,
    columns: Vec<Column>,
}

impl TotalsTable {
    pub(crate) fn new(title: &'static str, names: Names) -> Self {
        let columns = match names {
            Names::Short => [&[STEPS][..], &TOKENS, &MONEY].concat(),
            Names::Medium => [TOKENS, MONEY].concat(),
            Names::Long => [&[STEPS][..], &MONEY].concat(),
        };
        let figures = columns.iter().map(|(title, _)| Figure(title));
        Self { table: Table::new([Name(title)].into_iter().chain(figures)), columns }
    }

    pub(crate) fn row(&mut self, style: Style, name: String, totals: &Totals) {
        let figures = self.columns.iter().map(|(_, cell)| cell(totals));
        self.table.styled_row(style, [name].into_iter().chain(figures));
    }
}
