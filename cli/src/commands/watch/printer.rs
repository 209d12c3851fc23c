//! What `watch` writes. With NDJSON, stdout holds contract rows only, and remarks go to stderr.

use std::io::{self, BufWriter, StdoutLock, Write};

use jiff::tz::TimeZone;
use stepfeed_contract::StepRow;
use stepfeed_harnesses::Labels;
use stepfeed_insight::wording::{project_name, tokens};
use stepfeed_insight::{Break, Outlook};

use crate::commands::steps::{write_header, write_row};
use crate::context::Context;
use crate::output::{Format, Records, note, printable, stdout};

pub(super) struct Printer {
    out: BufWriter<StdoutLock<'static>>,
    is_table: bool,
    zone: TimeZone,
}

impl Printer {
    pub(super) fn new(context: &Context) -> Self {
        let is_table = context.format == Format::Table;
        Self { out: stdout(), is_table, zone: context.zone.clone() }
    }

    pub(super) fn header(&mut self) -> io::Result<()> {
        if self.is_table { write_header(&mut self.out, "Verdict") } else { Ok(()) }
    }

    pub(super) fn step(&mut self, row: &StepRow, found: Option<&Break>) -> io::Result<()> {
        match self.is_table {
            true => write_row(&mut self.out, row, row.verdict.as_str(), &self.zone)?,
            false => Records::Ndjson(&mut self.out).write(row)?,
        }
        let Some(found) = found else { return Ok(()) };
        // In a table, the row above says whose it is.
        let owner =
            if self.is_table { String::new() } else { format!(" in {}", name(&found.labels)) };
        let (cause, lost, waste) =
            (found.cause.label(), tokens(found.lost_tokens), found.waste_label());
        self.remark(&format!("break{owner}: {cause} ({}); {lost} lost, {waste}", found.evidence()))
    }

    /// A program keeps the last row of each step, but a person has seen this one already.
    pub(super) fn revision(&mut self, row: &StepRow) -> io::Result<()> {
        if self.is_table { Ok(()) } else { self.step(row, None) }
    }

    pub(super) fn cooling(
        &mut self,
        labels: &Labels,
        outlook: &Outlook,
        now_ms: u64,
    ) -> io::Result<()> {
        self.remark(&format!("going cold: {}: {}", name(labels), outlook.describe(now_ms)))
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    fn remark(&mut self, text: &str) -> io::Result<()> {
        if !self.is_table {
            note(text);
            return Ok(());
        }
        let layout = textwrap::Options::new(80).initial_indent("  ! ").subsequent_indent("    ");
        writeln!(self.out, "{}", textwrap::fill(&printable(text), layout))
    }
}

fn name(labels: &Labels) -> String {
    let project = labels.project.as_deref().map(|path| format!(" ({})", project_name(path)));
    format!("{} {}{}", labels.harness, labels.session, project.unwrap_or_default())
}
