//! From messages to steps: pairs each finish with the newest open start, and places compactions.

use crate::environment::Environment;
use crate::record::Record;
use crate::tokens::{self, TokenMath};
use crate::{Condense, Counts, Dialect, Mark, ModelInfo, SkipReason, Skipped, Task, TaskStep};

/// A message, reduced to what it means for usage. A `record` is `None` if its text is not JSON.
#[derive(Debug)]
pub(crate) enum Message {
    Started { ts: Option<u64>, record: Option<Box<Record>>, model_info: Option<Box<ModelInfo>> },
    Finished { record: Option<Box<Record>> },
    Condense { ts: Option<u64>, cost: Option<f64> },
    Truncation,
    SubtaskResult { ts: Option<u64> },
    Marked(Mark),
    Waiting,
    Other,
}

/// An `api_req_started`, merged with its finish if it has one.
#[derive(Debug)]
pub(crate) struct Request {
    position: usize,
    ts: Option<u64>,
    pub(crate) record: Option<Box<Record>>,
    model_info: Option<Box<ModelInfo>>,
    after_compaction: bool,
    /// The time from which the conversation's user turns belong to this request.
    pub(crate) turns_from: Option<u64>,
    /// What the conversation's user turns of this request name.
    pub(crate) turns: Environment,
}

#[derive(Debug, Default)]
pub(crate) struct Pairing {
    pub(crate) requests: Vec<Request>,
    /// The stack of requests that no finish has taken, as indexes.
    open: Vec<usize>,
    /// Whether the model has yet to answer the latest request.
    awaits_answer: bool,
    /// Whether a compaction waits for the next request.
    compacted: bool,
    /// When a subtask returned. The next request's user turn is saved then, before its record.
    resumed_at: Option<u64>,
    task: Task,
}

impl Pairing {
    pub(crate) fn push(&mut self, position: usize, message: Message) {
        match message {
            Message::Started { ts, record, model_info } => {
                self.open.push(self.requests.len());
                self.requests.push(Request {
                    position,
                    ts,
                    record,
                    model_info,
                    after_compaction: std::mem::take(&mut self.compacted),
                    turns_from: self.resumed_at.take().or(ts),
                    turns: Environment::default(),
                });
                self.awaits_answer = true;
            }
            Message::Finished { record } => {
                self.finish(position, record);
                self.awaits_answer = false;
            }
            Message::Condense { ts, cost } => {
                self.compact();
                let Some(ts) = ts else { return self.skip(position, SkipReason::BadTime) };
                self.task.condenses.push(Condense { ts, position, cost_usd: tokens::cost(cost) });
            }
            Message::Truncation => self.compact(),
            Message::SubtaskResult { ts } => {
                self.resumed_at = ts;
                self.awaits_answer = false;
            }
            Message::Marked(mark) => {
                self.task.marks.push((position, mark));
                self.awaits_answer = false;
            }
            Message::Waiting => {}
            Message::Other => self.awaits_answer = false,
        }
    }

    pub(crate) fn skip(&mut self, position: usize, reason: SkipReason) {
        self.task.skipped.push(Skipped { position, reason });
    }

    fn finish(&mut self, position: usize, finished: Option<Box<Record>>) {
        let Some(request) = self.open.pop().and_then(|index| self.requests.get_mut(index)) else {
            return self.skip(position, SkipReason::UnmatchedFinish);
        };
        let Some(finished) = finished else {
            return self.skip(position, SkipReason::UnparsableText);
        };
        let started = request.record.take().unwrap_or_default();
        request.record = Some(Box::new(started.overwritten_by(*finished)));
    }

    /// An automatic compaction is saved after the record of the request that it shrinks, and before
    /// the answer. One that the user asks for comes after an answer, and shrinks the next request.
    pub(crate) fn compact(&mut self) {
        match self.requests.last_mut() {
            Some(request) if self.awaits_answer => request.after_compaction = true,
            _ => self.compacted = true,
        }
    }

    pub(crate) fn into_task(self, dialect: Dialect) -> Task {
        let Self { requests, mut task, .. } = self;
        let mut math = TokenMath::new(dialect);
        let mut compacted = false;
        for mut request in requests {
            let position = request.position;
            // A request that is no step hands its compaction on.
            compacted |= request.after_compaction;
            request.after_compaction = compacted;
            task.workspace = task.workspace.or_else(|| request.workspace().map(str::to_owned));
            match request.into_step(&mut math) {
                Ok(Some(step)) => {
                    task.steps.push(step);
                    compacted = false;
                }
                Ok(None) => {}
                Err(reason) => task.skipped.push(Skipped { position, reason }),
            }
        }
        task.skipped.sort_by_key(|skipped| skipped.position);
        task
    }
}

impl Request {
    pub(crate) fn workspace(&self) -> Option<&str> {
        self.record.as_ref()?.request()?.workspace.as_deref()
    }

    fn into_step(self, math: &mut TokenMath) -> Result<Option<TaskStep>, SkipReason> {
        let record = self.record.ok_or(SkipReason::UnparsableText)?;
        let Some(counts) = Counts::of(&record)? else { return Ok(None) };
        let ts = self.ts.ok_or(SkipReason::BadTime)?;
        let tokens = math.tokens(counts, &record, ts);
        let mut environment = record.request.flatten().unwrap_or(self.turns);
        Ok(Some(TaskStep {
            ts,
            position: self.position,
            tokens,
            cost_usd: tokens::cost(record.cost.flatten()),
            cancel_reason: record.cancel_reason.flatten(),
            mode: environment.mode.take(),
            model: record.model_id.flatten().or(environment.into_model()),
            provider: record.api_provider.flatten(),
            after_compaction: self.after_compaction,
            recorded: counts,
            host: record.inference_provider.flatten(),
            model_info: self.model_info,
        }))
    }
}
