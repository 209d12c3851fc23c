//! `stepfeed check`: a gate on cost and waste, for CI.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use stepfeed_feed::History;
use stepfeed_insight::wording::counted;
use stepfeed_insight::{Allowance, BreakRecord, BreakTally, Budget, Order, Usd};

use super::breaks;
use crate::args::{Options, dollars, formats};
use crate::context::Context;
use crate::output::totals::TotalsRecord;
use crate::output::{Format, Screen, style, write_document};

const WORST_BREAKS: usize = 5;

#[derive(Debug, clap::Args)]
#[command(mut_arg("format", formats(&[Format::Table, Format::Json])))]
#[command(after_help = "Example:\n  stepfeed check --max-waste 5% --max-cost 20")]
pub(super) struct Args {
    /// The most that breaks may waste: dollars, or a share of the cost such as 5%
    #[arg(long, value_name = "LIMIT", required_unless_present = "max_cost")]
    max_waste: Option<Allowance>,
    /// The most that the calls may cost
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    max_cost: Option<Usd>,
    #[command(flatten)]
    options: Options,
}

#[derive(Serialize)]
struct Document<'a> {
    passed: bool,
    failures: Vec<Failure>,
    #[serde(flatten)]
    totals: TotalsRecord,
    worst_breaks: Vec<BreakRecord<'a>>,
}

#[derive(Serialize)]
struct Failure {
    reason: &'static str,
    message: String,
}

pub(super) fn run(Args { max_waste, max_cost, options }: Args) -> Result<ExitCode> {
    let context = &Context::new(options)?;
    let (mut list, _) = context.fresh_view(&BreakTally::default())?;
    let breaches = Budget { max_waste, max_cost }.breaches(&list.totals);
    let mut failures = Vec::from_iter(
        breaches.iter().map(|it| Failure { reason: it.as_str(), message: it.to_string() }),
    );
    let unread = context.feed.unread()?;
    for (count, noun) in [(unread.refused_files, "file"), (unread.damaged_calls, "stored call")] {
        let message =
            format!("{} could not be read; `stepfeed doctor` says why.", counted(count, noun));
        failures.extend((count > 0).then_some(Failure { reason: "unread", message }));
    }
    let passed = failures.is_empty();
    list.arrange(Order { sort: None, limit: Some(WORST_BREAKS) });

    if context.format == Format::Json {
        let (totals, worst_breaks) =
            ((&list.totals).into(), list.breaks.iter().map(Into::into).collect());
        write_document(&Document { passed, failures, totals, worst_breaks })?;
    } else {
        let mut out = Screen::new();
        if !passed && !list.breaks.is_empty() {
            breaks::table(context, &list.breaks)?.write(&mut out)?;
            writeln!(out)?;
        }
        if !list.totals.is_empty() {
            out.say(style::PLAIN, &list.totals.summary())?;
        }
        let messages = Vec::from_iter(failures.iter().map(|it| it.message.as_str())).join(" ");
        out.say(
            style::HEADING,
            &if passed { "Passed.".into() } else { format!("Failed. {messages}") },
        )?;
        out.close(&if list.totals.is_empty() { Vec::new() } else { list.totals.footnotes() })?;
    }
    if list.totals.is_empty() {
        context.explain_no_steps()?;
    }
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
