//! Spend and waste over time.

use jiff::ToSpan;
use jiff::civil::Date;
use maud::{Markup, html};
use stepfeed_insight::{Overview, Period, PeriodRow, Totals, Usd};

use super::chart::{Bar, Chart, Mark, Series, Unit, Zone};
use super::parts::{figure_headings, figures};

const MAX_BARS: usize = 100;
const UNSURE: Mark = Mark { class: "aside", sign: '?', name: "Partly unknown" };

pub(super) fn section(overview: &Overview) -> Markup {
    let (period, rows) = overview.trend(MAX_BARS);
    let first = rows.first().map_or(Date::MIN, |row| row.start);
    let slot = |row: &PeriodRow| period.between(first, row.start);
    let (noun, column, tick_format, span) = match period {
        Period::Hour | Period::Day => ("day", "Day", "%b %-d", 1.day()),
        Period::Week => ("week", "Week of", "%b %-d", 1.week()),
        Period::Month => ("month", "Month", "%b %Y", 1.month()),
    };
    let (unit, subject, [lower, upper, whole]) = match overview.totals.cost.usd() {
        Some(_) => (Unit::Dollars, "Spend and waste", ["Waste", "Other spend", "Spend"]),
        None => (Unit::Tokens, "Prompt tokens", ["Lost to breaks", "Other tokens", "Tokens"]),
    };
    let bars: Vec<_> = rows.iter().map(|row| bar(slot(row), &row.totals, unit)).collect();
    let upper = if bars.iter().any(|bar| bar.values[0] > 0.0) { upper } else { whole };
    let heading = format!("{subject} per {noun}");
    let zone = |row: &PeriodRow| Zone {
        slots: slot(row)..slot(row) + 1,
        text: format!("{column} {}: {}", period.label(row.start), row.totals.summary()),
        address: None,
    };
    let tick = |slot: usize| {
        let start = span.checked_mul(slot as i64).and_then(|span| first.checked_add(span));
        start.map(|start| start.strftime(tick_format).to_string()).unwrap_or_default()
    };
    let chart = Chart {
        description: &heading,
        unit,
        series: [Series { class: "lost", name: lower }, Series { class: "spent", name: upper }],
        bars,
        zones: rows.iter().map(zone).collect(),
        tick: &tick,
    };
    html! {
        section.card #trend {
            h2 { (heading) }
            (chart.draw())
            details #periods {
                summary #show-periods { "As a table" }
                table {
                    thead { tr { th { (column) } (figure_headings()) } }
                    tbody {
                        @for row in &rows {
                            tr { th scope="row" { (period.label(row.start)) } (figures(&row.totals)) }
                        }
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
    Bar { slot, values: [lost, (whole - lost).max(0.0)], mark: (!is_known).then_some(UNSURE) }
}
