//! The client: one method for each operation.

use std::fmt;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use stepfeed_contract::{
    BreaksReply, BreaksRequest, Method, Notice, ReadReply, ReadRequest, Refusal, Request,
    SessionsReply, SessionsRequest, StepsReply, StepsRequest, SubscribeRequest, Success,
};
use ureq::http::Uri;
use ureq::{Agent, Body};

use crate::error::{ClientError, Result};
use crate::notices::Notices;

/// A quiet stream carries a comment every 15 seconds, so this much silence is a lost connection.
const READ_TIMEOUT: Duration = Duration::from_secs(60);
/// Far above the largest page of rows.
const MAX_REPLY_BYTES: u64 = 64 << 20;

/// Calls a server. Its methods block, and threads can share it.
#[derive(Clone)]
pub struct Client {
    agent: Agent,
    endpoint: String,
    authorization: String,
}

impl Client {
    /// Takes the URL that `stepfeed serve` prints. It does not connect yet.
    ///
    /// ```
    /// use stepfeed_client::Client;
    ///
    /// assert!(Client::new("http://127.0.0.1:7837/?token=5ec2e7").is_ok());
    /// assert!(Client::new("http://127.0.0.1:7837/").is_err());
    /// ```
    ///
    /// # Errors
    /// `InvalidUrl`.
    pub fn new(url: &str) -> Result<Self> {
        let parts = url.trim().parse::<Uri>().ok().and_then(|url| {
            let token = url.query()?.split('&').find_map(|pair| pair.strip_prefix("token="))?;
            let authority = url.authority().filter(|_| url.scheme_str() == Some("http"))?;
            Some((format!("http://{authority}/rpc"), format!("Bearer {token}")))
        });
        let (endpoint, authorization) = parts.ok_or(ClientError::InvalidUrl)?;
        let config = Agent::config_builder()
            // The token must go to the server, whatever the environment says.
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            // The server closes a connection that has been idle for ten seconds.
            .max_idle_age(Duration::from_secs(5))
            .timeout_connect(Some(READ_TIMEOUT))
            .timeout_per_read(Some(READ_TIMEOUT));
        Ok(Self { agent: config.build().new_agent(), endpoint, authorization })
    }

    /// `usage.steps.read`.
    ///
    /// # Errors
    /// The operation's refusals, or a failed connection.
    pub fn read(&self, request: &ReadRequest) -> Result<ReadReply> {
        self.call(Method::Read, request)
    }

    /// `usage.steps.subscribe`. To follow the feed, use [`Client::follow`] instead.
    ///
    /// # Errors
    /// The operation's refusals, or a failed connection.
    pub fn subscribe(&self, request: &SubscribeRequest) -> Result<Notices> {
        Ok(Notices::new(self.send(Method::Subscribe, request)?))
    }

    /// `usage.steps.announce`, with a [`StepEvent`](crate::runner_ids::StepEvent), an
    /// [`Announcement`](crate::runner_ids::Announcement) that adds labels to one, or a batch in an
    /// [`AnnounceRequest`](crate::runner_ids::AnnounceRequest).
    ///
    /// # Errors
    /// The operation's refusals, or a failed connection. Announcing the same again is safe.
    pub fn announce(&self, steps: &impl Serialize) -> Result<Notice> {
        self.call(Method::Announce, steps)
    }

    /// `usage.cache.sessions`.
    ///
    /// # Errors
    /// The operation's refusals, or a failed connection.
    pub fn sessions(&self, request: &SessionsRequest) -> Result<SessionsReply> {
        self.call(Method::Sessions, request)
    }

    /// `usage.cache.steps`.
    ///
    /// # Errors
    /// The operation's refusals, or a failed connection.
    pub fn steps(&self, request: &StepsRequest) -> Result<StepsReply> {
        self.call(Method::Steps, request)
    }

    /// `usage.cache.breaks`: why the cache broke and what that cost, the costliest first.
    ///
    /// ```no_run
    /// use stepfeed_client::Client;
    /// use stepfeed_client::contract::{BreaksReply, BreaksRequest};
    ///
    /// let client = Client::new("http://127.0.0.1:7837/?token=5ec2e7")?;
    /// let today: BreaksReply = client.breaks(&BreaksRequest::default())?;
    /// for found in today.breaks {
    ///     println!("{}: ${}", found["cause"], found["wasted_usd"]);
    /// }
    /// # Ok::<(), stepfeed_client::ClientError>(())
    /// ```
    ///
    /// # Errors
    /// The operation's refusals, or a failed connection.
    pub fn breaks<Break: DeserializeOwned>(
        &self,
        request: &BreaksRequest,
    ) -> Result<BreaksReply<Break>> {
        self.call(Method::Breaks, request)
    }

    fn call<R: DeserializeOwned>(&self, method: Method, params: &impl Serialize) -> Result<R> {
        Ok(decode::<Success<R>>(self.send(method, params)?)?.result)
    }

    fn send(&self, method: Method, params: &impl Serialize) -> Result<Body> {
        let request = self.agent.post(&self.endpoint).content_type("application/json");
        let response = request
            .header("authorization", &self.authorization)
            .send(Request::encode(method, params)?)
            .map_err(ureq::Error::into_io)?;
        match response.status().is_success() {
            true => Ok(response.into_body()),
            false => Err(decode::<Refusal>(response.into_body())?.into()),
        }
    }
}

fn decode<T: DeserializeOwned>(body: Body) -> Result<T> {
    let bytes = body.into_with_config().limit(MAX_REPLY_BYTES).read_to_vec();
    Ok(serde_json::from_slice(&bytes.map_err(ureq::Error::into_io)?)?)
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Client").field("endpoint", &self.endpoint).finish_non_exhaustive()
    }
}
