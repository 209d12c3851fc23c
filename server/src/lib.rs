#![doc = include_str!("../README.md")]

#[cfg(feature = "server")]
mod host;
#[cfg(feature = "server")]
mod page;

#[cfg(feature = "server")]
pub use host::{Config, DEFAULT_ADDRESS, Server, StartError};
#[cfg(feature = "server")]
pub use page::{overview_html, session_html};
