//! `stepfeed session ID`: one session's timeline.

mod chart;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use stepfeed_contract::Verdict;
use stepfeed_insight::{
    Advice, AdviceTally, DiagnosisRecord, SessionRow, SessionTally, Timeline, TimelineEntry, Usd,
};

use super::report::write_advice;
use super::sessions;
use crate::args::{Options, formats, hide};
use crate::context::Context;
use crate::output::sessions::SessionRecord;
use crate::output::totals::headline;
use crate::output::{Format, Screen, style, write_document, write_html, write_records};

#[derive(Serialize)]
struct Document<'a> {
    session: SessionRecord<'a>,
    subagents: Vec<SessionRecord<'a>>,
    calls: Vec<CallRecord<'a>>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct CallRecord<'a> {
    harness: &'a str,
    session: &'a str,
    step_ref: &'a str,
    occurred_at_ms: u64,
    kind: &'a str,
    model: Option<&'a str>,
    prompt: Option<u64>,
    input: Option<u64>,
    cache_read: Option<u64>,
    cache_write: Option<u64>,
    output: Option<u64>,
    reasoning: Option<u64>,
    cost_usd: Option<f64>,
    verdict: Option<&'a Verdict>,
    #[serde(flatten)]
    diagnosis: Option<DiagnosisRecord<'a>>,
}

#[rustfmt::skip]
const CALL_COLUMNS: &[&str] = &[
    "harness", "session", "step_ref", "occurred_at_ms", "kind", "model", "prompt", "input",
    "cache_read", "cache_write", "output", "reasoning", "cost_usd", "verdict",
];

impl<'a> From<&'a TimelineEntry<'a>> for CallRecord<'a> {
    fn from(TimelineEntry { call, verdict, cost, cache_break, .. }: &'a TimelineEntry) -> Self {
        Self {
            harness: &call.labels.harness,
            session: &call.labels.session,
            step_ref: &call.step_ref,
            occurred_at_ms: call.occurred_at_ms,
            kind: call.kind.as_str(),
            model: call.labels.model.as_deref(),
            prompt: call.is_step().then(|| call.tokens.prompt()),
            input: call.tokens.input,
            cache_read: call.tokens.cache_read,
            cache_write: call.tokens.cache_write,
            output: call.tokens.output,
            reasoning: call.tokens.reasoning,
            cost_usd: cost.usd().map(Usd::dollars),
            verdict: verdict.as_ref(),
            diagnosis: cache_break.as_deref().map(DiagnosisRecord::from),
        }
    }
}

#[derive(Debug, clap::Args)]
#[command(mut_arg("format", formats(Format::ALL)), mut_args = hide(&["session"]))]
#[command(after_help = "Example:\n  stepfeed session 7c41 --demo")]
pub(super) struct Args {
    /// The session's id, or a unique start of it
    id: String,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let context = &Context::new(args.options)?;
    let (analyst, status) = (context.analyst()?, context.update()?);
    let tree = analyst.view_of(&*context.feed, &SessionTally::default())?;
    if tree.rows.is_empty() {
        context.explain_no_steps()?;
    }
    let session = tree.find(args.id.trim())?;
    let subagents = tree.subagents(session);
    let calls = context.feed.calls(&session.labels.harness, &session.labels.session)?;
    let analyst = analyst.ready_for(&*context.feed)?;
    let calls = analyst.settle(&calls);
    let timeline = Timeline::new(&analyst, &calls);

    let records = timeline.entries.iter().map(CallRecord::from);
    if context.format == Format::Html {
        write_html(&context.site(&analyst).session_html(&tree, session, &timeline))?;
    } else if context.format == Format::Json {
        let subagents = subagents.iter().map(Into::into).collect();
        write_document(&Document { session: session.into(), subagents, calls: records.collect() })?;
    } else if !write_records(context.format, &[CALL_COLUMNS, DiagnosisRecord::COLUMNS], records)? {
        let advice = analyst.view(AdviceTally::default(), [&calls]);
        draw(context, session, subagents, &timeline, &advice)?;
    }
    Ok(status)
}

fn draw(
    context: &Context,
    row @ SessionRow { labels, .. }: &SessionRow,
    subagents: &[SessionRow],
    timeline: &Timeline,
    advice: &Advice,
) -> io::Result<()> {
    let mut out = Screen::new();
    out.say(style::HEADING, &format!("{} session {}", labels.harness, labels.session))?;
    let facts = [
        ("Project ", &labels.project),
        ("Model   ", &row.model_label()),
        ("Parent  ", &labels.parent_session),
    ];
    for (name, fact) in facts {
        fact.as_ref().map_or(Ok(()), |fact| out.say_after(style::PLAIN, name, fact))?;
    }
    writeln!(out)?;
    chart::write(&mut out, timeline, &context.zone)?;

    let [money, counts] = headline(&timeline.totals);
    out.heading(&money)?;
    out.say(style::PLAIN, &counts)?;
    write_advice(&mut out, advice)?;
    if !subagents.is_empty() {
        out.heading("Subagents, not counted above")?;
        sessions::table(subagents, &context.zone).write(&mut out)?;
        out.say(style::PLAIN, &format!("With subagents: {}", row.with_subagents().summary()))?;
    }
    out.close(&timeline.totals.footnotes())
}
