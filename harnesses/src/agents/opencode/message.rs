//! What an opencode message means, in every layout and version.

use std::borrow::Borrow;

use stepfeed_contract::Tokens;

use super::events::{BeforeCall, LastCall, Parts, Reply};
use super::record::{Message, Part, Product, Session, Usage};
use crate::agents::{ABANDONED_AFTER_MS, release};
use crate::json::{Count, Number};
use crate::output::{Draft, Output, Skip, is_used};
use crate::sighting::key;
use crate::unknown_usage::NO_RULE;
use crate::{CallKind, Labels, Likeness, Rank, file};

const FIRST_WITH_NET_INPUT: [u32; 3] = [1, 0, 62];
const FIRST_WITH_NET_OUTPUT: [u32; 3] = [1, 3, 16];
/// These left Anthropic's cached tokens inside `input`.
const WITH_GROSS_ANTHROPIC_INPUT: [[u32; 3]; 2] = [[1, 3, 4], [1, 3, 5]];

/// Each upgrade copies the layout before it. They are listed from the most faithful.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    FirstTables,
    Files,
    ProjectFiles,
    SecondTables,
    Export,
}

/// A message, and what its layout knows about it.
pub(super) struct Stored<'a> {
    pub message: &'a Message<'a>,
    pub id: &'a str,
    pub session: &'a Session,
    pub layout: Layout,
    /// The row's `type`, in the second tables.
    pub kind: Option<&'a str>,
    pub updated_ms: u64,
}

