#![doc = include_str!("../README.md")]

mod announcement;
mod error;
mod event;
mod identity;
mod step;
mod text;
mod triple;

pub use announcement::{AnnounceRequest, Announcement, StepLabels};
pub use error::InvalidEvent;
pub use event::{CacheUse, CacheWarming, StepEvent};
pub use identity::Identity;
pub use stepfeed_contract::{PiMessage, Step, StepSource, Tokens, serde_json};
pub use triple::{InvalidTriple, StepTriple};
