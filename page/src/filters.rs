//! The controls above every served view: periods, filters and the search.

use std::collections::BTreeSet;

use maud::{Markup, html};
use stepfeed_insight::{Cause, Selection};

use crate::address::Address;
use crate::content::Content;
use crate::parts::text::{choices, name};

const PERIODS: [(&str, &str); 3] = [("today", "Today"), ("7d", "7 days"), ("30d", "30 days")];
/// More values than this are of no use in a field's list.
const MAX_SUGGESTIONS: usize = 100;

pub(crate) fn bar(
    address: &Address,
    fixed: &[String],
    agents: &[&str],
    content: &Content,
) -> Markup {
    let all_time = address.without("since").without("until");
    let preset = PERIODS.iter().find(|(since, _)| address.get("since") == Some(since));
    let preset = preset.map(|(since, _)| *since).filter(|_| address.get("until").is_none());
    let periods =
        PERIODS.map(|(since, label)| (label, all_time.with("since", since), preset == Some(since)));
    let is_all_time = address.get("since").or(address.get("until")).is_none();
    let chips = address.filters().filter(|&(name, _)| name != "since" || preset.is_none());
    html! {
        #filters {
            (choices("Period", periods.into_iter().chain([("All", all_time.clone(), is_all_time)])))
            details open[content.invalid.is_some()] { summary { "Filters" } }
            (form(address, agents, content))
            @for condition in fixed { span.chip { "served with " (name(condition)) } }
            @for (key, value) in chips {
                a.chip href=(address.keeping(|other, it| (other, it) != (key, value)))
                    aria-label={ "Remove the filter " (label(key)) " " (value) } {
                    (label(key).to_lowercase()) " "
                    @match value.strip_prefix('=') {
                        Some("") => "not named",
                        exact => (name(exact.unwrap_or(value))),
                    }
                }
            }
            @if address.view.parameters().contains(&"q") {
                form.search role="search" action=(address.path()) {
                    (hidden_fields(&address.without("q")))
                    input type="search" name="q" value=[address.get("q")] aria-label="Search this list" placeholder="Search this list";
                    button { "Search" }
                }
            }
        }
    }
}

fn form(address: &Address, agents: &[&str], content: &Content) -> Markup {
    let is_filter = |name: &&str| !matches!(*name, "by" | "sort" | "limit");
    let names = Vec::from_iter(Selection::NAMES.iter().copied().filter(is_filter));
    let is_invalid = |name: &str| content.invalid.as_deref() == Some(name);
    html! {
        form.fields action=(address.path()) {
            (hidden_fields(&address.keeping(|name, _| !is_invalid(name) && !names.contains(&name))))
            @for &name in &names {
                @let given = address.filters().filter(|(key, _)| *key == name).map(|(_, it)| it);
                @let given = Some(Vec::from_iter(given)).filter(|it| !it.is_empty());
                @for value in given.unwrap_or(vec![""]) {
                    label {
                        (label(name))
                        input name=(name) value=(value) list={ "known-" (name) } placeholder=(example(name))
                            autocomplete="off" dir="auto" aria-invalid=[is_invalid(name).then_some("true")];
                    }
                }
                datalist #{ "known-" (name) } {
                    @for value in suggestions(name, agents, content) { option value=(value) {} }
                }
            }
            button { "Apply" }
        }
    }
}

fn hidden_fields(address: &Address) -> Markup {
    html! { @for (name, value) in address.parameters() { input type="hidden" name=(name) value=(value); } }
}

/// A filter's name for people.
pub(crate) fn label(name: &str) -> String {
    let mut letters = if name == "harness" { "agent" } else { name }.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn example(name: &str) -> &'static str {
    match name {
        "since" => "7d or 2027-01-02",
        "until" => "now",
        "session" => "the start of an id",
        "tag" => "user=ana",
        _ => "any",
    }
}

fn suggestions(name: &str, agents: &[&str], content: &Content) -> BTreeSet<String> {
    let mut values: BTreeSet<String> = match name {
        "harness" => agents.iter().map(|&agent| agent.to_owned()).collect(),
        "cause" => Cause::NAMED.iter().map(|cause| cause.as_str().to_owned()).collect(),
        _ => BTreeSet::new(),
    };
    let seen = content.suggestions.iter().filter(|(key, _)| *key == name);
    values.extend(seen.take(MAX_SUGGESTIONS).map(|(_, value)| value.clone()));
    values
}