impl Stored<'_> {
    /// Whether the message is a call that has not ended, and so has to be looked at again.
    pub(super) fn is_open(&self) -> bool {
        let message = self.message;
        let has_completed = message.time.completed.ms().is_some();
        match self.kind.or(message.role.get()) {
            Some("compaction") => message.status.is("running"),
            Some("assistant") if self.layout == Layout::SecondTables => !has_completed,
            Some("assistant") => !has_completed && message.finish.get().is_none(),
            _ => false,
        }
    }

    /// Moves a session on past this message, and gives what led up to it if it is a call.
    pub(super) fn follow(&self, last: &mut LastCall, parts: Option<&dyn Parts>) -> BeforeCall {
        let message = self.message;
        if self.kind.or(message.role.get()) == Some("user") {
            last.prompt(self.id);
        }
        let Some(tokens) = message.tokens.get().map(|it| self.tokens(it)).filter(is_used) else {
            return BeforeCall::default();
        };
        let reply = Reply {
            session: &self.session.id,
            id: self.id,
            turn: message.parent_id.get(),
            agent: message.agent.get().or(message.mode.get()),
            folder: message.path.cwd.get(),
            created_ms: message.time.created.ms().unwrap_or(0),
            tokens,
            is_summary: self.is_summary(),
        };
        last.advance(&reply, parts)
    }

    fn is_summary(&self) -> bool {
        self.message.summary.0 || self.kind == Some("compaction")
    }

    /// Puts out the message's calls. `parts` gives its `step-finish` parts, in the order of their ids.
    pub(super) fn calls<Counts: Borrow<Usage>>(
        &self,
        mut before_call: BeforeCall,
        parts: impl FnOnce() -> Vec<Part<Counts>>,
        out: &mut Output,
    ) -> Result<(), Skip> {
        let message = self.message;
        let is_call = matches!(self.kind.or(message.role.get()), Some("assistant" | "compaction"));
        let Some(usage) = message.tokens.get() else { return Ok(()) };
        if !is_call {
            return if is_used(&self.tokens(usage)) { Err(NO_RULE) } else { Ok(()) };
        }
        let abandoned_at_ms = self.updated_ms.saturating_add(ABANDONED_AFTER_MS);
        if self.is_open() && file::now_ms() < abandoned_at_ms {
            if is_used(&self.tokens(usage)) {
                out.revisit_at(abandoned_at_ms);
            }
            return Ok(());
        }

        let may_span_a_turn = message.finish.get().is_none() && self.layout != Layout::SecondTables;
        let parts = if may_span_a_turn { parts() } else { Vec::new() };
        if parts.len() < 2 {
            return out.call(Draft {
                started_at_ms: message.time.created.ms(),
                // `completed` waits for the call's tools.
                finished_at_ms: message.time.streamed.ms(),
                ..self.draft(self.id, 0, usage, message.cost, before_call)
            });
        }
        // Counted from the end, since a copy that lacks the parts shows the last call.
        parts.iter().zip((0..parts.len() as u64).rev()).try_for_each(|(part, from_end)| {
            let before_call = std::mem::take(&mut before_call);
            out.call(self.draft(&part.id, from_end, part.usage.borrow(), part.cost, before_call))
        })
    }

    fn provider(&self) -> Option<&str> {
        self.message.provider_id.get().or(self.message.model.provider_id.get())
    }

    fn draft(
        &self,
        step_ref: &str,
        from_end: u64,
        usage: &Usage,
        cost: Number,
        before_call: BeforeCall,
    ) -> Draft<'_> {
        let Self { message, session, .. } = *self;
        let (harness, at_ms) = (session.product.harness(), message.time.created.ms());
        let model = message.model_id.get().or(message.model.id.get());
        // A fork copies messages under new ids, into a session that is younger than they are.
        let forked_at_ms = session.created_ms.filter(|&created| at_ms < Some(created));
        // Outside a repository the root is `/`.
        let root = message.path.root.get().filter(|&root| root != "/");
        let variant = message.variant.get().or(message.model.variant.get());
        Draft {
            key: key(&[harness, model.unwrap_or_default()], &[at_ms.unwrap_or(0), from_end]),
            rank: Rank {
                session_started_ms: forked_at_ms.unwrap_or(0),
                missing_facts: session.created_ms.is_none().into(),
                // Within a layout, a message passes on what its last part says.
                hops: 2 * self.layout as u32 + u32::from(step_ref == self.id),
                ..Rank::default()
            },
            likeness: match forked_at_ms {
                None => Likeness::Original(key(&[self.id], &[])),
                Some(_) => Likeness::Exact,
            },
            step_ref: step_ref.to_owned(),
            at_ms,
            kind: if self.is_summary() { CallKind::Summary } else { CallKind::Turn },
            labels: Labels {
                harness,
                session: &session.id,
                parent_session: session.parent.as_deref(),
                project: root.or(message.path.cwd.get()).or(session.directory.as_deref()),
                provider: self.provider(),
                model,
                effort: variant.filter(|&variant| variant != "default"),
                agent_version: session.version.as_deref(),
                finish: message.finish.get(),
                ..Labels::default()
            },
            tokens: self.tokens(usage),
            cost_usd: cost.0,
            events: before_call.events,
            after_compaction: before_call.after_compaction,
            message_id: Some(self.id),
            ..Draft::default()
        }
    }

    /// Makes the counts disjoint, whichever meaning they had when they were written.
    fn tokens(&self, usage: &Usage) -> Tokens {
        let [input, output, reasoning, read, written] =
            [usage.input, usage.output, usage.reasoning, usage.cache.read, usage.cache.write]
                .map(Count::or_zero);
        let version = match self.session.version.as_deref().and_then(release) {
            // Its numbers are its own.
            _ if self.session.product == Product::Kilo => None,
            None if self.layout == Layout::ProjectFiles => Some([0, 5, 0]),
            version => version,
        };
        let is_before = |first| version.is_some_and(|version| version < first);

        let is_second_generation =
            self.message.time.streamed.ms().is_some() || self.kind == Some("compaction");
        let output_holds_reasoning = match usage.total.0 {
            Some(total) => total == (input + output + read + written) as f64,
            None => {
                let is_old = is_before(FIRST_WITH_NET_OUTPUT) || self.layout == Layout::Files;
                is_old && !is_second_generation && reasoning <= output
            }
        };

        let speaks_anthropic =
            self.provider().is_some_and(|it| it.contains("anthropic") || it.contains("bedrock"));
        let input_holds_cache = if speaks_anthropic {
            version.is_some_and(|version| WITH_GROSS_ANTHROPIC_INPUT.contains(&version))
        } else {
            is_before(FIRST_WITH_NET_INPUT) && self.message.finish.get().is_none() && written == 0
        };
        let net_input = input.checked_sub(read + written).filter(|_| input_holds_cache);

        Tokens {
            input: net_input.or(usage.input.0),
            cache_read: usage.cache.read.0,
            cache_write: usage.cache.write.0,
            output: usage
                .output
                .0
                .map(|_| output + if output_holds_reasoning { 0 } else { reasoning }),
            reasoning: usage.reasoning.0,
            ..Tokens::default()
        }
    }
}
