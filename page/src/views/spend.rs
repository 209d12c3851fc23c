//! Spend by project, model, version or any other field.

use std::collections::BTreeSet;

use maud::html;
use stepfeed_insight::wording::percent;
use stepfeed_insight::{
    Analyst, Call, Field, GroupRow, GroupTally, History, Order, ProjectNames, Selection, Sort,
    Tally, Totals,
};

use super::nothing;
use crate::content::Content;
use crate::filters;
use crate::parts::figures::{cells, headings};
use crate::parts::groups::{cost_meter, label};
use crate::parts::pager::Paging;
use crate::parts::text::{choices, link, name, row_id};
use crate::visit::Visit;

const ROWS_PER_PAGE: usize = 50;
/// More tags than this are not offered as choices, but `by` takes any.
const MAX_TAGS: usize = 12;

/// Finds the names of the tags that sessions have.
#[derive(Clone, Default)]
struct TagNames(BTreeSet<String>);

impl Tally for TagNames {
    type View = BTreeSet<String>;

    fn shows_projects(&self) -> bool {
        false
    }

    fn add(&mut self, _: &Analyst, session: &[Call]) {
        let tags = session.last().into_iter().flat_map(|call| call.labels.all_tags());
        self.0.extend(tags.map(|(name, _)| name.to_owned()));
    }

    fn merge(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    fn finish(self) -> Self::View {
        self.0
    }
}

pub(super) fn served<H: History>(visit: &Visit, history: &H) -> Result<Content, H::Error> {
    let by = if visit.by.is_empty() { &[Field::Project] } else { &visit.by[..] };
    let page = visit.page();
    let (mut rows, tags) =
        visit.analyst.view_of(history, &(GroupTally::new(by), TagNames::default()))?;
    let all: Totals = rows.iter().map(|row| &row.totals).sum();
    if all.is_empty() {
        return Ok(nothing::no_steps(page));
    }
    rows.retain(|row| visit.finds(|| row.group.iter().flatten()));
    let sort = visit.order.sort.unwrap_or(Sort::Cost);
    Order { sort: Some(sort), limit: None }.arrange(&mut rows);

    let project_column = by.iter().position(|field| *field == Field::Project);
    let projects = ProjectNames::among(rows.iter().filter_map(|row| project(row, project_column)));
    let page = page.naming(&projects);
    let (meter, paging) = (
        cost_meter(rows.iter().map(|row| &row.totals)),
        Paging::new(visit, rows.len(), ROWS_PER_PAGE),
    );
    let subject = by
        .iter()
        .map(|field| filters::label(&field.to_string()).to_lowercase())
        .collect::<Vec<_>>()
        .join(" and ");
    let table = html! {
        table.list {
            (headings(&filters::label(&subject), Some((visit.address, sort))))
            tbody {
                @for row in &rows[paging.rows()] {
                    @let values = || by.iter().zip(row.group.iter().map(Option::as_deref));
                    @let address = page.group(values());
                    tr #(row_id("group", &row.group)) {
                        th scope="row" {
                            (link(address.as_ref(), html! {
                                @for (index, (field, value)) in values().enumerate() {
                                    @if index > 0 { " · " } (label(page, field, value))
                                }
                            }))
                            @if row.totals.waste_share() > Some(0.0) { " " span.aside { (percent(row.totals.waste_share())) " wasted" } }
                            @if let Some(path) = project(row, project_column) { small { (name(path)) } }
                            (meter(&row.totals))
                        }
                        (cells(&row.totals, address.as_ref()))
                    }
                }
            }
        }
    };
    let title = format!("Spend by {subject}");
    let fields = Selection::NAMES.iter().filter_map(|name| name.parse::<Field>().ok());
    let fields = fields.chain(tags.into_iter().take(MAX_TAGS).map(Field::Tag));
    let options = fields.map(|field| {
        // Two agents' versions have nothing to do with each other.
        let value =
            if field == Field::Version { "harness,version".to_owned() } else { field.to_string() };
        (
            filters::label(&field.to_string()),
            visit.address.with("by", value),
            by.last() == Some(&field),
        )
    });
    let body = html! {
        .bar { hgroup { h1 { (title) } p { (all.summary()) } } (choices("Group by", options)) }
        (paging.card(if matches!(by, [Field::Project | Field::Model | Field::Harness]) { &subject } else { "group" }, &table))
    };
    Ok(Content::new(&title, body).with_caveats(&all))
}

fn project(row: &GroupRow, column: Option<usize>) -> Option<&str> {
    row.group.get(column?)?.as_deref()
}
