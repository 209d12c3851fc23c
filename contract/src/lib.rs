#![doc = include_str!("../README.md")]

#[macro_use]
mod object;
#[macro_use]
mod open_set;

mod breaks;
mod cause;
mod cursor;
mod history;
mod latest;
pub mod limits;
mod pi_message;
mod producer;
mod read;
mod refusal;
mod request;
mod row;
mod step;
mod values;
mod verdict;

pub use breaks::{BreaksReply, BreaksRequest};
pub use cause::{CauseFacts, MissCause};
pub use cursor::Cursor;
pub use history::{SessionSummary, SessionsReply, SessionsRequest, StepsReply, StepsRequest};
pub use latest::LatestRows;
#[doc(hidden)]
pub use object::ObjectOnly;
pub use pi_message::PiMessage;
pub use producer::{InvalidRow, check_row, check_row_json};
pub use read::{Notice, ReadReply, ReadRequest, SessionFilter, SubscribeRequest};
pub use refusal::{Refusal, RefusalCode, RefusalDetail};
pub use request::{Method, Request, Success};
pub use row::{HistoryStep, StepRow};
pub use step::{Step, Tokens};
pub use values::{RequestSize, StepSource, Verdict};
pub use verdict::{Judge, Judgement, PROMPT_DROP_TOKENS, judge_session};
/// The versions of these that the types here implement and return.
pub use {serde, serde_json};

/// How long a commit stays in the feed, in milliseconds.
pub const FEED_WINDOW_MS: u64 = 24 * 60 * 60 * 1000;
