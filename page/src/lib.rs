#![doc = include_str!("../README.md")]

mod address;
mod assets;
mod content;
mod filters;
mod frame;
mod parts;
mod problems;
mod request;
mod site;
mod views;
mod visit;

pub use problems::{locked_html, problem_html};
pub use request::{Outcome, Request, Response};
pub use site::{Site, overview_html, session_html};
/// The analysis that the page shows, and the `History` that it is made from.
pub use stepfeed_insight as insight;
