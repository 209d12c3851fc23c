#![doc = include_str!("../README.md")]

mod host;
mod page;
mod views;

pub use host::{Config, DEFAULT_ADDRESS, Server, StartError};
pub use page::{overview_html, session_html};
pub use views::{may_select, view};
