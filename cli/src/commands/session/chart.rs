//! A session's timeline in the terminal: a stacked bar for each step, and its break below it.

use std::io::{self, Write};

use anstyle::Style;
use jiff::tz::TimeZone;
use stepfeed_contract::Tokens;
use stepfeed_insight::wording::{time, tokens};
use stepfeed_insight::{Timeline, TimelineEntry};

use crate::output::{Screen, style};

const BAR_WIDTH: usize = 37;
const INDENT: &str = "                ";

/// A part of the prompt. Each has its own glyph, so that the bars need no colour.
struct Part(&'static str, &'static str, Style);

const READ: Part = Part("░", "read", style::READ);
const WRITTEN: Part = Part("█", "written", style::WRITTEN);
const UNCACHED: Part = Part("▓", "uncached", style::UNCACHED);
const UNKNOWN: Part = Part("·", "unknown", style::ASIDE);

pub(super) fn write(out: &mut Screen, timeline: &Timeline, zone: &TimeZone) -> io::Result<()> {
    let heading = style::HEADING;
    write!(out, "{heading}{:>5} {:8}{heading:#} ", "Step", "Time")?;
    for Part(glyph, name, style) in [READ, WRITTEN, UNCACHED, UNKNOWN] {
        write!(out, " {style}{glyph}{style:#} {name}")?;
    }
    writeln!(out, "{heading} Prompt Output      Cost{heading:#}")?;

    let (peak, mut last_day) = (timeline.peak_prompt(), String::new());
    for entry in &timeline.entries {
        let day = time(entry.call.occurred_at_ms, zone, "%A %F");
        if day != last_day {
            out.say_after(style::ASIDE, "      ", &day)?;
            last_day = day;
        }
        write_call(out, entry, peak, zone)?;
        write_remarks(out, entry)?;
    }
    Ok(())
}

fn write_call(
    out: &mut Screen,
    entry: &TimelineEntry,
    peak: u64,
    zone: &TimeZone,
) -> io::Result<()> {
    let TimelineEntry { call, number, cost, .. } = entry;
    let number = number.map(|number| number.to_string()).unwrap_or_default();
    write!(out, "{number:>5} {}  ", time(call.occurred_at_ms, zone, "%T"))?;
    write_bar(out, &call.tokens, peak)?;
    let prompt = tokens(call.is_step().then(|| call.tokens.prompt()));
    writeln!(out, " {prompt:>6} {:>6} {:>9}", tokens(call.tokens.output), cost)
}

fn write_bar(out: &mut Screen, counts: &Tokens, peak: u64) -> io::Result<()> {
    let rest = if counts.cache_read.is_some() { UNCACHED } else { UNKNOWN };
    let (mut sum, mut drawn) = (0.0, 0);
    for (Part(glyph, _, style), count) in
        [(READ, counts.cache_read), (WRITTEN, counts.cache_write), (rest, counts.input)]
    {
        sum += count.unwrap_or(0) as f64;
        let end = ((sum / peak as f64 * BAR_WIDTH as f64).round() as usize).min(BAR_WIDTH);
        write!(out, "{style}{}{style:#}", glyph.repeat(end - drawn))?;
        drawn = end;
    }
    write!(out, "{:1$}", "", BAR_WIDTH - drawn)
}

fn write_remarks(out: &mut Screen, entry: &TimelineEntry) -> io::Result<()> {
    let lead = format!("{INDENT}↑ ");
    entry.purpose().map_or(Ok(()), |purpose| out.say_after(style::ASIDE, &lead, purpose))?;
    let Some(found) = &entry.cache_break else { return Ok(()) };
    let style = if found.cause.is_expected() { style::ASIDE } else { style::WASTE };
    out.say_after(style, &lead, &found.describe())
}
