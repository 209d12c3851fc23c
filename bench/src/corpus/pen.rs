//! What writers make up beyond the session model: bodies, ids and the choice of records.

use std::cell::{Cell, RefCell};
use std::f64::consts::TAU;

use fastrand::Rng;
use jiff::Timestamp;

use super::json::{Escaped, Json, list, object};
use super::session::{Call, Session};
use super::text::{CODE, OPAQUE, PROSE, Pool};

/// The random source of one session's records.
///
/// To append, a writer goes through the whole session again, so that its running ids and totals
/// are right. The pen makes the same draws for calls that are on disk already, but no bodies.
pub(super) struct Pen<'a> {
    session: &'a Session,
    rng: RefCell<Rng>,
    is_writing: Cell<bool>,
}

impl<'a> Pen<'a> {
    /// A pen for the records that are not on disk yet.
    pub(super) fn new(session: &'a Session) -> Self {
        let rng = RefCell::new(Rng::with_seed(session.id as u64));
        Self { session, rng, is_writing: Cell::new(session.written == 0) }
    }

    /// A pen for an agent that writes its files anew on every change.
    pub(super) fn rewriting(session: &'a Session) -> Self {
        Self { is_writing: Cell::new(true), ..Self::new(session) }
    }

    /// The session's calls. The pen starts writing at the first new one.
    pub(super) fn calls(&self) -> impl Iterator<Item = &'a Call> {
        self.session.calls.iter().inspect(|call| {
            self.is_writing.update(|is_writing| is_writing || call.index >= self.session.written);
        })
    }

    pub(super) fn is_writing(&self) -> bool {
        self.is_writing.get()
    }

    pub(super) fn chance(&self, percent: u64) -> bool {
        self.below(100) < percent
    }

    pub(super) fn below(&self, limit: u64) -> u64 {
        self.rng.borrow_mut().u64(..limit)
    }

    /// A count of `mean` on average, for records that shrink with the bodies.
    pub(super) fn repeats(&self, mean: f64) -> u64 {
        (self.rng.borrow_mut().f64() * (2.0 * mean + 1.0) * self.session.body_scale.min(1.0)) as u64
    }

    pub(super) fn bits(&self) -> u128 {
        self.rng.borrow_mut().u128(..)
    }

    pub(super) fn uuid(&self) -> String {
        uuid(self.bits())
    }

    /// Tool output of `mean` bytes on average: mostly short, now and then huge.
    pub(super) fn code(&self, mean: u32) -> Escaped {
        self.body(&CODE, mean, 1.4)
    }

    pub(super) fn prose(&self, mean: u32) -> Escaped {
        self.body(&PROSE, mean, 0.9)
    }

    pub(super) fn opaque(&self, mean: u32) -> Escaped {
        self.body(&OPAQUE, mean, 0.7)
    }

    /// A system prompt, whose length hardly varies.
    pub(super) fn instructions(&self, length: u32) -> Escaped {
        self.body(&PROSE, length, 0.05)
    }

    pub(super) fn path(&self) -> String {
        format!("{}/src/module_{}.ts", self.session.cwd(), self.below(200))
    }

    /// Tool definitions of about 2 KB each: dense JSON with short strings.
    pub(super) fn tools(&self, count: u32) -> Json {
        let count = (f64::from(count) * self.session.body_scale.min(1.0)) as u32;
        let parameter = |kind: &str| object! { "type": kind, "description": self.prose(80) };
        let tool = |number| {
            let properties = object! {
                "path": parameter("string"), "pattern": parameter("string"),
                "limit": parameter("integer"), "recursive": parameter("boolean"),
            };
            object! {
                "name": format!("tool_{number}"), "description": self.prose(1200),
                "parameters": object! {
                    "type": "object", "properties": properties, "required": list!["path"],
                    "additionalProperties": false,
                },
            }
        };
        (0..count).map(tool).collect()
    }

    /// A slice of log-normal length.
    fn body(&self, pool: &'static Pool, mean: u32, spread: f64) -> Escaped {
        let mut rng = self.rng.borrow_mut();
        let normal = (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos();
        let scale = if self.is_writing() { self.session.body_scale } else { 0.0 };
        let length = f64::from(mean) * scale * (spread * normal - spread * spread / 2.0).exp();
        Escaped(pool.slice(rng.f64(), length as usize))
    }
}

/// A version 4 UUID.
pub(super) fn uuid(bits: u128) -> String {
    hyphenated(bits, 4)
}

/// A version 7 UUID, which begins with its time.
pub(super) fn uuid_at(ms: u64, bits: u128) -> String {
    hyphenated(u128::from(ms) << 80 | bits & (u128::MAX >> 48), 7)
}

fn hyphenated(bits: u128, version: u8) -> String {
    let hex = format!("{bits:032x}");
    let (a, b, c, d, e) = (&hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..]);
    format!("{a}-{b}-{version}{c}-8{d}-{e}")
}

/// An id such as providers give: a prefix and 24 digits.
pub(super) fn token(prefix: &str, bits: u128) -> String {
    format!("{prefix}{:024x}", bits >> 32)
}

/// RFC 3339 with milliseconds.
pub(super) fn time(ms: u64) -> String {
    format!("{:.3}", timestamp(ms))
}

pub(super) fn timestamp(ms: u64) -> Timestamp {
    Timestamp::from_millisecond(ms.cast_signed()).unwrap_or(Timestamp::MAX)
}
