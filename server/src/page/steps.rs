//! A session step by step: a stacked bar for each, and a table of its exact counts.
//!
//! A long session is charted whole, and then listed in parts whose bars can be told apart.

use std::ops::Range;

use maud::{Markup, html};
use stepfeed_insight::wording::{thousands, time, tokens};
use stepfeed_insight::{Break, SessionRow, Timeline, TimelineEntry};

use super::Page;
use super::chart::{Bar, Chart, Mark, Series, Unit, Zone};
use super::links::{PART, pager, part_from};
use super::parts::exact;

/// The parts of a prompt, in the order of [`prompt_parts`].
const SERIES: [Series; 4] = [
    Series { class: "read", name: "Read" },
    Series { class: "written", name: "Written" },
    Series { class: "uncached", name: "Uncached" },
    Series { class: "unknown", name: "Cache use not reported" },
];
const BREAK: Mark = Mark { class: "waste", sign: '▼', name: "Cache break" };
const EXPECTED: Mark = Mark { class: "aside", sign: '▽', name: "Compaction" };
const NO_COUNTS: Mark = Mark { class: "aside", sign: '$', name: "A cost without counts" };

pub(super) struct Steps<'a> {
    page: Page<'a>,
    entries: &'a [TimelineEntry<'a>],
    /// The session's own address, if it is served.
    address: Option<String>,
    /// The entries that this document lists.
    listed: Range<usize>,
}

impl<'a> Steps<'a> {
    pub(super) fn new(
        page: Page<'a>,
        session: &SessionRow,
        Timeline { entries, .. }: &'a Timeline,
        from: Option<usize>,
    ) -> Self {
        let count = entries.len();
        let listed =
            if page.is_served { part_from(from.unwrap_or(count), count) } else { 0..count };
        Self { page, entries, address: page.address(session), listed }
    }

    /// Where the row of an entry is.
    pub(super) fn address(&self, index: usize) -> String {
        let is_here = self.listed.contains(&index);
        let part = if is_here { String::new() } else { self.part_address(index / PART * PART) };
        format!("{part}#call-{index}")
    }

    /// An entry's step number. A call without counts has that of a neighbour.
    pub(super) fn number(&self, index: usize) -> String {
        let (before, rest) = self.entries.split_at(index + 1);
        before.iter().rev().chain(rest).find_map(label).unwrap_or_else(|| "-".to_owned())
    }

    pub(super) fn whole_chart(&self) -> Markup {
        let all = 0..self.entries.len();
        if all.len() <= PART {
            return self.part_chart(all);
        }
        let zone = |part: Range<usize>| Zone {
            text: self.name(&part),
            address: Some(format!("{}#steps-{}", self.part_address(part.start), part.start)),
            slots: part,
        };
        self.chart(all.clone(), parts(all).map(zone).collect())
    }

