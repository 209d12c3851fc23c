//! Plays a script's actions on a provider, and reports what came of them.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use stepfeed_contract::{Cursor, Method, Notice, Request};
use stepfeed_feed::{Call, Drain, Feed, Next};
use tempfile::TempDir;

use super::action::{Action, NamedAction, Script};
use super::answer::ANSWER_TIMEOUT;
use super::provider::{Provider, Stream, Transport};
use crate::stepfeed::members::{column, step_of};
use crate::{Breakdown, Observed};

const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub(super) struct Player {
    subscribers: HashMap<String, Subscriber>,
    drain: Option<Drain>,
    provider: Provider,
    setup: Setup,
    /// The cursors in the result of each named action. They are opaque, and so never reported.
    cursors: HashMap<String, Value>,
}

/// What outlives a restart.
struct Setup {
    transport: Transport,
    clock: Arc<AtomicU64>,
    /// At four notices a second, it would take minutes to fill a socket.
    notifies_at_once: bool,
    stores: u32,
    folder: TempDir,
}

struct Subscriber {
    /// A subscription that is opened several times is listened to once.
    streams: Vec<Stream>,
    notified: Option<Cursor>,
}

/// What an action reports, and the cursors that later ones can refer to.
#[derive(Default)]
struct Played {
    report: Value,
    cursors: Value,
}

impl Setup {
    fn start(&self) -> Result<Provider, Breakdown> {
        let clock = self.clock.clone();
        let mut feed = Feed::open(self.folder.path().join(format!("{}.db", self.stores)))?
            .with_clock(move || clock.load(Ordering::SeqCst));
        if self.notifies_at_once {
            feed = feed.with_notice_interval(Duration::ZERO);
        }
        Provider::start(feed, self.transport)
    }
}

impl Player {
    pub(super) fn play(script: &Script, transport: Transport) -> Result<Observed, Breakdown> {
        let setup = Setup {
            transport,
            clock: Arc::new(script.now_ms.into()),
            notifies_at_once: script
                .actions
                .iter()
                .any(|it| matches!(it.action, Action::Stall { .. })),
            stores: 0,
            folder: tempfile::tempdir()?,
        };
        let (subscribers, cursors) = Default::default();
        let mut player =
            Self { subscribers, drain: None, provider: setup.start()?, setup, cursors };

        let mut observed = Observed::new();
        for NamedAction { name, action } in &script.actions {
            let played = player.act(name.as_deref().unwrap_or_default(), action)?;
            if let Some(name) = name {
                observed.insert(name.clone(), played.report);
                player.cursors.insert(name.clone(), played.cursors);
            }
        }
        Ok(observed)
    }

    fn act(&mut self, name: &str, action: &Action) -> Result<Played, Breakdown> {
        match action {
            Action::Request { method, params, show } => {
                return self.request(method, params, show.as_deref());
            }
            Action::Compare { cursors: [left, right] } => {
                let same = self.resolve(left)? == self.resolve(right)?;
                return Ok(json!({"same": same}).into());
            }
            Action::Subscribe { params, times, retry } => {
                return self.subscribe(name, params, times.unwrap_or(1), *retry == Some(true));
            }
            Action::Listen { to, for_ms } => {
                return self.listen(to, for_ms.map_or(ANSWER_TIMEOUT, Duration::from_millis));
            }
            Action::Stall { to } => return self.stall(to),
            Action::Record { step, times: None } => {
                self.provider.feed.insert([call(step, None)?])?
            }
            Action::Record { step, times: Some(times) } => {
                let calls = (0..*times).map(|number| call(step, Some(number)));
                self.provider.feed.insert(calls.collect::<Result<Vec<_>, _>>()?)?;
            }
            Action::Advance { ms } => _ = self.setup.clock.fetch_add(*ms, Ordering::SeqCst),
            Action::Restart | Action::ReplaceStore => {
                self.provider.stop();
                self.setup.stores += u32::from(matches!(action, Action::ReplaceStore));
                (self.drain, self.provider) = (None, self.setup.start()?);
            }
            Action::Drain => self.drain = Some(self.provider.feed.drain()),
            Action::Cancel { to } => _ = self.subscribers.remove(to),
        }
        Ok(Played::default())
    }

    /// The cursor that `$name.member` stands for. Any other value stands for itself.
    fn resolve(&self, value: &Value) -> Result<Value, Breakdown> {
        let reference = value.as_str().and_then(|text| text.strip_prefix('$')?.split_once('.'));
        let Some((name, member)) = reference else { return Ok(value.clone()) };
        let cursor = self.cursors.get(name).map(|cursors| &cursors[member]);
        Ok(cursor.filter(|it| !it.is_null()).ok_or(format!("{value} is no cursor"))?.clone())
    }

