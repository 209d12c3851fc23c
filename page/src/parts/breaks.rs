//! Cache breaks: one by one with their advice, and summed by cause.

use maud::{Markup, html};
use stepfeed_insight::wording::{counted, tokens};
use stepfeed_insight::{Break, Cause, CauseRow, Sort, short_ids};

use super::figures::{Sorting, heading};
use super::sessions::title;
use super::text::{card_header, link, meter, name, names, ranking, row_id, with_code};
use crate::address::View;
use crate::visit::Page;

/// A break, where its step is, and words for that place.
pub(crate) struct Row<'a> {
    pub(crate) found: &'a Break,
    pub(crate) address: Option<String>,
    pub(crate) place: Markup,
}

/// Breaks of any sessions, each leading to its step.
pub(crate) fn across_sessions<'a>(page: Page, breaks: &[&'a Break]) -> Vec<Row<'a>> {
    let ids: Vec<_> = breaks.iter().map(|found| &*found.labels.session).collect();
    let row = |(&found, short_id): (&&'a Break, String)| {
        let labels = &*found.labels;
        let session = page.session(&labels.harness, &labels.session);
        let address =
            session.clone().map(|it| format!("{}#chosen", it.and("step", &found.step_ref)));
        let place = html! {
            (link(session, title(page, labels, &short_id))) " · "
            (names([Some(&*labels.harness), labels.model.as_deref()]))
        };
        Row { found, address, place }
    };
    breaks.iter().zip(short_ids(&ids)).map(row).collect()
}

pub(crate) fn table(page: Page, rows: &[Row], sorting: Sorting) -> Markup {
    html! {
        table.list.breaks {
            thead { tr {
                (heading("Break", Sort::Time, sorting))
                th.n { "Tokens lost" }
                (heading("Waste", Sort::Waste, sorting))
            } }
            tbody {
                @for Row { found, address, place } in rows {
                    tr #(row_id("break", (&found.labels.harness, &found.labels.session, &found.step_ref))) {
                        th scope="row" {
                            (link(address.as_ref(), name(&found.cause.label()))) " "
                            span.tag { (found.basis()) } " " (name(&found.evidence()))
                            small { (place) " · " time { (page.time(found.occurred_at_ms, "%F %R")) } }
                            small.advice { (with_code(found.advice())) }
                        }
                        td.n { (tokens(found.lost_tokens)) }
                        td.n.waste[found.is_wasteful()] { (found.waste_label()) }
                    }
                }
            }
        }
    }
}

/// The causes after the `first` are folded away.
pub(crate) fn by_cause(page: Page, rows: &[CauseRow], first: usize) -> Markup {
    // Dollars and tokens cannot share a scale, so tokens serve only while no break has a price.
    let is_priced = rows.iter().any(|row| row.losses.waste.usd().is_some());
    let size = |row: &CauseRow| match row.losses.waste.usd() {
        None if !is_priced && !row.cause.is_expected() => row.losses.lost_tokens as f64,
        waste => waste.map_or(0.0, |usd| usd.dollars()),
    };
    let most = rows.iter().map(size).fold(0.0, f64::max);
    let all =
        page.to(View::Breaks).filter(|_| page.address.is_some_and(|it| it.view != View::Breaks));
    let items = rows.iter().map(|row| {
        let address = page.to(View::Breaks).map(|it| it.with("cause", cause_value(&row.cause)));
        html! {
            li {
                h3 {
                    (link(address, name(&row.cause.label())))
                    " " small { (counted(row.losses.breaks, "break")) ", " (tokens(row.losses.lost_tokens)) " lost" }
                }
                (meter(0.0, size(row) / most))
                b.aside[row.losses.waste.usd().is_none()] { (row.waste_label()) }
            }
        }
    });
    html! {
        section.card.compact #causes {
            (card_header("Waste by cause", all, "All breaks"))
            (ranking("more-causes", items, first))
            @if let [only] = rows { p.advice { (with_code(only.cause.advice())) } }
        }
    }
}

/// A reason that only the provider knows is refused as a slip of the hand, unless it is exact.
pub(crate) fn cause_value(cause: &Cause) -> String {
    let is_named = Cause::NAMED.contains(cause);
    format!("{}{}", if is_named { "" } else { "=" }, cause.as_str())
}
