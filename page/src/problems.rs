//! Pages that a server shows in place of any view. They load nothing, so they need no token.

use maud::{Markup, PreEscaped, html};

use crate::assets::RESUME_SCRIPT;
use crate::frame::{FILE_POLICY, brand, document, standalone_head};
use crate::parts::text::with_code;

/// A page for a browser that has no token, or an old one.
///
/// If that browser has had the page before, a script leads it back there.
///
/// ```
/// assert!(stepfeed_page::locked_html().contains("Open the link"));
/// ```
pub fn locked_html() -> String {
    let explanation = html! {
        p { "This address has no valid token. The browser may have restarted, or the server may have a new token." }
        p {
            "Go to the terminal where " code { "stepfeed serve" } " runs, and open the whole link after "
            code { "Serving at" } ". If you no longer have it, stop the server and start it again."
        }
    };
    // Nothing in this page comes from outside.
    let policy = format!("{FILE_POLICY}; script-src 'unsafe-inline'");
    let head =
        html! { (standalone_head(&policy)) script type="module" { (PreEscaped(RESUME_SCRIPT)) } };
    page("Open the link that stepfeed printed", &head, &explanation)
}

/// A page that says what went wrong, why, and what to do. Backquotes in `advice` set code.
///
/// ```
/// let page = stepfeed_page::problem_html("No store", "the disk is gone", "Run `stepfeed doctor`.");
/// assert!(page.contains("<code>stepfeed doctor</code>"));
/// ```
pub fn problem_html(heading: &str, reason: &str, advice: &str) -> String {
    let explanation = html! { p { "The reason: " (reason) "." } p { (with_code(advice)) } };
    page(heading, &standalone_head(FILE_POLICY), &explanation)
}

fn page(heading: &str, head: &Markup, explanation: &Markup) -> String {
    let body = html! {
        header.masthead { (brand()) }
        main #main { section.card.empty { h1 { (heading) } (explanation) } }
    };
    document(heading, head, &body)
}
