//! A running feed, reached by calls or over a socket.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use stepfeed_contract::Request;
use stepfeed_feed::{Feed, Next, Subscription};
use stepfeed_server::{Config, Server};

use super::answer::Answer;
use super::http::Response;
use crate::Breakdown;

#[derive(Clone, Copy, Debug)]
pub(super) enum Transport {
    Library,
    Server,
}

pub(super) struct Provider {
    server: Option<Server>,
    pub(super) feed: Arc<Feed>,
}

pub(super) enum Stream {
    Library(Subscription),
    Server(Response),
}

impl Provider {
    pub(super) fn start(feed: Feed, transport: Transport) -> Result<Self, Breakdown> {
        let feed = Arc::new(feed);
        let server = match transport {
            Transport::Library => None,
            Transport::Server => Some(Server::start(feed.clone(), Config::default())?),
        };
        Ok(Self { server, feed })
    }

    pub(super) fn stop(&mut self) {
        // A server must end its subscriptions itself.
        if self.server.take().is_none() {
            drop(self.feed.drain());
        }
    }

    pub(super) fn request(&self, body: &[u8]) -> Answer<Value> {
        match &self.server {
            Some(server) => Response::to(server, body)?.result(),
            None => match Request::decode(body).and_then(|it| Ok(self.feed.answer(&it)?)) {
                Ok(reply) => Ok(Ok(serde_json::to_value(reply)?)),
                Err(refusal) => Ok(Err(refusal)),
            },
        }
    }

    pub(super) fn subscribe(&self, body: &[u8]) -> Answer<Stream> {
        Ok(match &self.server {
            Some(server) => Response::to(server, body)?.accepted()?.map(Stream::Server),
            None => Request::decode(body)
                .and_then(|request| Ok(self.feed.subscribe(&request.params()?)?))
                .map(Stream::Library),
        })
    }
}

impl Stream {
    pub(super) fn wait(&mut self, timeout: Duration) -> Result<Next, Breakdown> {
        match self {
            Self::Library(subscription) => Ok(subscription.wait(timeout)),
            Self::Server(response) => response.next_event(timeout),
        }
    }
}
