//! Limit windows: recorded, inferred, hit and open.

use std::sync::Arc;

use stepfeed_call::{CallKind, RateLimits, RateWindow, Scope};
use stepfeed_insight::{Analyst, Field, Filter, LimitWindow, Usd};

use crate::session::{MINUTE_MS, SONNET, START_MS, Session};

/// A step that costs $0.30.
fn step(session: Session, minute: u64) -> Session {
    session.at(START_MS + minute * MINUTE_MS).step(100_000, None, None)
}

fn reporting(session: Session, resets_minute: u64, used_percent: f64) -> Session {
    let resets_at_ms = START_MS + resets_minute * MINUTE_MS;
    let windows = vec![RateWindow { minutes: 300, resets_at_ms, used_percent }];
    session.amend(|call| call.rate_limits = Some(Arc::new(RateLimits { name: None, windows })))
}

fn five_hours(session: Session, filter: Filter) -> Vec<LimitWindow> {
    let analyst = Analyst::default().with_filter(filter);
    let Ok(windows) = analyst.limit_windows(&vec![session.calls], Scope::All);
    windows.into_iter().filter(|window| window.minutes == 300).collect()
}

/// The minutes at which each window starts and ends, and its steps.
fn outline(windows: &[LimitWindow]) -> Vec<(u64, u64, u64)> {
    let minute = |at_ms| (at_ms - START_MS) / MINUTE_MS;
    windows
        .iter()
        .map(|it| (minute(it.starts_at_ms), minute(it.resets_at_ms), it.totals.steps))
        .collect()
}

#[test]
fn a_window_opens_at_the_full_hour_before_the_first_call_in_none() {
    let session =
        || [40, 299, 300, 590, 1000].into_iter().fold(Session::on(SONNET).by("claude-code"), step);
    let windows = five_hours(session(), Filter::default());
    assert_eq!(outline(&windows), [(0, 300, 2), (300, 600, 2), (960, 1260, 1)]);
    assert!(windows.iter().all(LimitWindow::is_inferred));

    let later = five_hours(session(), Filter::default().since(START_MS + 400 * MINUTE_MS));
    assert_eq!(outline(&later), [(300, 600, 1), (960, 1260, 1)], "a filter moves no bound");
    assert!(later[0].totals.omissions.is_period_cut && !later[1].totals.omissions.is_period_cut);
}

#[test]
fn reports_that_drift_are_one_window_with_the_highest_figure() {
    let reports = [(20, 310, 4.0), (30, 311, 100.0), (40, 310, 100.0), (320, 620, 1.0)];
    let session = reports
        .into_iter()
        .fold(Session::on(SONNET).by("claude-code"), |session, (at, resets, used)| {
            reporting(step(session, at), resets, used)
        });
    let windows = five_hours(session, Filter::default());
    assert_eq!(outline(&windows), [(11, 311, 3), (320, 620, 1)]);
    assert_eq!([windows[0].used_percent, windows[1].used_percent], [Some(100.0), Some(1.0)]);
    assert_eq!(windows[0].hits_ms, [START_MS + 30 * MINUTE_MS]);
}

#[test]
fn a_refusal_that_names_its_reset_fixes_the_window_and_is_no_call() {
    let session = [10, 200, 250].into_iter().fold(Session::on(SONNET).by("claude-code"), step);
    let session = reporting(session, 390, 100.0).amend(|call| call.kind = CallKind::LimitHit);
    let windows = five_hours(step(session, 395), Filter::default());
    assert_eq!(outline(&windows), [(0, 90, 1), (90, 390, 1), (390, 690, 1)]);
    assert_eq!(windows[1].hits_ms, [START_MS + 250 * MINUTE_MS]);
    assert!(!windows[1].is_inferred() && windows[1].totals.is_fully_priced());
}

#[test]
fn an_open_window_carries_its_rate_on() {
    let session = reporting(step(Session::on(SONNET).by("claude-code"), 0), 300, 40.0);
    let window = &five_hours(session, Filter::default())[0];
    let pace = window.pace(START_MS + 60 * MINUTE_MS).unwrap();
    let dollars = [0.3, 1.5].map(|it| Some(Usd::from_dollars(it)));
    assert_eq!([pace.cost_per_hour, pace.projected_cost], dollars);
    assert!(pace.full_at_ms.unwrap().abs_diff(START_MS + 150 * MINUTE_MS) <= 1);
    assert_eq!(window.pace(START_MS + 200 * MINUTE_MS).unwrap().full_at_ms, None);
    assert_eq!(window.pace(START_MS + 300 * MINUTE_MS), None);
}

#[test]
fn an_agent_with_no_such_limits_gets_windows_only_if_the_filter_names_it() {
    for (agent, has_limits) in [("claude-code", true), ("codex", true), ("pi", false)] {
        let history = vec![step(Session::on(SONNET).by(agent), 0).calls];
        let named = Filter::default().with(Field::Harness, Some(agent));
        for (filter, is_inferred) in [(Filter::default(), has_limits), (named, true)] {
            let analyst = Analyst::default().with_filter(filter);
            let Ok(windows) = analyst.limit_windows(&history, Scope::All);
            assert_eq!(windows.len(), if is_inferred { 2 } else { 0 }, "{agent}");
            let Ok(today) = analyst.today(&history, agent, START_MS + MINUTE_MS);
            assert_eq!(today.window.is_some(), is_inferred, "{agent}");
        }
    }
}
