#![doc = include_str!("../README.md")]

mod dialect;
mod environment;
mod error;
mod folder;
mod kinds;
mod message;
mod pairing;
mod record;
mod scanner;
mod stores;
mod stream;
mod task;
mod text;
mod tokens;

pub use dialect::{Dialect, UnknownKinds};
pub use error::Error;
pub use folder::{MESSAGES_FILE, TASK_FILES, read_task};
pub use message::parse_task;
pub use stores::{
    Os, Product, Store, UnreadableSettings, editor_stores, stores, unreadable_settings,
};
pub use task::{Condense, Counts, Mark, ModelInfo, SkipReason, Skipped, Task, TaskStep, Totals};
