//! The records in which new versions describe each request: its start, its settings, and hashes of
//! its tools, system prompt and messages.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::changes::is_mcp;
use crate::json::{Flag, Number, Object, Text, Time, parse_as_is};
use crate::{Event, Events};

/// A session returns to an earlier shape without writing it again.
const SHAPES_KEPT: usize = 8;
/// Retries and side requests can come between a request and its response.
const REQUESTS_KEPT: usize = 4;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    timestamp: Time<'a>,
    shape_hash: Text<'a>,
    shape: Object<ShapeRecord<'a>>,
    params: Object<Params<'a>>,
    /// How many messages of the request before are sent again, ahead of those in `tail`.
    keep: Number,
    tail: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ShapeRecord<'a> {
    #[serde(borrow)]
    system: Option<&'a RawValue>,
    tools: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tool<'a> {
    #[serde(borrow)]
    name: Text<'a>,
    defer_loading: Flag,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Params<'a> {
    #[serde(borrow)]
    betas: Option<&'a RawValue>,
    thinking: Object<Thinking<'a>>,
    context_management: Option<&'a RawValue>,
    output_config: Option<&'a RawValue>,
    tool_choice: Option<&'a RawValue>,
}

/// Its `display` does not bear on the cache.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Thinking<'a> {
    #[serde(borrow)]
    r#type: Option<&'a RawValue>,
    budget_tokens: Option<&'a RawValue>,
}

fn digest<'a>(values: impl IntoIterator<Item = Option<&'a RawValue>>) -> u64 {
    let text = |value: Option<&'a RawValue>| value.map_or("", RawValue::get).as_bytes();
    values.into_iter().fold(0, |seed, value| xxh3_64_with_seed(text(value), seed))
}

/// Digests of the tools and the system prompt.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Shape {
    hash: u64,
    pub tools: Option<String>,
    pub system: Option<String>,
    /// The tools that are not deferred.
    prefix_tools: u64,
    prefix_mcp_tools: u64,
}

/// A list of messages, as its length and a sum that can be added to.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Messages {
    count: u64,
    sum: u64,
}

