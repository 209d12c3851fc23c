//! Totals: as tiles at the head of a view, and as the cells of a row.

use maud::{Markup, html};
use stepfeed_insight::wording::{counted, percent, thousands, tokens};
use stepfeed_insight::{Sort, Totals, Usd};

use super::text::link;
use crate::address::{Address, View};

/// The address of a sortable list, and the order that it is in.
pub(crate) type Sorting<'a> = Option<(&'a Address<'a>, Sort)>;

/// `calls` is any view of the calls that the totals sum up.
pub(crate) fn headline(totals: &Totals, calls: Option<&Address>) -> Markup {
    let Totals { tokens: counts, losses, .. } = *totals;
    let measured = totals.steps - totals.unmeasured_steps;
    let share = match (totals.waste_ratio(), losses.waste.unpriced()) {
        (Some(ratio), _) if totals.is_fully_priced() => format!("{} of the spend", percent(ratio)),
        (Some(_), 0) => "in the steps that have a price".to_owned(),
        (None, 0) => "no avoidable break found".to_owned(),
        (_, unpriced) => format!("{} without a price", counted(unpriced, "break")),
    };
    let sent = format!("{} tokens in, {} out", tokens(counts.prompt()), tokens(counts.output));
    let read = format!("{} tokens read", tokens(counts.cache_read));
    let lost = format!("{} tokens lost", tokens(losses.lost_tokens));
    // What these three leave out matters more than their detail.
    let [share, read, lost] = [share, read, lost].map(|detail| match measured {
        0 => "not reported".to_owned(),
        _ if totals.is_well_measured() => detail,
        _ => format!("measured in {} of {}", thousands(measured), counted(totals.steps, "step")),
    });
    let to = |view, name, value| calls.map(|calls| calls.to(view).and(name, value));
    let has_breaks = |_: &Address| losses.breaks > 0;
    let tiles = [
        ("Spent", totals.cost.to_string(), sent, to(View::Sessions, "sort", "cost")),
        (
            "Wasted",
            totals.waste_label(),
            share,
            to(View::Breaks, "sort", "waste").filter(has_breaks),
        ),
        ("Cache hits", totals.hits_label(), read, to(View::Spend, "by", "model")),
        (
            "Cache breaks",
            breaks_label(totals),
            lost,
            to(View::Breaks, "sort", "time").filter(has_breaks),
        ),
    ];
    html! {
        dl #headline {
            @for (name, figure, detail, address) in tiles {
                .card {
                    dt { (name) }
                    dd.figure.waste[name == "Wasted" && is_wasteful(totals)] { (link(address, figure)) }
                    dd { (detail) }
                }
            }
        }
    }
}

/// A column's heading, which sorts the list if it can be sorted.
pub(crate) fn heading(name: &str, sort: Sort, sorting: Sorting) -> Markup {
    let is_current = sorting.is_some_and(|(_, current)| current == sort);
    let address = sorting.map(|(address, _)| address.with("sort", sort.as_str()));
    html! {
        th.n[sort != Sort::Time] aria-sort=[is_current.then_some("descending")] {
            @if sort != Sort::Time { (link(address, name)) } @else {
                (name) @if let Some(address) = address { " · " a href=(address) { @if is_current { "latest first" } @else { "sort by time" } } }
            }
        }
    }
}

/// The head of a table whose rows end in [`cells`]. The first column sorts by time.
pub(crate) fn headings(first: &str, sorting: Sorting) -> Markup {
    html! {
        thead { tr {
            (heading(first, Sort::Time, sorting))
            (heading("Steps", Sort::Steps, sorting))
            th.n { "Hits" }
            th.n { "Breaks" }
            (heading("Cost", Sort::Cost, sorting))
            (heading("Waste", Sort::Waste, sorting))
        } }
    }
}

/// `calls` is any view of the calls that the totals sum up.
pub(crate) fn cells(totals: &Totals, calls: Option<&Address>) -> Markup {
    let breaks = calls.filter(|_| totals.losses.breaks > 0).map(|calls| calls.to(View::Breaks));
    html! {
        td.n { (thousands(totals.steps)) }
        td.n { (totals.hits_label()) }
        td.n { (link(breaks.as_ref(), breaks_label(totals))) }
        td.n.cost { (link(calls.map(|it| it.to(View::Sessions).and("sort", "cost")), totals.cost.to_string())) }
        td.n.waste[is_wasteful(totals)] { (link(breaks.as_ref(), totals.waste_label())) }
    }
}

/// A count in full, or `-` if it is unknown.
pub(crate) fn exact(count: Option<u64>) -> String {
    count.map_or_else(|| "-".to_owned(), thousands)
}

fn breaks_label(totals: &Totals) -> String {
    exact((totals.unmeasured_steps < totals.steps).then_some(totals.losses.wasteful_breaks))
}

pub(crate) fn is_wasteful(totals: &Totals) -> bool {
    totals.losses.waste.usd() > Some(Usd::ZERO)
}
