//! What is a break, what is not, and which cause it gets.

use stepfeed_call::{CallKind, Event};
use stepfeed_insight::{Analyst, Cause, Prices, Timeline, Tracker, Usd};

use crate::session::{SONNET, Session, text};

#[track_caller]
fn check(session: &Session, expected: &[(&str, u64, &str)]) {
    let breaks = session.breaks();
    let evidence: Vec<_> = breaks.iter().map(|it| it.evidence()).collect();
    let found =
        breaks.iter().zip(&evidence).map(|(it, why)| (it.cause.as_str(), it.lost_tokens, &**why));
    assert_eq!(found.collect::<Vec<_>>(), expected);
}

fn claude() -> Session {
    Session::on(SONNET).writes(0, 50_000)
}

fn gpt() -> Session {
    Session::on("gpt-5.5").reads(0, 30_000)
}

#[test]
fn growth_and_big_tool_results_are_not_breaks() {
    check(&claude().writes(50_000, 90_000).writes(140_000, 10), &[]);
    check(&gpt().reads(29_952, 120_000).reads(149_888, 300), &[]);
}

#[test]
fn a_loss_must_pass_both_thresholds() {
    check(&gpt().reads(27_952, 3_000), &[]);
    assert_eq!(gpt().reads(27_951, 3_000).breaks()[0].lost_tokens, 2_049);
    check(&claude().writes(47_500, 3_000), &[]);
    assert_eq!(claude().writes(47_499, 3_000).breaks()[0].lost_tokens, 2_501);
}

#[test]
fn geminis_blocks_and_minimum_are_not_breaks() {
    let gemini = || Session::on("gemini-3.1-pro-preview").reads(0, 4_000).reads(0, 24_000);
    let drifting = || gemini().reads(16_200, 8_200).reads(16_100, 8_400);
    check(&drifting(), &[]);
    assert_eq!(drifting().reads(16_000, 9_000).breaks()[0].lost_tokens, 8_500);
    assert_eq!(gemini().reads(20_200, 3_800).reads(16_100, 8_000).breaks()[0].lost_tokens, 7_900);
}

#[test]
fn a_return_to_another_branch_is_not_a_break_while_that_is_cached() {
    let branched = || claude().writes(50_000, 30_000).after(Event::Rewound);
    check(&branched().writes(60_000, 25_000), &[]);
    assert_eq!(branched().writes(0, 85_000).breaks()[0].cause, Cause::Unexplained);
    assert_eq!(branched().idle(20).writes(49_000, 36_000).breaks()[0].cause, Cause::Expired);
}

#[test]
fn a_rewind_that_reads_its_whole_prompt_is_not_a_break() {
    check(&claude().writes(20_000, 500), &[]);
}

#[test]
fn input_that_was_never_written_cannot_be_lost() {
    check(&Session::on(SONNET).step(30_000, Some(0), Some(0)).writes(0, 31_000), &[]);
    check(&claude().step(40_000, Some(50_000), None).writes(50_000, 41_000), &[]);
}

#[test]
fn a_write_count_that_is_always_zero_is_not_a_report_of_writes() {
    let step = |session: Session, input, read| session.step(input, Some(read), Some(0));
    let session = step(step(step(Session::on("gpt-5.5"), 9_000, 0), 40_000, 8_960), 41_000, 8_960);
    assert_eq!(session.breaks()[0].lost_tokens, 40_000);
}

#[test]
fn a_session_or_model_that_never_caches_has_no_breaks() {
    check(&gpt().reads(0, 31_000).reads(0, 32_000), &[]);
    let local = claude().label(|labels| labels.model = text("local")).reads(0, 51_000);
    check(
        &local.reads(0, 52_000).reads(0, 53_000),
        &[("model_changed", 50_000, "claude-sonnet-4-5 → local")],
    );
}

#[test]
fn an_unknown_read_is_not_a_miss_but_keeps_the_cache_alive() {
    let session = claude().idle(4).step(51_000, None, None).idle(4);
    check(
        &session.writes(0, 52_000),
        &[("unexplained", 50_000, "read none of 50.0k after 4 min idle")],
    );
    check(&Session::on("gpt-5.5").step(40_000, None, None).reads(9_000, 32_000), &[]);
}

#[test]
fn repeated_total_misses_are_breaks() {
    let lost: Vec<_> = claude().writes(0, 51_000).writes(0, 52_000).breaks();
    assert_eq!(lost.iter().map(|it| it.lost_tokens).collect::<Vec<_>>(), [50_000, 51_000]);
}

