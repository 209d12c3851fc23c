//! What a task's files say.

use stepfeed_contract::Tokens;

/// One task, which is one model context. A subtask is a task of its own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Task {
    /// The name of the task's folder.
    pub id: Option<String>,
    /// The folder that the agent worked in.
    pub workspace: Option<String>,
    /// For a subtask, the id of the task that started it.
    pub parent: Option<String>,
    /// The requests that have a positive count, in the order of the file.
    pub steps: Vec<TaskStep>,
    /// The calls that summarised the context.
    pub condenses: Vec<Condense>,
    /// What else bears on the cache, each with the index of its message, in the order of the file.
    pub marks: Vec<(usize, Mark)>,
    /// The messages that could not be used, in the order of the file.
    pub skipped: Vec<Skipped>,
}

/// A message that bears on the cache of the next request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mark {
    /// The model asked to switch to another mode.
    ModeSwitch,
    /// The user restored a checkpoint, which removed the requests after it.
    Restore,
}

/// One request to the model.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskStep {
    /// When the request began, in Unix milliseconds. With the task's id, this identifies the step.
    pub ts: u64,
    /// The index of its `api_req_started` in the file. It can change when the task is edited.
    pub position: usize,
    /// The counts. The files have neither reasoning nor cache lifetimes.
    pub tokens: Tokens,
    /// The recorded cost in US dollars, if it is positive.
    pub cost_usd: Option<f64>,
    /// `user_cancelled` or `streaming_failed`, for a request that did not run to its end.
    pub cancel_reason: Option<String>,
    /// The configured model, where the task's files name exactly one for this request.
    pub model: Option<String>,
    /// The slug of the mode, where the task's files name it for this request.
    pub mode: Option<String>,
    /// The provider, where the record names it.
    pub provider: Option<String>,
    /// Whether a condense or a truncation shrank the prompt since the previous step.
    pub after_compaction: bool,
    /// The counts as they are stored, for a product that has its own rule for `tokensIn`.
    pub recorded: Counts,
    /// The host that a gateway chose, which only Kilo Code records.
    pub host: Option<String>,
    /// The message's `modelInfo`, which only Cline records.
    pub model_info: Option<Box<ModelInfo>>,
}

/// A record's four counts as they are stored, where 0 may mean unreported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// `tokensIn`, with or without the cache.
    pub tokens_in: u64,
    /// `tokensOut`.
    pub tokens_out: u64,
    /// `cacheWrites`.
    pub writes: u64,
    /// `cacheReads`.
    pub reads: u64,
}

/// The settings under which a message was written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModelInfo {
    /// The provider's id.
    pub provider: Option<String>,
    /// The model's id.
    pub model: Option<String>,
    /// `plan` or `act`.
    pub mode: Option<String>,
}

impl TaskStep {
    /// The size of the context after this step: its whole prompt and its output.
    pub fn context_tokens(&self) -> u64 {
        self.tokens.prompt().saturating_add(self.tokens.output.unwrap_or(0))
    }
}

/// A call that summarised the context. It leaves a cost and no counts, so it is never a step.
#[derive(Clone, Debug, PartialEq)]
pub struct Condense {
    /// When the summary was saved, in Unix milliseconds.
    pub ts: u64,
    /// The index of its message in the file.
    pub position: usize,
    /// The recorded cost in US dollars, if it is positive.
    pub cost_usd: Option<f64>,
}

/// A message that could not be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    /// Its index in the file.
    pub position: usize,
    /// What is wrong with it.
    pub reason: SkipReason,
}

/// Why a message could not be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SkipReason {
    /// The `text` of a usage record is not JSON.
    #[error("the usage text is not JSON")]
    UnparsableText,
    /// The member of this name is negative, fractional or above ten billion.
    #[error("`{0}` is not a possible token count")]
    BadCount(&'static str),
    /// `ts` is missing, not above 0, fractional or after the year 2099.
    #[error("`ts` is not a possible time")]
    BadTime,
    /// An `api_req_finished` has no `api_req_started` left to pair with.
    #[error("a request finished that never started")]
    UnmatchedFinish,
    /// The message has this undocumented kind, and the caller chose to skip such messages.
    #[error("the kind {0:?} is undocumented")]
    UnknownKind(String),
}

/// The sums of a task. Each is `None` when no call has a figure for it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    /// The counts of all steps.
    pub tokens: Tokens,
    /// The recorded cost of all steps and condenses, in US dollars.
    pub cost_usd: Option<f64>,
    /// The [context](TaskStep::context_tokens) after the last step.
    pub context_tokens: Option<u64>,
}

impl Task {
    /// Adds up the task's own calls. Those of its subtasks are not included.
    pub fn totals(&self) -> Totals {
        let sum = |count: fn(&Tokens) -> Option<u64>| {
            self.steps.iter().filter_map(|step| count(&step.tokens)).reduce(u64::saturating_add)
        };
        let costs = (self.steps.iter().map(|step| step.cost_usd))
            .chain(self.condenses.iter().map(|condense| condense.cost_usd));
        Totals {
            tokens: Tokens {
                input: sum(|tokens| tokens.input),
                cache_read: sum(|tokens| tokens.cache_read),
                cache_write: sum(|tokens| tokens.cache_write),
                output: sum(|tokens| tokens.output),
                ..Tokens::default()
            },
            cost_usd: costs.flatten().reduce(|total, cost| total + cost),
            context_tokens: self.steps.last().map(TaskStep::context_tokens),
        }
    }
}
