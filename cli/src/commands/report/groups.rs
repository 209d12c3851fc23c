//! The report's totals, split by the fields of `--by`.

use serde::Serialize;
use stepfeed_insight::{Field, GroupRow, Order};

use crate::output::totals::TotalsRecord;
use crate::output::{GroupRecord, Names, Table, TotalsTable, project_names, style};

pub(super) struct Groups {
    pub by: Vec<Field>,
    rows: Vec<GroupRow>,
    left_out: usize,
}

#[derive(Serialize)]
pub(super) struct Record<'a> {
    #[serde(flatten)]
    group: GroupRecord<'a>,
    #[serde(flatten)]
    totals: TotalsRecord,
}

impl Groups {
    pub(super) fn new(by: Vec<Field>, mut rows: Vec<GroupRow>, order: Order) -> Self {
        let left_out = order.arrange(&mut rows);
        Self { by, rows, left_out }
    }

    pub(super) fn records(&self) -> Vec<Record<'_>> {
        let records = self.rows.iter().map(|row| Record {
            group: GroupRecord { by: &self.by, values: &row.group },
            totals: (&row.totals).into(),
        });
        records.collect()
    }

    pub(super) fn table(&self) -> Table {
        let projects = project_names(&self.by, self.rows.iter().map(|row| &row.group));
        let mut table = TotalsTable::new("Group", Names::Long);
        for row in &self.rows {
            let name = GroupRecord { by: &self.by, values: &row.group }.name(&projects);
            table.row(style::PLAIN, name, &row.totals);
        }
        table.table.more(self.left_out, "group");
        table.table
    }
}