#[test]
fn the_lifetime_comes_from_the_sessions_writes_else_from_the_model() {
    check(
        &claude().idle(47).writes(0, 50_100),
        &[("expired", 50_000, "idle 47 min, cache lives 5 min")],
    );
    let hour = || Session::on(SONNET).writes_1h(0, 50_000).writes(50_000, 0);
    assert_eq!(hour().idle(60).writes_1h(0, 50_000).breaks()[0].cause, Cause::Unexplained);
    check(
        &hour().idle(61).writes_1h(0, 50_000),
        &[("expired", 50_000, "idle 1 h 1 min, cache lives 1 h")],
    );
    check(
        &Session::on("gpt-5.4").reads(0, 30_000).idle(19).reads(0, 30_000).reads(29_952, 100),
        &[("expired", 30_000, "idle 19 min, cache lives 10 to 30 min")],
    );
    let newer =
        |minutes| Session::on("gpt-6.2-sol").writes(0, 30_000).idle(minutes).writes(0, 30_000);
    check(&newer(31), &[("expired", 30_000, "idle 31 min, cache lives about 30 min")]);
    check(&newer(19), &[("unexplained", 30_000, "read none of 30.0k; may be the provider's miss")]);
}

#[test]
fn a_pause_that_lost_nothing_is_not_a_break() {
    check(&claude().idle(500).writes(50_000, 10), &[]);
}

#[test]
fn warming_renews_the_cache_and_changes_no_setting() {
    let fast = Session::on(SONNET).label(|labels| labels.service_tier_applied = text("fast"));
    let warmed = fast.writes(0, 50_000).idle(4).label(|labels| labels.service_tier_applied = None);
    let warmed = warmed.writes(50_000, 0).amend(|call| call.kind = CallKind::CacheWarm).idle(4);
    let session = warmed.label(|labels| labels.service_tier_applied = text("fast"));
    assert_eq!(session.writes(0, 50_000).breaks()[0].cause, Cause::Unexplained);
}

#[test]
fn a_reason_that_names_no_cause_is_passed_over() {
    let cause = |reason| {
        let session = claude().label(|labels| labels.miss_reason = text(reason));
        session.writes(0, 50_000).breaks().pop().map(|it| (it.cause, it.stated))
    };
    assert_eq!(cause("unavailable"), Some((Cause::Unexplained, false)));
    assert_eq!(cause("previous_message_not_found"), Some((Cause::Unexplained, false)));
    assert_eq!(cause("images_changed"), Some((Cause::Other("images_changed".into()), true)));
}

#[test]
fn a_compaction_is_one_break_and_no_waste() {
    let summarised = claude().reads(0, 45_000).amend(|call| call.kind = CallKind::Summary);
    let session = summarised.label(|labels| labels.miss_reason = text("messages_changed"));
    let breaks = session.writes(0, 44_000).breaks();
    let found: Vec<_> = breaks.iter().map(|it| (&it.cause, it.waste, it.waste_label())).collect();
    assert_eq!(found, [(&Cause::Compacted, Some(Usd::ZERO), "expected".to_owned())]);
}

#[test]
fn a_compaction_on_a_step_of_unknown_reads_still_explains_the_next() {
    let session = claude().step(40_000, None, None).amend(|call| call.after_compaction = true);
    assert_eq!(session.writes(0, 41_000).breaks()[0].cause, Cause::Compacted);
}

#[test]
fn the_headline_counts_only_breaks_that_wasted_something() {
    let compacted = claude().writes(0, 20_000).amend(|call| call.after_compaction = true);
    let summary =
        |session: &Session| Timeline::new(&Analyst::default(), &session.calls).totals.summary();
    assert!(summary(&compacted).ends_with("No cache break wasted anything."));
    assert!(summary(&compacted.idle(9).writes(0, 20_000)).contains(" 1 cache break wasted $0.07,"));
}

#[test]
fn waste_is_the_price_paid_less_that_of_a_read() {
    let waste = |session: Session| session.breaks()[0].waste;
    let usd = |dollars| Some(Usd::from_dollars(dollars));
    assert_eq!(waste(claude().writes(0, 60_000)), usd(0.05 * (3.75 - 0.3)));
    assert_eq!(waste(claude().writes_1h(0, 60_000)), usd(0.05 * (6.0 - 0.3)));
    let mixed = claude().step(40_000, Some(0), Some(20_000));
    assert_eq!(waste(mixed), usd(0.02 * 3.75 + 0.03 * 3.0 - 0.05 * 0.3));
    assert_eq!(waste(Session::on("house").writes(0, 9_000).writes(0, 9_000)), None);
}

#[test]
fn a_tracker_finds_the_same_breaks_live_and_knows_what_is_at_stake() {
    let session = claude().idle(9).writes(0, 60_000).writes_1h(60_000, 40_000);
    let (prices, mut tracker) = (Prices::default(), Tracker::default());
    let live = session.calls.iter().filter_map(|call| tracker.push(&prices, call).cache_break);
    let foreseen = Vec::from_iter(session.breaks().iter().map(|it| it.describe()));
    assert_eq!(live.map(|it| it.describe()).collect::<Vec<_>>(), foreseen);

    let outlook = tracker.outlook().unwrap();
    assert_eq!(outlook.cold_at_ms(), Some(session.calls[2].occurred_at_ms + 3_600_000));
    assert_eq!(outlook.at_stake, Some(Usd::from_dollars(0.1 * (6.0 - 0.3))));
}
