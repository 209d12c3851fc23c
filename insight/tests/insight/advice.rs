//! What to do, and what it would have saved.

use stepfeed_call::Event::{HistoryPruned, Resumed, TurnStarted};
use stepfeed_insight::{Advice, AdviceTally, Analyst, Cause, Usd};

use crate::session::{SONNET, Session, text};

fn advice(sessions: impl IntoIterator<Item = Session>) -> Advice {
    Analyst::default().view(AdviceTally::default(), sessions)
}

/// Each action must name its lever, and save this many dollars.
#[track_caller]
fn check(session: Session, expected: &[(&str, f64)]) {
    let actions = advice([session]).actions;
    assert_eq!(actions.len(), expected.len(), "{actions:#?}");
    for (action, (lever, dollars)) in actions.iter().zip(expected) {
        assert!(action.text.contains(lever), "{actions:#?}");
        assert_eq!(action.saving.usd(), Some(Usd::from_dollars(*dollars)), "{lever}");
    }
}

fn grown(harness: &str, tokens: u64) -> Session {
    Session::on(SONNET)
        .by(harness)
        .after(TurnStarted)
        .writes(0, 10_000)
        .writes(10_000, tokens - 10_000)
}

fn pause(session: Session, minutes: u64, tokens: u64) -> Session {
    session.idle(minutes).after(TurnStarted).writes(0, tokens)
}

/// Reading 100,000 tokens, a summary of 5,000, and rewriting that with the start of 12,048.
const COMPACTING: f64 = 0.1 * 0.3 + 0.005 * 15.0 + 0.017_048 * (3.75 - 0.3);
const BREAK: f64 = 0.1 * (3.75 - 0.3);

#[test]
fn advice_is_net_of_its_cost_and_names_the_agents_own_lever() {
    let twice = |harness| pause(pause(grown(harness, 100_000), 20, 100_000), 20, 100_000);
    let an_hour = 2.0 * BREAK - 0.1 * (6.0 - 3.75);
    let compacting = ("/compact", 2.0 * (BREAK - COMPACTING));
    check(twice("claude-code"), &[("ENABLE_PROMPT_CACHING_1H", an_hour), compacting]);
    check(twice("kimi"), &[compacting]);
    // pi's summary reads no cache, and so costs more than the break.
    check(twice("pi"), &[("PI_CACHE_RETENTION=long", an_hour)]);
}

#[test]
fn advice_that_would_lose_money_is_left_out() {
    check(pause(grown("claude-code", 100_000), 90, 100_000), &[("/compact", BREAK - COMPACTING)]);
    let small = advice([pause(grown("claude-code", 30_000), 90, 30_000)]);
    assert_eq!((small.actions.len(), small.set_apart[0].losses.breaks), (0, 1));
}

#[test]
fn only_a_change_from_the_lifetime_now_in_use_is_advised() {
    let short = pause(pause(grown("pi", 100_000), 20, 100_000), 20, 100_000);
    let long = Session::on(SONNET).idle(600).writes_1h(0, 100_000);
    let actions = advice([short, long]).actions;
    assert_eq!(
        Vec::from_iter(actions.iter().map(|it| it.text)),
        ["Unset PI_CACHE_RETENTION for a 5-minute cache."]
    );
}

#[test]
fn a_longer_lifetime_does_not_save_a_cache_that_a_change_would_have_broken() {
    let resumed = pause(grown("claude-code", 100_000).after(Resumed), 20, 100_000);
    check(resumed, &[("/compact", BREAK - COMPACTING)]);
}

#[test]
fn pruning_is_charged_only_what_it_did_not_save_later() {
    let pruned = |later_steps| {
        let session = grown("opencode", 150_000).after(HistoryPruned).writes(0, 100_000);
        (0..later_steps).fold(session, |session, _| session.writes(100_000, 0))
    };
    check(pruned(3), &[("compaction.prune", BREAK - 4.0 * 0.05 * 0.3)]);
    check(pruned(30), &[]);
    assert!(advice([pruned(30)]).set_apart[0].text.starts_with("Pruning saved more"));
}

#[test]
fn an_upgrade_is_advised_only_until_it_is_made() {
    let old = || {
        let session = Session::on(SONNET).by("claude-code").version("2.1.76").writes(0, 100_000);
        session.after(Resumed).writes(0, 100_000)
    };
    check(old(), &[("claude update", BREAK)]);

    let new = Session::on(SONNET).by("claude-code").version("2.1.358");
    let advice = advice([old(), new.label(|it| it.session = "new".into()).writes(0, 9_000)]);
    assert_eq!((advice.actions.len(), &advice.set_apart[0].cause), (0, &Cause::Resumed));
}

#[test]
fn what_is_not_the_users_doing_is_set_apart() {
    let session = Session::on("gpt-5.4").reads(0, 50_000).reads(0, 50_000).reads(49_920, 900);
    let session =
        session.label(|labels| labels.service_tier_applied = text("flex")).reads(0, 51_000);
    let advice = advice([session]);
    assert_eq!(
        Vec::from_iter(advice.actions.iter().flat_map(|it| &it.causes)),
        [&Cause::SettingsChanged]
    );
    assert_eq!(
        Vec::from_iter(advice.set_apart.iter().map(|it| it.label())),
        ["1 break, provider miss"]
    );
}
