//! What is said when there is nothing to show.

use maud::{Markup, html};
use stepfeed_insight::Filter;

use crate::address::{Address, View};
use crate::content::Content;
use crate::request::Outcome;
use crate::visit::Page;

fn card(heading: &str, text: &Markup) -> Content {
    Content::new(heading, html! { section.card.empty { h1 { (heading) } (text) } })
}

pub(crate) fn no_steps(page: Page) -> Content {
    let later = html! { @if page.address.is_some() { p.aside { "New steps show up here by themselves." } } };
    if page.analyst.filter == Filter::default() {
        let text = html! {
            p { "stepfeed has found no record of a coding agent's calls." }
            ul {
                li { code { "stepfeed doctor" } " says where it looked." }
                li { code { "stepfeed serve PATH" } " reads a file or folder that you name." }
                li { code { "stepfeed serve --demo" } " shows this page on a sample." }
            }
            (later)
        };
        card("No model calls yet", &text)
    } else {
        let text = match page.address.and_then(without_filters) {
            Some(link) => link,
            None => html! { p { "Run the command without them to see the whole history." } },
        };
        card("No step matches the filters", &html! { (text) (later) })
    }
}

pub(crate) fn no_windows() -> Content {
    let text = html! { p { "These agents record no limits. To infer one's windows, name it in the filters." } };
    card("No limit windows", &text)
}

pub(crate) fn at_this_address(address: &Address) -> Content {
    let text = html! {
        p { "The page has no view with this path." }
        p { a href=(address.to(View::Overview).unfiltered()) { "Go to the overview" } }
    };
    Content { outcome: Outcome::NotFound, ..card("Nothing at this address", &text) }
}

/// For a session, finding or window that is not there, or no longer.
pub(crate) fn missing(address: &Address, heading: &str, reason: &str) -> Content {
    let list = address.view.in_menu();
    let text = html! {
        p { (reason) }
        (without_filters(address).unwrap_or_default())
        p { a href=(address.to(list)) { "Back to " (View::MENU.iter().find(|(view, _)| *view == list).map_or("", |(_, name)| name)) } }
    };
    Content { outcome: Outcome::NotFound, ..card(heading, &text) }
}

pub(crate) fn invalid(address: &Address, name: String, problem: &str) -> Content {
    let text = html! {
        p { code { (name) } ": " bdi { (problem) } "." }
        p { "Correct it, or " a href=(address.without(&name)) { "leave it out" } "." }
    };
    let content = card(&format!("The address has a wrong “{name}”"), &text);
    Content { outcome: Outcome::Invalid, invalid: Some(name), ..content }
}

fn without_filters(address: &Address) -> Option<Markup> {
    let link = html! { p { a href=(address.unfiltered()) { "Look without the filters" } } };
    address.filters().next().map(|_| link)
}
