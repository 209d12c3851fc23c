//! A session step by step: a stacked bar for each, and a table of its exact counts.
//!
//! A long session is charted whole, and then listed in pages whose bars can be told apart.

use std::ops::Range;

use maud::{Markup, html};
use stepfeed_insight::wording::{thousands, tokens};
use stepfeed_insight::{Break, Timeline, TimelineEntry};

use super::chart::{Bar, Chart, Mark, Series, Unit, Zone};
use super::figures::exact;
use super::pager::pager;
use super::text::{name, with_code};
use crate::address::Address;
use crate::visit::Page;

/// Steps 1 to 200 make the first page, whichever of them the filters select.
const STEPS_PER_PAGE: usize = 200;
/// The parts of a prompt, in the order of [`prompt_parts`].
const SERIES: [Series; 4] = [
    Series { class: "read", name: "Read" },
    Series { class: "written", name: "Written" },
    Series { class: "uncached", name: "Uncached" },
    Series { class: "unknown", name: "Cache use not reported" },
];
const BREAK: Mark = Mark { class: "waste", sign: '▼', name: "Cache break" };
const EXPECTED: Mark = Mark { class: "aside", sign: '▽', name: "A break that wasted nothing" };
const NO_COUNTS: Mark = Mark { class: "aside", sign: '$', name: "A cost without counts" };

pub(crate) struct Steps<'a> {
    page: Page<'a>,
    entries: &'a [TimelineEntry<'a>],
    /// Each entry's step number. A call without counts has that of a neighbour.
    numbers: Vec<usize>,
    /// The entries of each page that has any.
    pages: Vec<Range<usize>>,
    /// The pages that this document lists.
    listed: Range<usize>,
    /// The entry that the address names.
    chosen: Option<usize>,
}

impl<'a> Steps<'a> {
    /// A file lists every step. A served view lists the page that is asked for, or that of the step
    /// that is asked for, or else the last.
    pub(crate) fn new(
        page: Page<'a>,
        Timeline { entries, .. }: &'a Timeline,
        page_number: Option<usize>,
    ) -> Self {
        let mut latest = entries.iter().find_map(|entry| entry.number).unwrap_or(1);
        let numbers = Vec::from_iter(entries.iter().map(|entry| {
            latest = entry.number.unwrap_or(latest);
            latest
        }));
        let mut end = 0;
        let pages = numbers.chunk_by(|a, b| page_of(*a) == page_of(*b)).map(|steps| {
            end += steps.len();
            end - steps.len()..end
        });
        let pages = Vec::from_iter(pages);
        let step_ref = page.address.and_then(|address| address.get("step"));
        let chosen =
            step_ref.and_then(|it| entries.iter().position(|entry| entry.call.step_ref == it));
        let wanted =
            page_number.or(chosen.map(|index| page_of(numbers[index]))).unwrap_or(usize::MAX);
        let after = pages
            .partition_point(|it| page_of(numbers[it.start]) <= wanted)
            .max(1)
            .min(pages.len());
        let listed =
            if page.address.is_some() { after.saturating_sub(1)..after } else { 0..pages.len() };
        Self { page, entries, numbers, pages, listed, chosen }
    }

    /// Where the row of an entry is.
    pub(crate) fn address(&self, index: usize) -> String {
        let is_here = self.pages[self.listed.clone()].iter().any(|page| page.contains(&index));
        let page = if is_here { None } else { self.page_address(index) };
        format!("{}#{}", page.map(|it| it.to_string()).unwrap_or_default(), self.row_id(index))
    }

    /// The view's address with its page spelled out, so that an update stays on that page.
    pub(crate) fn refresh_address(&self) -> Option<String> {
        let first = self.pages.get(self.listed.start)?.start;
        Some(self.page.address?.with("page", page_of(self.numbers[first])).to_string())
    }

    pub(crate) fn number(&self, index: usize) -> String {
        thousands(self.numbers[index] as u64)
    }

    pub(crate) fn whole_chart(&self) -> Markup {
        let all = 0..self.entries.len();
        if self.pages.len() <= 1 {
            return self.page_chart(all);
        }
        let zone = |(index, page): (usize, &Range<usize>)| Zone {
            text: self.name(page),
            address: Some(self.section_address(index)),
            slots: page.clone(),
        };
        self.chart(all, self.pages.iter().enumerate().map(zone).collect())
    }

    pub(crate) fn sections(&self) -> Markup {
        let last = self.pages.len().saturating_sub(1);
        let end =
            self.page_address(self.entries.len().saturating_sub(1)).map(|it| format!("{it}#end"));
        let address = |index| {
            end.clone().filter(|_| index == last).unwrap_or_else(|| self.section_address(index))
        };
        html! {
            @for index in self.listed.clone() {
                @let page = self.pages[index].clone();
                @let pager = end.as_ref().map(|_| pager(index, self.pages.len(), address)).unwrap_or_default();
                section.card.deferred[self.listed.len() > 1] #{ "steps-" (page_of(self.numbers[page.start])) } {
                    header { h2 { (self.name(&page)) } (pager) }
                    @if self.pages.len() > 1 { (self.page_chart(page.clone())) }
                    (self.table(page))
                    @if index == last { #end {} }
                    (pager)
                }
            }
            // The script shows this when steps come that are out of sight.
            @if let Some(end) = &end {
                a #newer hidden href=(if self.listed.contains(&last) { "#end" } else { end }) data-steps=[self.numbers.last()] {}
            }
        }
    }