    pub(super) fn sections(&self) -> Markup {
        let count = self.entries.len();
        html! {
            @for part in parts(self.listed.clone()) {
                section.card.steps.deferred[self.listed.len() > PART] #(format!("steps-{}", part.start)) {
                    header {
                        h2 { (self.name(&part)) }
                        (pager(&self.listed, count, |from| format!("{}#steps-{from}", self.part_address(from))))
                    }
                    @if count > PART { (self.part_chart(part.clone())) }
                    (self.table(part))
                }
            }
        }
    }

    fn part_address(&self, from: usize) -> String {
        self.address.as_ref().map(|own| format!("{own}&from={from}")).unwrap_or_default()
    }

    fn name(&self, part: &Range<usize>) -> String {
        format!("Steps {} to {}", self.number(part.start), self.number(part.end - 1))
    }

    fn part_chart(&self, part: Range<usize>) -> Markup {
        let zone = |(slot, index)| Zone {
            slots: slot..slot + 1,
            text: self.hint(&self.entries[index]),
            address: Some(self.address(index)),
        };
        self.chart(part.clone(), part.enumerate().map(zone).collect())
    }

    fn chart(&self, range: Range<usize>, zones: Vec<Zone>) -> Markup {
        let bar = |(slot, entry): (usize, &TimelineEntry)| Bar {
            slot,
            values: prompt_parts(entry).map(|count| count.unwrap_or(0) as f64),
            mark: entry
                .cache_break
                .as_deref()
                .map(mark)
                .or(entry.number.is_none().then_some(NO_COUNTS)),
        };
        let chart = Chart {
            description: "A stacked bar for each step's prompt. The table of steps has the counts.",
            unit: Unit::Tokens,
            series: SERIES,
            bars: self.entries[range.clone()].iter().enumerate().map(bar).collect(),
            zones,
            tick: &|slot| label(&self.entries[range.start + slot]).unwrap_or_default(),
        };
        chart.draw()
    }

    fn hint(&self, entry: &TimelineEntry) -> String {
        let at = time(entry.call.occurred_at_ms, &self.page.analyst.time_zone, "%T");
        let step = label(entry).map(|number| format!("Step {number}"));
        let counts = SERIES.iter().zip(prompt_parts(entry));
        let counts =
            counts.filter_map(|(it, count)| Some(format!("{} {}", it.name, tokens(count?))));
        let remarks = entry.purpose().map(str::to_owned).into_iter();
        let remarks = remarks.chain(entry.cache_break.as_deref().map(Break::describe));
        step.into_iter().chain([at]).chain(counts).chain(remarks).collect::<Vec<_>>().join(" · ")
    }

    fn table(&self, part: Range<usize>) -> Markup {
        let zone = &self.page.analyst.time_zone;
        let has_unknown = self.entries[part.clone()].iter().any(|it| prompt_parts(it)[3].is_some());
        let mut last_day = String::new();
        html! {
            table {
                thead { tr {
                    th { "Step" } th.roomy { "Time" } th.n { "Read" } th.n { "Written" }
                    th.n { @if has_unknown { "Other input" } @else { "Uncached" } }
                    th.n.roomy { "Output" } th.n { "Cost" }
                } }
                tbody {
                    @for (index, entry) in part.clone().zip(&self.entries[part]) {
                        @let (at_ms, counts) = (entry.call.occurred_at_ms, entry.call.tokens);
                        @let day = time(at_ms, zone, "%A %F");
                        @if std::mem::replace(&mut last_day, day) != last_day {
                            tr.day { td colspan="7" { (last_day) } }
                        }
                        @let found = entry.cache_break.as_deref();
                        tr.broken[found.is_some_and(|it| !it.cause.is_expected())] #(format!("call-{index}")) {
                            th scope="row" { (label(entry).unwrap_or_default()) }
                            td.when.roomy { (time(at_ms, zone, "%T")) }
                            @for count in [counts.cache_read, counts.cache_write, counts.input] {
                                td.n { (exact(count)) }
                            }
                            td.n.roomy { (exact(counts.output)) }
                            td.n { (entry.cost) }
                        }
                        @if let Some(purpose) = entry.purpose() {
                            tr.remark { td.aside colspan="7" { (purpose) } }
                        }
                        @if let Some(found) = found {
                            @let Mark { class, sign, .. } = mark(found);
                            tr.remark { td.(class) colspan="7" { (sign) " " (found.describe()) } }
                        }
                    }
                }
            }
        }
    }
}

fn parts(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(PART).map(move |start| start..range.end.min(start + PART))
}

fn label(entry: &TimelineEntry) -> Option<String> {
    entry.number.map(|number| thousands(number as u64))
}

/// Input is known to be uncached only if the step says what it read.
fn prompt_parts(entry: &TimelineEntry) -> [Option<u64>; 4] {
    let counts = entry.call.tokens;
    match counts.cache_read {
        Some(read) => [Some(read), counts.cache_write, counts.input, None],
        None => [None, counts.cache_write, None, counts.input],
    }
}

fn mark(found: &Break) -> Mark {
    if found.cause.is_expected() { EXPECTED } else { BREAK }
}