impl Messages {
    fn and(self, more: &[&RawValue]) -> Self {
        more.iter().fold(self, |Self { count, sum }, hash| Self {
            count: count.wrapping_add(1),
            sum: sum.wrapping_add(xxh3_64_with_seed(hash.get().as_bytes(), count)),
        })
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Request {
    id: u64,
    started_ms: Option<u64>,
    shape: Option<u64>,
    settings: Option<u64>,
    betas: u64,
    messages: Option<Messages>,
    /// Whether it holds all the messages of the last call, where that can be told.
    extends_last_call: Option<bool>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Requests {
    shapes: VecDeque<Shape>,
    recent: VecDeque<Request>,
    last_call: Option<Request>,
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, most: usize) {
    queue.drain(..(queue.len() + 1).saturating_sub(most));
    queue.push_back(item);
}

impl Requests {
    pub(super) fn has_shapes(&self) -> bool {
        !self.shapes.is_empty()
    }

    /// Takes an `api-request-shape`. The digests need its text whole, so it is not slimmed.
    pub(super) fn shape(&mut self, line: &[u8]) -> Option<()> {
        let record = parse_as_is::<Record<'_>>(line).ok()?;
        let hex = |digest: u64| format!("{digest:016x}");
        let tools = record.shape.tools.as_deref();
        let (mut prefix_tools, mut prefix_mcp_tools) = (0, 0);
        for json in tools.unwrap_or_default().iter().map(|tool| tool.get().as_bytes()) {
            let tool = parse_as_is::<Tool<'_>>(json).ok()?;
            if !tool.defer_loading.0 {
                prefix_tools = xxh3_64_with_seed(json, prefix_tools);
                if tool.name.get().is_some_and(is_mcp) {
                    prefix_mcp_tools = xxh3_64_with_seed(json, prefix_mcp_tools);
                }
            }
        }
        let shape = Shape {
            hash: xxh3_64(record.shape_hash.get()?.as_bytes()),
            tools: tools.map(|tools| hex(digest(tools.iter().copied().map(Some)))),
            system: record.shape.system.map(|system| hex(digest([Some(system)]))),
            prefix_tools,
            prefix_mcp_tools,
        };
        self.shapes.retain(|known| known.hash != shape.hash);
        push_bounded(&mut self.shapes, shape, SHAPES_KEPT);
        Some(())
    }

    /// Takes an `api-request`.
    pub(super) fn request(&mut self, line: &[u8]) -> Option<()> {
        let record = parse_as_is::<Record<'_>>(line).ok()?;
        let settings = record.params.get().map(|params| {
            let Thinking { r#type, budget_tokens } = *params.thinking;
            let Params { context_management, output_config, tool_choice, .. } = *params;
            digest([r#type, budget_tokens, context_management, output_config, tool_choice])
        });
        let (messages, extends_last_call) = match (record.keep.0, &record.tail) {
            (Some(keep), Some(tail)) => self.messages(keep as u64, tail),
            _ => (None, None),
        };
        let request = Request {
            id: xxh3_64(record.id.get()?.as_bytes()),
            started_ms: record.timestamp.ms(),
            shape: record.shape_hash.get().map(|hash| xxh3_64(hash.as_bytes())),
            settings,
            betas: digest([record.params.betas]),
            messages,
            extends_last_call,
        };
        push_bounded(&mut self.recent, request, REQUESTS_KEPT);
        Some(())
    }

    /// A request's messages, and whether those of the last call are the start of them.
    fn messages(&self, keep: u64, tail: &[&RawValue]) -> (Option<Messages>, Option<bool>) {
        let last = self.last_call.and_then(|call| call.messages);
        let earlier = self.recent.iter().rev().filter_map(|request| request.messages).chain(last);
        let kept = [Messages::default()].into_iter().chain(earlier).find(|it| it.count == keep);
        // After a cut the sum is lost, but one that starts afresh still serves the requests to come.
        let start = kept.unwrap_or(Messages { count: keep, sum: 0 });
        let extends = last.and_then(|last| match last.count.checked_sub(keep) {
            None => self.recent.back()?.extends_last_call,
            Some(0) => Some(true),
            Some(missing) => {
                let again = tail.get(..missing as usize);
                Some(kept.is_some() && again.is_some_and(|again| start.and(again) == last))
            }
        });
        (Some(start.and(tail)), extends)
    }

    fn shape_of(&self, request: &Request) -> Option<&Shape> {
        self.shapes.iter().find(|shape| Some(shape.hash) == request.shape)
    }

    /// Takes the `requestRef` of a new call. Gives how its request differs from the last call's.
    pub(super) fn answer(&mut self, id: Option<&str>) -> Events {
        let id = id.map(|id| xxh3_64(id.as_bytes()));
        let now = self.recent.iter().rfind(|request| Some(request.id) == id).copied();
        let before = std::mem::replace(&mut self.last_call, now);
        let mut events = Events::NONE;
        let Some((before, now)) = before.zip(now) else { return events };

        let mut is_same_shape = before.shape.is_some() && before.shape == now.shape;
        match self.shape_of(&before).zip(self.shape_of(&now)) {
            Some((before, now)) => {
                let has_same_tools = before.prefix_tools == now.prefix_tools;
                let are_deferred = has_same_tools && before.tools != now.tools;
                events.insert_if(Event::OnlyDeferredToolsChanged, are_deferred);
                events
                    .insert_if(Event::McpChanged, before.prefix_mcp_tools != now.prefix_mcp_tools);
                is_same_shape = has_same_tools && before.system == now.system;
            }
            None => events.insert_if(Event::RequestChanged, before.shape != now.shape),
        }
        let has_same_settings = before.settings.zip(now.settings).map(|(from, to)| from == to);
        events.insert_if(Event::SettingsChanged, has_same_settings == Some(false));
        events.insert_if(Event::RequestChanged, before.betas != now.betas);
        events.insert_if(Event::MessagesChanged, now.extends_last_call == Some(false));
        let is_all_same = [Some(is_same_shape), has_same_settings, now.extends_last_call]
            == [Some(true); 3]
            && before.betas == now.betas;
        events.insert_if(Event::OnlyAppended, is_all_same);
        events
    }

    /// The start and the shape of the last call's request.
    pub(super) fn last_call(&self) -> Option<(Option<u64>, Option<&Shape>)> {
        self.last_call.as_ref().map(|call| (call.started_ms, self.shape_of(call)))
    }
}
