#![doc = include_str!("../README.md")]

#[cfg(feature = "server")]
mod host;

#[cfg(feature = "server")]
pub use host::{Config, DEFAULT_ADDRESS, Server, StartError};