    fn row_id(&self, index: usize) -> String {
        self.entries[index]
            .number
            .map_or_else(|| format!("call-{index}"), |number| format!("step-{number}"))
    }

    /// The served page that has an entry.
    fn page_address(&self, index: usize) -> Option<Address<'a>> {
        Some(self.page.address?.without("step").and("page", page_of(*self.numbers.get(index)?)))
    }

    fn section_address(&self, page_index: usize) -> String {
        let first = self.pages[page_index].start;
        let page = self.page_address(first).map(|it| it.to_string()).unwrap_or_default();
        format!("{page}#steps-{}", page_of(self.numbers[first]))
    }

    fn name(&self, page: &Range<usize>) -> String {
        format!("Steps {} to {}", self.number(page.start), self.number(page.end - 1))
    }

    fn page_chart(&self, entries: Range<usize>) -> Markup {
        let zone = |(slot, index)| Zone {
            slots: slot..slot + 1,
            text: self.hint(&self.entries[index]),
            address: Some(self.address(index)),
        };
        self.chart(entries.clone(), entries.enumerate().map(zone).collect())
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
            mark_weight: entry.cache_break.as_deref().map_or(-1.0, weight),
            mark_address: entry.cache_break.as_ref().map(|_| self.address(range.start + slot)),
        };
        let chart = Chart {
            description: "A stacked bar for each step's prompt. The table of steps has the counts.",
            unit: Unit::Tokens,
            series: SERIES,
            bars: self.entries[range.clone()].iter().enumerate().map(bar).collect(),
            zones,
            tick: &|slot| (self.number(range.start + slot), None),
        };
        chart.draw()
    }

    fn hint(&self, entry: &TimelineEntry) -> String {
        let at = self.page.time(entry.call.occurred_at_ms, "%T");
        let step = label(entry).map(|number| format!("Step {number}"));
        let counts = SERIES.iter().zip(prompt_parts(entry));
        let counts =
            counts.filter_map(|(it, count)| Some(format!("{} {}", it.name, tokens(count?))));
        let remarks = entry.purpose().map(str::to_owned).into_iter();
        let remarks = remarks.chain(entry.cache_break.as_deref().map(Break::describe));
        step.into_iter().chain([at]).chain(counts).chain(remarks).collect::<Vec<_>>().join(" · ")
    }

    fn table(&self, entries: Range<usize>) -> Markup {
        let has_unknown =
            self.entries[entries.clone()].iter().any(|it| prompt_parts(it)[3].is_some());
        let mut last_day = String::new();
        html! {
            table.steps {
                thead { tr {
                    th { "Step" } th { "Time" } th.n { "Read" } th.n { "Written" }
                    th.n { @if has_unknown { "Other input" } @else { "Uncached" } }
                    th.n { "Output" } th.n { "Cost" }
                } }
                tbody {
                    @for (index, entry) in entries.clone().zip(&self.entries[entries]) {
                        @let (at_ms, counts) = (entry.call.occurred_at_ms, entry.call.tokens);
                        @let day = self.page.time(at_ms, "%A %F");
                        @if std::mem::replace(&mut last_day, day) != last_day {
                            tr.day { td colspan="7" { (last_day) } }
                        }
                        @let found = entry.cache_break.as_deref();
                        tr.broken[found.is_some_and(Break::is_wasteful)] #(self.row_id(index)) {
                            th scope="row" id=[(self.chosen == Some(index)).then_some("chosen")] { (label(entry).unwrap_or_default()) }
                            td.aside { (self.page.time(at_ms, "%T")) }
                            @for count in [counts.cache_read, counts.cache_write, counts.input] {
                                td.n { (exact(count)) }
                            }
                            td.n { (exact(counts.output)) }
                            td.n { (entry.cost) }
                        }
                        @if let Some(purpose) = entry.purpose() {
                            tr.remark { td.aside colspan="7" { (purpose) } }
                        }
                        @if let Some(found) = found {
                            @let Mark { class, sign, .. } = mark(found);
                            tr.remark { td.(class) colspan="7" { (sign) " " (name(&found.describe())) small.advice { (with_code(found.advice())) } } }
                        }
                    }
                }
            }
        }
    }
}

fn page_of(step_number: usize) -> usize {
    step_number.div_ceil(STEPS_PER_PAGE)
}

/// Waste counts before tokens, which only rank the breaks that have no price.
fn weight(found: &Break) -> f64 {
    let tokens = if found.is_wasteful() { found.lost_tokens as f64 * 1e-12 } else { 0.0 };
    found.waste.map_or(0.0, |usd| usd.dollars()) + tokens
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
    if found.is_wasteful() { BREAK } else { EXPECTED }
}