    fn request(
        &self,
        method: &str,
        params: &Value,
        show: Option<&[String]>,
    ) -> Result<Played, Breakdown> {
        let mut params = params.clone();
        for name in ["after", "after_cursor", "before"] {
            if let Some(position) = params.get_mut(name) {
                *position = self.resolve(position)?;
            }
        }
        let method = Method::from(method);
        let mut reply = match self.provider.request(&Request::encode(method.clone(), &params)?)? {
            Ok(reply) => reply,
            Err(refusal) => {
                let cursors = json!({"through": refusal.through()});
                return Ok(Played { report: json!({"refused": refusal.code}), cursors });
            }
        };
        let report = match method {
            Method::Read => {
                json!({"rows": rows(&reply["rows"], show)?, "more": !reply["next"].is_null()})
            }
            Method::Steps => {
                let steps = reply["steps"].as_array().into_iter().flatten();
                reply["newest"] = steps.filter_map(|step| step["cursor"].as_u64()).max().into();
                json!({"rows": rows(&reply["steps"], show)?, "earlier_steps": reply["earlier_steps"]})
            }
            Method::Announce => json!({}),
            _ => reply.clone(),
        };
        Ok(Played { report, cursors: reply })
    }

    fn subscribe(
        &mut self,
        name: &str,
        params: &Value,
        times: u64,
        retry: bool,
    ) -> Result<Played, Breakdown> {
        let body = Request::encode(Method::Subscribe, params)?;
        let started = Instant::now();
        let mut streams = Vec::new();
        while (streams.len() as u64) < times {
            match self.provider.subscribe(&body)? {
                Ok(stream) => streams.push(stream),
                Err(_) if retry && started.elapsed() < ANSWER_TIMEOUT => {
                    std::thread::sleep(POLL_INTERVAL)
                }
                Err(refusal) => return Ok(json!({"refused": refusal.code}).into()),
            }
        }
        self.subscribers.insert(name.to_owned(), Subscriber { streams, notified: None });
        Ok(json!({"open": true}).into())
    }

    fn listen(&mut self, name: &str, timeout: Duration) -> Result<Played, Breakdown> {
        let subscriber = self.subscribers.get_mut(name).ok_or("no such subscription")?;
        let next = subscriber.streams.first_mut().ok_or("no stream")?.wait(timeout)?;
        let (heard, through) = match &next {
            Next::Notice(Notice { through }) => {
                subscriber.notified = Some(through.clone());
                ("notice", Some(through))
            }
            Next::Pending(_) => ("nothing", None),
            Next::Ended(None) => ("end", None),
            Next::Ended(Some(ending)) => (ending.code.as_str(), ending.through()),
        };
        let cursors = json!({"through": through, "notified": subscriber.notified});
        Ok(Played { report: json!({"heard": heard}), cursors })
    }

    /// Commits ever longer bursts while the subscriber reads nothing, until it finds an ending.
    fn stall(&mut self, name: &str) -> Result<Played, Breakdown> {
        let now_ms = self.provider.feed.now_ms();
        let step =
            json!({"harness": "pi", "session": "flood", "step_ref": "f", "occurred_at_ms": now_ms});
        for burst in (8..16).map(|power| 1 << power) {
            for number in burst..2 * burst {
                self.provider.feed.insert([call(&step, Some(number))?])?;
            }
            loop {
                let played = self.listen(name, POLL_INTERVAL)?;
                match played.report["heard"].as_str() {
                    Some("notice") => {}
                    Some("nothing") => break,
                    _ => return Ok(played),
                }
            }
        }
        Ok(json!({"heard": "nothing"}).into())
    }
}

impl From<Value> for Played {
    fn from(report: Value) -> Self {
        Self { report, cursors: Value::Null }
    }
}

/// The call that an agent's reader would yield for a step, or for a numbered copy of it.
fn call(members: &Value, copy: Option<u64>) -> Result<Call, Breakdown> {
    let mut call = Call::from(step_of(members)?);
    if let Some(number) = copy {
        call.step_ref += &number.to_string();
        call.occurred_at_ms = call.occurred_at_ms.saturating_add(number);
    }
    Ok(call)
}

/// The `step_ref` of each row in order; or their number; or some members of the last row of each.
fn rows(rows: &Value, show: Option<&[String]>) -> Result<Value, Breakdown> {
    let rows = rows.as_array().ok_or("the reply has no rows")?;
    Ok(match show {
        None => column(rows, |row| row["step_ref"].clone()),
        Some([]) => rows.len().into(),
        Some(members) => {
            let shown = |row: &Value| -> Value {
                members.iter().map(|name| (name, row[name].clone())).collect()
            };
            rows.iter()
                .map(|row| (row["step_ref"].as_str().unwrap_or_default(), shown(row)))
                .collect()
        }
    })
}
