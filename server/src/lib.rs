#![doc = include_str!("../README.md")]

#[cfg(feature = "client")]
mod client;
#[cfg(feature = "server")]
mod host;
#[cfg(feature = "server")]
mod page;
#[cfg(feature = "server")]
mod views;

#[cfg(feature = "client")]
pub use client::{Client, ClientError, Notices, Reader, Update};
#[cfg(feature = "server")]
pub use host::{Config, DEFAULT_ADDRESS, Server, StartError};
#[cfg(feature = "server")]
pub use page::{overview_html, session_html};
#[cfg(feature = "server")]
pub use views::{may_select, view};
