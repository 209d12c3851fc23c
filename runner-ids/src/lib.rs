#![doc = include_str!("../README.md")]

mod error;
mod event;
mod identity;
mod triple;

pub use error::InvalidEvent;
pub use event::StepEvent;
pub use identity::Identity;
pub use triple::{InvalidTriple, StepTriple};
