//! The envelopes around every operation's parameters and reply.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::object::ObjectOnly;
use crate::{Refusal, RefusalCode};

open_set! {
    /// An operation's name. A provider refuses `Other` with `unknown_method`.
    pub enum Method {
        /// Takes a [`ReadRequest`](crate::ReadRequest).
        Read = "usage.steps.read",
        /// Takes a [`SubscribeRequest`](crate::SubscribeRequest).
        Subscribe = "usage.steps.subscribe",
        /// Takes a runner's `step.finished.v1` events. This one is stepfeed's addition.
        Announce = "usage.steps.announce",
        /// Takes a [`SessionsRequest`](crate::SessionsRequest).
        Sessions = "usage.cache.sessions",
        /// Takes a [`StepsRequest`](crate::StepsRequest).
        Steps = "usage.cache.steps",
        /// Takes a [`BreaksRequest`](crate::BreaksRequest). This one is stepfeed's addition.
        Breaks = "usage.cache.breaks",
    }
}

/// A request as a provider receives it: a method, and parameters that are not yet decoded.
///
/// ```
/// use stepfeed_contract::{Method, ReadRequest, RefusalCode, Request};
///
/// let request = Request::decode(br#"{"method":"usage.steps.read","params":{"limit":5000}}"#)?;
/// assert_eq!(request.method, Method::Read);
/// let read: ReadRequest = request.params()?;
/// assert_eq!(read.validate().unwrap_err().code, RefusalCode::RangeTooLarge);
/// # Ok::<(), stepfeed_contract::Refusal>(())
/// ```
#[derive(Clone, Debug)]
pub struct Request<'a> {
    /// The operation asked for.
    pub method: Method,
    params: &'a str,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a JSON object")]
struct Envelope<P> {
    method: Method,
    params: Option<P>,
}

impl<'a> Request<'a> {
    /// Decodes a request body. Absent `params` stand for `{}`.
    ///
    /// # Errors
    /// `malformed`, unless the body is one object of `method` and `params`.
    pub fn decode(body: &'a [u8]) -> Result<Self, Refusal> {
        let mut json = serde_json::Deserializer::from_slice(body);
        let object = ObjectOnly { inner: &mut json, names_members: true };
        let Envelope::<&RawValue> { method, params } =
            Envelope::deserialize(object).map_err(malformed)?;
        json.end().map_err(malformed)?;
        Ok(Self { method, params: params.map_or("{}", RawValue::get) })
    }

    /// Encodes a request body.
    ///
    /// # Errors
    /// If `params` cannot be written as JSON, which never happens with this crate's types.
    pub fn encode(method: Method, params: &impl Serialize) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(&Envelope { method, params: Some(params) })
    }

    /// Decodes the parameters as the type that the method takes.
    ///
    /// # Errors
    /// `malformed`, if they do not decode.
    pub fn params<P: DeserializeOwned>(&self) -> Result<P, Refusal> {
        serde_json::from_str(self.params).map_err(malformed)
    }
}

fn malformed(error: serde_json::Error) -> Refusal {
    Refusal::new(RefusalCode::Malformed, error.to_string())
}

/// The body of a successful answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Success<R> {
    /// The operation's reply.
    pub result: R,
}

impl<'de, R: Deserialize<'de>> Deserialize<'de> for Success<R> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(expecting = "a JSON object")]
        struct Members<R> {
            result: R,
        }

        let object = ObjectOnly { inner: deserializer, names_members: false };
        Members::deserialize(object).map(|Members { result }| Self { result })
    }
}

/// The page size that a request asks for.
pub(crate) fn page_size(limit: Option<u32>, default: u32, most: u32) -> Result<usize, Refusal> {
    match limit.unwrap_or(default) {
        0 => Err(Refusal::new(RefusalCode::InvalidRequest, "limit cannot be 0")),
        limit if limit > most => {
            Err(Refusal::new(RefusalCode::RangeTooLarge, format!("limit can be {most} at most")))
        }
        limit => Ok(limit as usize),
    }
}
