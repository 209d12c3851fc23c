//! What `watch` writes. With NDJSON, stdout holds one kind of record: contract rows, or events.

use std::io::{self, BufWriter, StdoutLock, Write};

use jiff::tz::TimeZone;
use stepfeed_contract::StepRow;

use super::event::Event;
use crate::commands::steps::{write_header, write_row};
use crate::context::Context;
use crate::output::{Format, Records, note, printable, stdout};

pub(super) struct Printer {
    out: BufWriter<StdoutLock<'static>>,
    is_table: bool,
    shows_steps: bool,
    zone: TimeZone,
}

impl Printer {
    pub(super) fn new(context: &Context, shows_steps: bool) -> Self {
        let is_table = context.format == Format::Table;
        Self { out: stdout(), is_table, shows_steps, zone: context.zone.clone() }
    }

    pub(super) fn header(&mut self) -> io::Result<()> {
        if self.is_table && self.shows_steps {
            write_header(&mut self.out, "Verdict")
        } else {
            Ok(())
        }
    }

    /// A program keeps the last row of each step, but a person need not see one twice.
    pub(super) fn step(&mut self, row: &StepRow, is_new: bool) -> io::Result<()> {
        match (self.shows_steps, self.is_table) {
            (true, true) if is_new => {
                write_row(&mut self.out, row, row.verdict.as_str(), &self.zone)
            }
            (true, false) => Records::Ndjson(&mut self.out).write(row),
            _ => Ok(()),
        }
    }

    pub(super) fn event(
        &mut self,
        event: &Event,
        follows_its_step: bool,
        now_ms: u64,
    ) -> io::Result<()> {
        let message = event.message(follows_its_step && self.is_table && self.shows_steps, now_ms);
        match (self.is_table, self.shows_steps) {
            (false, false) => Records::Ndjson(&mut self.out).write(&event.record(now_ms)),
            (false, true) => {
                note(message);
                Ok(())
            }
            (true, _) => {
                let layout =
                    textwrap::Options::new(80).initial_indent("  ! ").subsequent_indent("    ");
                writeln!(self.out, "{}", textwrap::fill(&printable(&message), layout))
            }
        }
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
