//! Names, links and other small marks.

use std::fmt::Display;

use maud::{Markup, Render, html};

/// Text from a user's files. Written from right to left, it would otherwise take in its neighbours.
pub(crate) fn name(text: &str) -> Markup {
    html! { bdi { (text) } }
}

/// Names with dots between them.
pub(crate) fn names<'a>(texts: impl IntoIterator<Item = Option<&'a str>>) -> Markup {
    html! {
        @for (index, text) in texts.into_iter().flatten().enumerate() {
            @if index > 0 { " · " }
            (name(text))
        }
    }
}

/// A link, or only its text if it has nowhere to go, as in a saved file.
pub(crate) fn link(address: Option<impl Display>, text: impl Render) -> Markup {
    html! { @if let Some(address) = address { a href=(address) { (text) } } @else { span { (text) } } }
}

/// The head of a card, with a link to more of its kind.
pub(crate) fn card_header(heading: &str, address: Option<impl Display>, more: &str) -> Markup {
    html! { header { h2 { (heading) } @if let Some(address) = address { a href=(address) { (more) } } } }
}

/// Links of which one may be in force: their names, addresses, and whether each is.
pub(crate) fn choices(
    label: &str,
    options: impl IntoIterator<Item = (impl Render, impl Display, bool)>,
) -> Markup {
    html! {
        nav.choices aria-label=(label) {
            @for (name, address, is_current) in options {
                a href=(address) aria-current=[is_current.then_some("true")] { (name) }
            }
        }
    }
}

/// A list whose items after the `first` are folded away in an element with this `id`.
pub(crate) fn ranking(
    id: &str,
    mut items: impl ExactSizeIterator<Item = Markup>,
    first: usize,
) -> Markup {
    html! {
        ol.ranking { @for item in items.by_ref().take(first) { (item) } }
        @if items.len() > 0 {
            details #(id) { summary { (items.len()) " more" } ol.ranking { @for item in items { (item) } } }
        }
    }
}

/// A thin bar, and the part of it that is waste, as shares of the whole width.
pub(crate) fn meter(share: f64, waste_share: f64) -> Markup {
    // Zero over zero is not a number, which `min` would turn into a full bar.
    let width =
        |share: f64| format!("{:.1}%", if share > 0.0 { share.min(1.0) * 100.0 } else { 0.0 });
    html! {
        svg.meter aria-hidden="true" {
            rect width=(width(share)) height="100%" {}
            @if waste_share > 0.0 { rect.part width=(width(waste_share)) height="100%" {} }
        }
    }
}

/// Sets what a sentence has between backquotes as code.
pub(crate) fn with_code(sentence: &str) -> Markup {
    html! {
        @for (index, piece) in sentence.split('`').enumerate() {
            @if index % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}

/// An element's id that stays the same when an update moves its row.
pub(crate) fn row_id(prefix: &str, key: impl std::hash::Hash) -> String {
    let hasher = std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default();
    format!("{prefix}-{:x}", std::hash::BuildHasher::hash_one(&hasher, key))
}
