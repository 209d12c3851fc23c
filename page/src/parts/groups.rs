//! Projects, models and other groups of calls.

use maud::{Markup, html};
use stepfeed_insight::{Field, Totals, Usd};

use super::figures::is_wasteful;
use super::text::{card_header, link, meter, name};
use crate::address::View;
use crate::visit::Page;

const LARGEST: usize = 5;

/// A group's value for people.
pub(crate) fn label(page: Page, field: &Field, value: Option<&str>) -> Markup {
    match (field, value) {
        (_, None) => html! { i { "no " (field) " named" } },
        (Field::Project, Some(path)) => name(page.project_name(path)),
        (_, Some(value)) => name(value),
    }
}

/// A bar for a row's cost and waste, on which the costliest of `all` is whole.
pub(crate) fn cost_meter<'a>(
    all: impl Iterator<Item = &'a Totals>,
) -> impl Fn(&Totals) -> Markup + 'static {
    let dollars = |usd: Option<Usd>| usd.map_or(0.0, Usd::dollars);
    let most = dollars(all.filter_map(|totals| totals.cost.usd()).max());
    move |totals| meter(dollars(totals.cost.usd()) / most, dollars(totals.waste()) / most)
}

/// The costliest of some groups, which come in that order.
pub(crate) fn largest(page: Page, field: &Field, groups: &[(Option<String>, Totals)]) -> Markup {
    let meter = cost_meter(groups.iter().map(|(_, totals)| totals));
    let all = page.to(View::Spend).map(|it| it.and("by", field));
    // A saved file has nowhere else to show the rest.
    let shown = if all.is_some() { LARGEST } else { usize::MAX };
    html! {
        section.card.groups #{ (field) "s" } {
            (card_header(&format!("Spend by {field}"), all, &format!("All {}", groups.len())))
            ol.ranking.compact {
                @for (value, totals) in groups.iter().take(shown) {
                    li {
                        h3 {
                            (link(page.group([(field, value.as_deref())]), label(page, field, value.as_deref())))
                            @if is_wasteful(totals) { " " small { (totals.waste_label()) " wasted" } }
                        }
                        (meter(totals))
                        b { (totals.cost) }
                    }
                }
            }
        }
    }
}
