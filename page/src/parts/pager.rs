//! Long lists, a page at a time. Pages never overlap, and a row keeps its page when rows follow it.

use std::ops::Range;

use maud::{Markup, html};
use stepfeed_insight::wording::{counted, thousands};

use crate::visit::Visit;

/// The page of a list that a visit asks for, or the last if there are not that many.
pub(crate) struct Paging<'a> {
    visit: &'a Visit<'a>,
    count: usize,
    rows_per_page: usize,
    index: usize,
}

impl<'a> Paging<'a> {
    /// `usual_rows` fill a page, unless the address sets a limit.
    pub(crate) fn new(visit: &'a Visit<'a>, count: usize, usual_rows: usize) -> Self {
        let rows_per_page = visit.order.limit.unwrap_or(usual_rows).clamp(1, count.max(1));
        let last = count.saturating_sub(1) / rows_per_page;
        let index = visit.page_number.map_or(0, |number| number - 1).min(last);
        Self { visit, count, rows_per_page, index }
    }

    pub(crate) fn rows(&self) -> Range<usize> {
        let start = self.index * self.rows_per_page;
        start..self.count.min(start + self.rows_per_page)
    }

    /// The card around the page's rows, each of which is a `noun`.
    pub(crate) fn card(&self, noun: &str, table: &Markup) -> Markup {
        let address = self.visit.address;
        let pages = self.count.div_ceil(self.rows_per_page);
        let pager =
            pager(self.index, pages, |index| format!("{}#list", address.with("page", index + 1)));
        let [first, last] = [self.rows().start + 1, self.rows().end].map(|it| thousands(it as u64));
        html! {
            section.card #list {
                header {
                    h2 {
                        @if pages > 1 { (first) " to " (last) " of " }
                        (counted(self.count as u64, noun))
                        @if let Some(search) = address.get("q") { " with “" bdi { (search) } "”" }
                    }
                    @if address.get("q").is_some() { a href=(address.without("q")) { "Clear the search" } }
                    (pager)
                }
                @if self.count > 0 { (table) }
                (pager)
            }
        }
    }
}

/// Links to the pages around the one at `index`.
pub(crate) fn pager(index: usize, pages: usize, address: impl Fn(usize) -> String) -> Markup {
    let link = |name, target: Option<usize>| match target.filter(|&it| it != index && it < pages) {
        Some(target) => html! { a.(str::to_lowercase(name)) href=(address(target)) { (name) } },
        None => html! { span.off { (name) } },
    };
    html! {
        @if pages > 1 {
            nav.pager aria-label="Pages" {
                (link("First", Some(0)))
                (link("Previous", index.checked_sub(1)))
                span.place { (thousands(index as u64 + 1)) " of " (thousands(pages as u64)) }
                (link("Next", Some(index + 1)))
                (link("Last", Some(pages - 1)))
            }
        }
    }
}
