//! Spend and waste over time: as a chart, and as a table.

use jiff::civil::DateTime;
use jiff::{Span, ToSpan};
use maud::{Markup, html};
use stepfeed_insight::{Period, PeriodRow, Totals, Usd};

use super::chart::{Bar, Chart, Mark, Series, Unit, Zone};
use super::figures::{Sorting, cells, headings};
use super::text::link;
use crate::address::Address;
use crate::visit::Page;

const UNSURE: Mark = Mark { class: "aside", sign: '?', name: "Partly unknown" };
const CUT: Mark = Mark { class: "aside", sign: '*', name: "Cut by the filters" };

pub(crate) fn noun(period: Period) -> &'static str {
    match period {
        Period::Hour => "hour",
        Period::Day => "day",
        Period::Week => "week",
        Period::Month => "month",
    }
}

fn length(period: Period) -> Span {
    match period {
        Period::Hour => 1.hour(),
        Period::Day => 1.day(),
        Period::Week => 1.week(),
        Period::Month => 1.month(),
    }
}

fn start(row: &PeriodRow) -> DateTime {
    row.start.at(row.hour.map_or(0, |hour| hour as i8), 0, 0, 0)
}

/// The overview of a row's period.
fn address<'a>(page: Page<'a>, period: Period, row: &PeriodRow) -> Option<Address<'a>> {
    let end = start(row).checked_add(length(period)).ok()?;
    // A date as the end includes its whole day or month.
    let last = match period {
        Period::Hour => end.strftime("%F %R").to_string(),
        _ => period.label(end.date().yesterday().ok()?),
    };
    page.period(&row.label(period), &last)
}

/// The chart's heading, and the chart. The rows are in time order.
pub(crate) fn chart(page: Page, period: Period, rows: &[&PeriodRow]) -> (String, Markup) {
    let [first, last] =
        [rows.first(), rows.last()].map(|row| row.map(|it| start(it)).unwrap_or_default());
    let slot = |row: &PeriodRow| {
        let whole = period.between(first.date(), row.start) + usize::from(row.hour.unwrap_or(0));
        whole.saturating_sub(first.hour() as usize)
    };
    let (unit, subject, [lower, upper, whole]) =
        match rows.iter().any(|it| it.totals.cost.usd().is_some()) {
            true => (Unit::Dollars, "Spend and waste", ["Waste", "Other spend", "Spend"]),
            false => (Unit::Tokens, "Prompt tokens", ["Lost to breaks", "Other tokens", "Tokens"]),
        };
    let bars: Vec<_> = rows.iter().map(|row| bar(slot(row), &row.totals, unit)).collect();
    let upper = if bars.iter().any(|bar| bar.values[0] > 0.0) { upper } else { whole };
    let heading = format!("{subject} per {}", noun(period));
    let zone = |row: &&PeriodRow| Zone {
        slots: slot(row)..slot(row) + 1,
        text: format!("{}: {}", row.label(period), row.totals.summary()),
        address: address(page, period, row).map(|it| it.to_string()),
    };
    let (format, below) = match period {
        Period::Hour => (
            "%R",
            (first.date() != last.date()).then_some(if first.year() == last.year() {
                "%b %-d"
            } else {
                "%F"
            }),
        ),
        Period::Day | Period::Week => ("%b %-d", Some("%Y")),
        Period::Month => ("%b", Some("%Y")),
    };
    let tick = |slot: usize| {
        let at = length(period).checked_mul(slot as i64).and_then(|span| first.checked_add(span));
        let text =
            |format| at.as_ref().map(|at| at.strftime(format).to_string()).unwrap_or_default();
        (text(format), below.map(text))
    };
    let chart = Chart {
        description: &heading,
        unit,
        series: [Series { class: "lost", name: lower }, Series { class: "spent", name: upper }],
        bars,
        zones: rows.iter().map(zone).collect(),
        tick: &tick,
    }
    .draw();
    (heading, chart)
}

pub(crate) fn table(page: Page, period: Period, rows: &[&PeriodRow], sorting: Sorting) -> Markup {
    html! {
        table.list.periods {
            (headings(period.heading(), sorting))
            tbody {
                @for row in rows {
                    @let (label, address) = (row.label(period), address(page, period, row));
                    tr #{ "period-" (label.replace([' ', ':'], "-")) } {
                        th scope="row" {
                            (link(address.as_ref(), &label)) @if row.totals.omissions.is_period_cut { "*" }
                            @if matches!(period, Period::Hour | Period::Day) { " " span.aside { (row.start.strftime("%a")) } }
                        }
                        (cells(&row.totals, address.as_ref()))
                    }
                }
            }
        }
    }
}

/// What is unknown has no height, so its bar is marked.
fn bar(slot: usize, totals: &Totals, unit: Unit) -> Bar<2> {
    let dollars = |usd: Option<Usd>| usd.map_or(0.0, Usd::dollars);
    let (whole, lost, has_sizes) = match unit {
        Unit::Dollars => {
            (dollars(totals.cost.usd()), dollars(totals.waste()), totals.is_fully_priced())
        }
        Unit::Tokens => (totals.tokens.prompt() as f64, totals.losses.lost_tokens as f64, true),
    };
    let is_known = has_sizes && totals.is_well_measured();
    let values = [lost, (whole - lost).max(0.0)];
    Bar {
        slot,
        values,
        mark: totals.omissions.is_period_cut.then_some(CUT).or((!is_known).then_some(UNSURE)),
        mark_weight: 0.0,
        mark_address: None,
    }
}
