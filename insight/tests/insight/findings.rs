//! Faults that repeat, upgrades, and the choice of lifetime.

use stepfeed_call::Event::{ModeChanged, Planning, TurnStarted};
use stepfeed_insight::{Analyst, Finding, FindingKind, Lifetime, OverviewTally, Usd};

use crate::session::{SONNET, Session};

fn findings(sessions: impl IntoIterator<Item = Session>) -> Vec<Finding> {
    Analyst::default().view(OverviewTally::default(), sessions).findings
}

/// The texts of the findings of one kind.
fn texts(kind: &str, sessions: impl IntoIterator<Item = Session>) -> Vec<String> {
    let found = findings(sessions).into_iter().filter(|it| it.kind.as_str() == kind);
    found.map(|it| it.to_string()).collect()
}

#[test]
fn an_hour_pays_only_where_it_spans_a_pause() {
    let kinds = |session| Vec::from_iter(findings([session]).into_iter().map(|it| it.kind));
    let kind = |used, pauses, cost_5m: f64, cost_1h: f64| {
        let [cost_5m, cost_1h] = [cost_5m, cost_1h].map(Usd::from_dollars);
        [FindingKind::Lifetime { used, steps: 2, pauses, cost_5m, cost_1h }]
    };
    let short = |minutes| Session::on(SONNET).writes(0, 100_000).idle(minutes).writes(0, 100_000);
    let long = Session::on(SONNET).writes_1h(0, 100_000).idle(20).writes_1h(100_000, 0);
    assert_eq!(kinds(short(20)), kind(Lifetime::FiveMinutes, 1, 0.75, 0.63));
    assert_eq!(kinds(short(90)), kind(Lifetime::FiveMinutes, 0, 0.75, 1.2));
    assert_eq!(kinds(long), kind(Lifetime::OneHour, 1, 0.75, 0.63));
    assert!(
        texts("lifetime", [short(20)])[0].starts_with("A 1-hour cache would have cost $0.12 less")
    );
}

#[test]
fn large_prompts_that_never_read_are_a_finding() {
    let thrice = |size| (0..3).fold(Session::on("house"), |it, _| it.step(size, None, None));
    assert!(findings([thrice(20_000)])[0].to_string().ends_with("not cached, or not reported."));
    assert_eq!(findings([thrice(900), thrice(20_000).reads(20_000, 5)]), []);
}

#[test]
fn the_plan_agents_lost_turns_are_one_finding() {
    let start = Session::on(SONNET).by("opencode").after(TurnStarted | Planning).writes(0, 20_000);
    // Each turn adds 10,000 tokens, and the next reads only up to its start.
    let session = (2..5).fold(start, |session, turn| {
        let cached = turn * 10_000;
        let session = session.writes(cached, 10_000);
        let events = if turn == 2 { TurnStarted | ModeChanged } else { TurnStarted.into() };
        session.after(events).writes(cached, 10_000)
    });
    assert_eq!(
        texts("plan_reminder", [session]),
        [
            "Once the plan agent has been used, every new turn loses the turn before it: 2 breaks in \
          1 session, $0.07."
        ]
    );
}

#[test]
fn many_reads_that_stop_at_one_size_are_one_finding() {
    let stuck = |times| {
        let start = Session::on(SONNET).writes(0, 36_000);
        (0..times).fold(start, |session, _| session.writes(16_000, 20_000))
    };
    assert!(
        texts("same_stop", [stuck(5)])[0].starts_with("5 breaks of pi read exactly 16,000 tokens")
    );
    assert_eq!(texts("same_stop", [stuck(4)]), [""; 0]);
}

/// Sessions of 100 steps each, in which every step of a multiple of `every` misses.
fn sessions_of(version: &'static str, count: u64, every: u64) -> impl Iterator<Item = Session> {
    (0..count).map(move |number| {
        let session = Session::on(SONNET).by("claude-code").version(version);
        let session = session.label(|labels| labels.session = format!("{version}-{number}"));
        (1..100).fold(session.writes(0, 50_000), |session, step| {
            let (cached, read) = (50_000 + step, if step % every == 0 { 0 } else { 49_999 + step });
            session.writes(read, cached - read)
        })
    })
}

#[test]
fn a_version_that_breaks_clearly_more_often_is_a_finding_but_not_on_small_samples() {
    let compare = |count, every| {
        let history = sessions_of("2.1.9", count, 90).chain(sessions_of("2.1.10", count, every));
        texts("version_breaks_more", history)
    };
    assert_eq!(
        compare(4, 9),
        ["claude-code 2.1.10 breaks the cache more often than 2.1.9 did on claude-sonnet-4-5: 44 \
          times in 400 steps ($7.60), against 4 in 400."]
    );
    assert_eq!([compare(2, 9), compare(4, 30)], [[""; 0]; 2]);
}

#[test]
fn cache_counts_that_vanish_after_an_upgrade_are_a_finding() {
    let blind = |steps| {
        let session = Session::on(SONNET).by("claude-code").version("2.2.0");
        (0..steps).fold(session, |session, _| session.step(50_000, None, None))
    };
    let after = |steps| texts("counts_vanished", sessions_of("2.1.9", 1, 90).chain([blind(steps)]));
    assert!(after(30)[0].starts_with("claude-code 2.2.0 shows no cache reads on claude-sonnet-4-5, and 2.1.9 did (30 steps, $4.50)"));
    assert_eq!(after(10), [""; 0]);
}
