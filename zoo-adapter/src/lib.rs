#![doc = include_str!("../README.md")]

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

pub use error::Error;
pub use folder::{MESSAGES_FILE, TASK_FILES, read_task};
pub use message::{UnknownKinds, parse_task};
pub use stores::{Os, Product, Store, UnreadableSettings, stores, unreadable_settings};
pub use task::{Condense, SkipReason, Skipped, Task, TaskStep, Totals};
