//! Divides a corpus's calls among sessions, and places those in time.

use std::iter;

use fastrand::Rng;

use super::agent::Shows;
use super::error::Error;
use super::session::{Player, Session};
use super::spec::Spec;

const HOUR_MS: u64 = 3_600_000;
const PROJECTS: [&str; 8] =
    ["billing", "compiler", "dashboard", "firmware", "gateway", "mobile", "search", "website"];

/// Every session, a subagent right after its parent. The first is the one that ends last.
pub(super) fn sessions(spec: &Spec) -> Result<Vec<Session>, Error> {
    let mut rng = Rng::with_seed(spec.seed).fork();
    let mut sessions = vec![latest_session(spec, 0)?];
    let mut lengths = lengths(spec).into_iter().skip(1);
    while let Some(length) = lengths.next() {
        let mut family = vec![play(spec, rng.fork(), length, 0, false)];
        if spec.agent.shows(Shows::Subagents)
            && sessions.len() % 5 == 3
            && let Some(length) = lengths.next()
        {
            let mut subagent = play(spec, rng.fork(), length, 0, true);
            // It runs beside its parent, so that the two contexts' calls interleave.
            delay(&mut subagent, family[0].calls[0].at_ms + 1500);
            family.push(subagent);
        }
        let latest_end = spec.end_ms - HOUR_MS;
        place(&mut family, latest_end - rng.u64(..(u64::from(spec.days) * 24 - 1) * HOUR_MS))?;
        if let [parent, subagent] = &mut family[..] {
            subagent.parent = Some(parent.as_parent());
            subagent.project = parent.project;
        }
        sessions.append(&mut family);
    }
    Ok(sessions)
}

/// The session that ends last, with `appended` more calls, of which only the last is unwritten.
pub(super) fn latest_session(spec: &Spec, appended: u16) -> Result<Session, Error> {
    let (planned, appended) = (lengths(spec)[0], usize::from(appended));
    let mut session = play(spec, Rng::with_seed(spec.seed), planned, appended, false);
    let start = start_ms(session.calls[planned - 1].at_ms, spec.end_ms)?;
    delay(&mut session, start);
    if appended > 0 {
        session.written = session.calls.len() - 1;
    }
    Ok(session)
}

/// The number of calls in each session: the mean in the first, then many short and a few long ones.
fn lengths(spec: &Spec) -> Vec<usize> {
    let count = spec.calls.div_ceil(spec.calls_per_session);
    let mut lengths: Vec<_> =
        (0..count).map(|at| spec.calls / count + usize::from(at < spec.calls % count)).collect();
    let mut rng = Rng::with_seed(!spec.seed);
    for giver in (1..count).chain(1..count) {
        let gift = rng.usize(..lengths[giver]);
        lengths[giver] -= gift;
        lengths[rng.usize(1..count)] += gift;
    }
    lengths
}

fn play(spec: &Spec, mut rng: Rng, planned: usize, appended: usize, is_subagent: bool) -> Session {
    let id = rng.u128(..);
    let project = PROJECTS[rng.usize(..PROJECTS.len())];
    let mut player = Player::new(spec, rng, planned, is_subagent);
    let calls = iter::repeat_with(|| player.next_call()).take(planned + appended).collect();
    let body_scale = spec.body_scale;
    Session { id, parent: None, project, started_ms: 0, calls, written: 0, body_scale }
}

/// Moves sessions together, so that the last of their calls is at `end_ms`.
fn place(family: &mut [Session], end_ms: u64) -> Result<(), Error> {
    let start = start_ms(family.iter().map(Session::ended_ms).max().unwrap_or(0), end_ms)?;
    family.iter_mut().for_each(|session| delay(session, start));
    Ok(())
}

fn start_ms(duration_ms: u64, end_ms: u64) -> Result<u64, Error> {
    end_ms
        .checked_sub(duration_ms)
        .ok_or(Error::Spec("a session this long would begin before 1970"))
}

fn delay(session: &mut Session, by_ms: u64) {
    session.started_ms += by_ms;
    session.calls.iter_mut().for_each(|call| call.at_ms += by_ms);
}
