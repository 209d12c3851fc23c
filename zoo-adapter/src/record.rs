//! The usage record: the JSON object in the `text` of an `api_req_started` or `api_req_finished`.

use crate::environment::Environment;
use crate::scanner::{Fault, Raw, Scanner};
use crate::text::{Text, decode};

/// How Roo begins a record that holds the user's turn, as it stands in the file.
const REQUEST_FIRST: &[u8] = br#""{\"request\":\""#;

/// `None` if the member is absent, and `Some(None)` if it is null or of the wrong type. The
/// difference matters only to a merge.
type Member<T> = Option<Option<T>>;

#[derive(Debug, Default)]
pub(crate) struct Record {
    pub(crate) tokens_in: Member<f64>,
    pub(crate) tokens_out: Member<f64>,
    pub(crate) cache_writes: Member<f64>,
    pub(crate) cache_reads: Member<f64>,
    pub(crate) cost: Member<f64>,
    pub(crate) api_protocol: Member<String>,
    pub(crate) cancel_reason: Member<String>,
    pub(crate) model_id: Member<String>,
    pub(crate) api_provider: Member<String>,
    pub(crate) inference_provider: Member<String>,
    pub(crate) request: Member<Environment>,
}

impl Record {
    /// Reads a message's `text`. Returns `None` if it is not JSON.
    pub(crate) fn parse(text: Raw<'_>) -> Option<Box<Self>> {
        if text == Raw::NULL {
            return Some(Box::default());
        }
        if !text.0.starts_with(b"\"") {
            return None;
        }
        let Some((request, rest)) = text.0.strip_prefix(REQUEST_FIRST).and_then(Text::split_nested)
        else {
            return Self::from_json(&decode(text.0)?);
        };
        // The request is often most of the file, so it is cut out before the rest is decoded.
        let mut record = Self::from_json(&decode(&[REQUEST_FIRST, rest].concat())?)?;
        record.request = Some(Some(Environment::of_last_block(request)));
        Some(record)
    }

    fn from_json(json: &[u8]) -> Option<Box<Self>> {
        let mut record = Box::<Self>::default();
        let mut scanner = Scanner::new(json);
        match scanner.peek() {
            Err(_) => return Some(record),
            Ok(b'{') => {
                scanner.object(|name, scanner| scanner.value().map(|value| record.set(name, value)))
            }
            Ok(_) => scanner.value().map(drop),
        }
        .ok()?;
        (scanner.peek() == Err(Fault::Incomplete)).then_some(record)
    }

    fn set(&mut self, name: &[u8], value: Raw<'_>) {
        match name {
            b"tokensIn" => self.tokens_in = Some(value.number()),
            b"tokensOut" => self.tokens_out = Some(value.number()),
            b"cacheWrites" => self.cache_writes = Some(value.number()),
            b"cacheReads" => self.cache_reads = Some(value.number()),
            b"cost" => self.cost = Some(value.number()),
            b"apiProtocol" => self.api_protocol = Some(value.name()),
            b"cancelReason" => self.cancel_reason = Some(value.name()),
            b"modelId" => self.model_id = Some(value.name()),
            b"apiProvider" => self.api_provider = Some(value.name()),
            b"inferenceProvider" => self.inference_provider = Some(value.name()),
            b"request" => self.request = Some(value.text().map(Environment::of_last_block)),
            _ => {}
        }
    }

    /// This record, with every member that `finished` has taken from there.
    pub(crate) fn overwritten_by(self, finished: Self) -> Self {
        Self {
            tokens_in: finished.tokens_in.or(self.tokens_in),
            tokens_out: finished.tokens_out.or(self.tokens_out),
            cache_writes: finished.cache_writes.or(self.cache_writes),
            cache_reads: finished.cache_reads.or(self.cache_reads),
            cost: finished.cost.or(self.cost),
            api_protocol: finished.api_protocol.or(self.api_protocol),
            cancel_reason: finished.cancel_reason.or(self.cancel_reason),
            model_id: finished.model_id.or(self.model_id),
            api_provider: finished.api_provider.or(self.api_provider),
            inference_provider: finished.inference_provider.or(self.inference_provider),
            request: finished.request.or(self.request),
        }
    }

    pub(crate) fn request(&self) -> Option<&Environment> {
        self.request.as_ref()?.as_ref()
    }
}
