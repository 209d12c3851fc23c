//! Every hour, day, week or month, however long the history is.

use maud::html;
use stepfeed_insight::{History, Order, Period, PeriodRow, PeriodTally, Ranked, Sort, Totals};

use super::nothing;
use crate::content::Content;
use crate::filters::label;
use crate::parts::pager::Paging;
use crate::parts::text::choices;
use crate::parts::trend::{chart, noun, table};
use crate::visit::{Failure, Visit};

const PERIODS: [Period; 4] = [Period::Hour, Period::Day, Period::Week, Period::Month];
const ROWS_PER_PAGE: usize = 100;

pub(super) fn period<E>(visit: &Visit) -> Result<Period, Failure<E>> {
    let typed = visit.address.get("per").unwrap_or("day").trim();
    PERIODS.into_iter().find(|&it| noun(it).eq_ignore_ascii_case(typed)).ok_or_else(|| {
        Failure::Invalid {
            name: "per".to_owned(),
            problem: format!("{typed:?} is not one of {}", PERIODS.map(noun).join(", ")),
        }
    })
}

pub(super) fn served<H: History>(
    visit: &Visit,
    period: Period,
    history: &H,
) -> Result<Content, H::Error> {
    let (page, mut rows) =
        (visit.page(), visit.analyst.view_of(history, &PeriodTally::new(period, &[]))?);
    let all: Totals = rows.iter().map(|row| &row.totals).sum();
    if all.is_empty() {
        return Ok(nothing::no_steps(page));
    }
    rows.retain(|row| visit.finds(|| [row.label(period), row.start.strftime("%A %B").to_string()]));
    let sort = visit.order.sort.unwrap_or(Sort::Time);
    Order { sort: Some(sort), limit: None }.arrange(&mut rows);

    let paging = Paging::new(visit, rows.len(), ROWS_PER_PAGE);
    let mut shown: Vec<&PeriodRow> = rows[paging.rows()].iter().collect();
    let table = table(page, period, &shown, Some((visit.address, sort)));
    shown.sort_by_key(|row| row.time());
    let (heading, chart) = chart(page, period, &shown);
    let title = format!("{}s", label(noun(period)));
    let options =
        PERIODS.map(|it| (label(noun(it)), visit.address.with("per", noun(it)), it == period));
    let body = html! {
        .bar { hgroup { h1 { (title) } p { (all.summary()) } } (choices("Length of a period", options)) }
        @if !shown.is_empty() {
            section.card #trend {
                header { h2 { (heading) } @if shown.len() < rows.len() { small { "Of the rows on this page" } } }
                (chart)
            }
        }
        (paging.card(noun(period), &table))
    };
    Ok(Content::new(&title, body).with_caveats(&all))
}
