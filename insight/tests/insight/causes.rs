//! Which cause a break gets: each rule, what outranks it, and the events that are no cause.

use jiff::tz::TimeZone;
use stepfeed_call::Event::{self, *};
use stepfeed_call::{CallKind, Events, Labels};
use stepfeed_insight::{Analyst, BreakTally, Part, Prices, Tracker, Usd};

use crate::session::{MINUTE_MS, SONNET, START_MS, Session, text};

const OPUS: &str = "claude-opus-4-7";

#[track_caller]
fn check(session: Session, expected: &[&str]) {
    let breaks = session.breaks();
    assert_eq!(Vec::from_iter(breaks.iter().map(|it| it.cause.as_str())), expected);
}

/// One turn on Claude, which began at 20,000 tokens and has left 100,000 in the cache.
fn claude(harness: &str) -> Session {
    turn_on(Session::on(OPUS).by(harness))
}

fn turn_on(session: Session) -> Session {
    session.after(TurnStarted).writes(0, 20_000).writes(20_000, 80_000)
}

/// Two turns on a best-effort cache. The second began at 60,000 tokens and ended at 100,000.
fn gpt(harness: &str, model: &str) -> Session {
    let session = Session::on(model).by(harness).after(TurnStarted).reads(0, 20_000);
    session.after(TurnStarted).reads(19_968, 40_032).reads(59_904, 40_096)
}

/// A step that reads nothing, and one that reads what it wrote.
fn rebuilt(session: Session) -> Session {
    session.writes(0, 101_000).writes(101_000, 500)
}

/// A step that reads only the shared start, and one that hits.
fn missed(session: Session) -> Session {
    session.reads(2_432, 98_568).reads(100_992, 500)
}

#[test]
fn an_event_is_a_cause_only_in_agents_where_it_changes_the_prefix() {
    let cases: [(Event, &str, &str, &str); 7] = [
        (Resumed, "resumed", "claude-code", "pi"),
        (McpChanged, "mcp_changed", "pi", "claude-code"),
        (InstructionsChanged, "instructions_changed", "opencode", "claude-code"),
        (SkillsChanged, "skill_loaded", "pi", "kimi"),
        (ModeChanged, "mode_changed", "zoo-code", "kimi"),
        (FolderChanged, "folder_changed", "opencode", "codex"),
        (SandboxChanged, "mode_changed", "codex", "pi"),
    ];
    for (event, cause, changes_prefix, appends) in cases {
        check(rebuilt(claude(changes_prefix).after(event)), &[cause]);
        check(rebuilt(claude(appends).after(event)), &["unexplained"]);
    }
}

#[test]
fn a_digest_beside_an_event_makes_it_a_cause_in_any_agent() {
    for (event, cause) in [
        (Resumed, "resumed"),
        (ModeChanged, "mode_changed"),
        (InstructionsChanged, "instructions_changed"),
    ] {
        check(rebuilt(claude("kimi").after(event | SystemChanged)), &[cause]);
    }
    check(rebuilt(claude("claude-code").after(McpChanged | ToolsChanged)), &["mcp_changed"]);
}

#[test]
fn an_event_did_not_cause_a_break_that_read_the_conversation() {
    let session = claude("opencode").after(InstructionsChanged);
    check(session.writes(60_000, 41_000), &["unexplained"]);
    check(rebuilt(claude("claude-code").after(Resumed | OnlyAppended)), &["provider_miss"]);
}

#[test]
fn a_cold_cache_is_expired_whatever_else_changed() {
    let changed = |minutes| {
        let session = claude("claude-code").idle(minutes).after(Resumed).label(|labels| {
            (labels.model, labels.miss_reason) = (text(SONNET), text("system_changed"));
        });
        session.writes(15_000, 69_000)
    };
    check(changed(4), &["model_changed"]);
    check(changed(6), &["expired"]);
    assert_eq!(changed(6).breaks()[0].changed, Some(Part::System));
}

#[test]
fn a_cache_that_was_read_beyond_the_shared_start_had_not_expired() {
    check(claude("pi").idle(60).writes(60_000, 41_000), &["unexplained"]);
    let later = || gpt("codex", "gpt-5.5").idle(50).after(TurnStarted);
    check(later().reads(59_904, 40_000), &["reasoning_dropped"]);
    check(later().reads(2_432, 97_000), &["expired"]);
}

#[test]
fn a_pause_runs_from_one_request_start_to_the_next() {
    let started = |session: Session, minutes_before: u64| {
        session.amend(|call| {
            call.started_at_ms = Some(call.occurred_at_ms - minutes_before * MINUTE_MS)
        })
    };
    let slow_answer = started(started(claude("pi"), 0).idle(7).writes(0, 101_000), 6);
    check(slow_answer, &["unexplained"]);
    let slow_before = || started(claude("pi"), 4);
    check(started(slow_before().idle(2).writes(0, 101_000), 0), &["expired"]);

    let (prices, mut tracker) = (Prices::default(), Tracker::default());
    slow_before().calls.iter().for_each(|call| _ = tracker.push(&prices, call));
    assert_eq!(tracker.outlook().unwrap().cold_at_ms(), Some(START_MS + MINUTE_MS));
}

#[test]
fn omp_renews_its_cache_without_a_record() {
    check(rebuilt(claude("omp").idle(12).after(ModeChanged)), &["mode_changed"]);
    check(rebuilt(claude("omp").idle(12)), &["expired"]);
    check(rebuilt(claude("omp").idle(25).after(ModeChanged)), &["expired"]);
}

#[test]
fn a_model_has_its_lifetime_behind_any_route_or_prefix() {
    for (model, lifetime) in [
        ("us.openai.gpt-5.5", "about 30 min"),
        ("prod-gpt-5.4-mini", "10 to 30 min"),
        ("openrouter/anthropic/claude-fable-5[1m]", "5 min"),
        ("moonshotai.kimi-k3", "5 min"),
        ("arn:aws:bedrock:us-east-1:0:application-inference-profile/x", "at most 1 h"),
    ] {
        let found = turn_on(Session::on(model)).idle(120).writes(0, 101_000).breaks();
        assert_eq!(found[0].evidence(), format!("idle 2 h, cache lives {lifetime}"), "{model}");
    }
}

#[test]
fn a_smaller_prompt_is_not_a_compaction() {
    check(claude("pi").writes(15_000, 84_900), &["history_pruned"]);
    check(claude("opencode").after(TurnStarted).writes(0, 99_600), &["unexplained"]);
    check(claude("opencode").after(TurnStarted).writes(15_000, 55_000), &["history_pruned"]);
    check(claude("claude-code").after(TurnStarted).writes(15_000, 55_000), &["unexplained"]);
    check(claude("pi").after(Cleared).writes(0, 21_000), &["compacted"]);
}

#[test]
fn a_summary_that_pays_for_a_cold_prefix_is_waste() {
    let compacted = |harness, minutes| {
        let session = claude(harness).idle(minutes).step(101_000, Some(0), None);
        session.amend(|call| call.kind = CallKind::Summary).writes(0, 25_000)
    };
    check(compacted("codex", 180), &["expired", "compacted"]);
    assert_eq!(
        compacted("codex", 180).breaks()[0].waste,
        Some(Usd::from_dollars(0.1 * (5.0 - 0.5)))
    );
    check(compacted("codex", 1), &["compacted"]);
    // pi's summary has a prompt of its own, so a warm cache would not have helped.
    check(compacted("pi", 180), &["compacted"]);

    let apart = |read: u64| {
        let session =
            Session::on(OPUS).by("claude-code").label(|it| it.parent_session = text("main"));
        session.reads(read, 150_000 - read).amend(|call| call.kind = CallKind::Summary)
    };
    check(apart(15_000), &["expired"]);
    check(apart(140_000), &[]);
}

#[test]
fn a_setting_is_named_though_the_provider_says_model() {
    let fast = claude("claude-code").label(|labels| {
        (labels.service_tier_applied, labels.miss_reason) = (text("fast"), text("model_changed"));
    });
    let found = &rebuilt(fast).breaks()[0];
    assert_eq!((found.cause.as_str(), found.basis()), ("settings_changed", "inferred"));
    assert_eq!(
        (&*found.evidence(), found.changed),
        ("speed standard → fast", Some(Part::Settings))
    );
}

#[test]
fn a_missing_effort_is_the_default_only_where_the_agent_leaves_it_out() {
    let high = |harness| rebuilt(claude(harness).label(|labels| labels.effort = text("high")));
    check(high("opencode"), &["settings_changed"]);
    check(high("claude-code"), &["unexplained"]);
}

#[test]
fn the_most_specific_name_wins_and_the_part_is_kept() {
    let stated = |events: Events| {
        let session = claude("claude-code").after(events);
        let session = session.label(|labels| labels.miss_reason = text("tools_changed"));
        let found = session.writes(0, 101_000).breaks().remove(0);
        (found.cause.as_str().to_owned(), found.basis(), found.changed)
    };
    let tools = Some(Part::Tools);
    assert_eq!(stated(Events::NONE), ("tools_changed".to_owned(), "stated", tools));
    assert_eq!(stated(ToolsLoaded.into()), ("tools_loaded".to_owned(), "inferred", tools));
    let upgraded = turn_on(Session::on(OPUS).by("claude-code").version("2.1.1")).version("2.1.2");
    check(rebuilt(upgraded.after(Resumed)), &["agent_upgraded"]);
}

#[test]
fn old_claude_code_breaks_around_a_skill_and_after_a_plan() {
    let old = |version| turn_on(Session::on(OPUS).by("claude-code").version(version));
    let skill = |version| {
        let used = old(version).after(SkillUsed).writes(15_000, 86_000);
        used.after(TurnStarted).writes(15_000, 87_000)
    };
    check(skill("2.1.37"), &["skill_loaded", "skill_loaded"]);
    check(skill("2.1.38"), &["unexplained", "unexplained"]);
    let planned = old("2.1.30").after(TurnStarted | PlanHandedOver).writes(100_000, 500);
    check(rebuilt(planned.after(TurnStarted)), &["settings_changed"]);
}

#[test]
fn a_worktree_changes_claude_codes_prompt_at_the_next_turn() {
    let moved = || claude("claude-code").after(FolderChanged).writes(100_000, 500);
    check(rebuilt(moved().after(TurnStarted)), &["folder_changed"]);
    check(rebuilt(moved()), &["unexplained"]);
}

#[test]
fn opencode_breaks_at_the_users_midnight() {
    // The session starts at noon UTC, which is midnight twelve hours east of there.
    let causes = |harness, hours| {
        let before = turn_on(Session::on(OPUS).by(harness).at(START_MS - MINUTE_MS));
        let time_zone = TimeZone::fixed(jiff::tz::offset(hours));
        let analyst = Analyst { time_zone, ..Analyst::default() };
        let list = analyst.view(BreakTally::default(), [rebuilt(before.idle(2))]);
        list.breaks[0].cause.as_str().to_owned()
    };
    assert_eq!(causes("opencode", 12), "date_changed");
    assert_eq!([causes("opencode", 0), causes("pi", 12)], ["unexplained"; 2]);
}

#[test]
fn reasoning_is_dropped_where_the_read_stops_at_the_last_turns_start() {
    let new_turn = |model, read| gpt("codex", model).after(TurnStarted).reads(read, 99_000 - read);
    check(new_turn("gpt-5.4", 58_900), &["reasoning_dropped"]);
    check(new_turn("gpt-5.5", 57_800), &["reasoning_dropped"]);
    check(new_turn("gpt-5.4", 57_800), &["unexplained"]);
    check(new_turn("gpt-5.6", 59_904), &["history_pruned"]);

    let appended = gpt("pi", "gpt-5.5").after(TurnStarted | SystemChanged | InstructionsChanged);
    check(appended.reads(59_904, 41_000), &["reasoning_dropped"]);

    let thoughtless =
        Session::on("gpt-5.4").after(TurnStarted).reads(0, 60_000).reads(59_904, 40_096);
    let thoughtless = thoughtless.amend(|call| call.tokens.reasoning = Some(0));
    check(thoughtless.after(TurnStarted).reads(59_904, 41_000), &["unexplained"]);
}

#[test]
fn a_provider_miss_can_be_partial_and_must_be_followed_by_a_hit() {
    check(missed(gpt("codex", "gpt-5.4")), &["provider_miss"]);
    check(gpt("codex", "gpt-5.4").reads(2_432, 98_568), &["unexplained"]);
    check(missed(gpt("codex", "gpt-5.4").reads(2_432, 98_000)), &["unexplained"; 2]);
    // Claude's cache promises its hits, so only the old entry's return proves a miss.
    check(claude("pi").writes(0, 101_000).writes(100_000, 1_500), &["provider_miss"]);
    check(rebuilt(claude("pi")), &["unexplained"]);
}

#[test]
fn a_provider_miss_never_excuses_a_change() {
    let with = |harness, events: Events| missed(gpt(harness, "gpt-5.4").after(events));
    check(with("kimi", ToolsChanged.into()), &["tools_changed"]);
    check(with("omp", SettingsChanged.into()), &["settings_changed"]);
    check(with("omp", AccountChanged.into()), &["model_changed"]);
    check(with("codex", RequestChanged.into()), &["unexplained"]);
    // opencode does not record what the user changes between turns.
    check(with("opencode", TurnStarted.into()), &["unexplained"]);
    check(with("codex", TurnStarted | InstructionsChanged), &["provider_miss"]);
}

#[test]
fn a_change_that_the_model_takes_as_a_message_is_no_cause() {
    let effort = |model| missed(gpt("codex", model).label(|labels| labels.effort = text("high")));
    check(effort("gpt-5.5"), &["settings_changed"]);
    check(effort("gpt-6.2-sol"), &["provider_miss"]);
}

#[test]
fn only_claude_has_a_limit_to_its_look_back() {
    check(rebuilt(claude("pi").after(ManyBlocks)), &["lookback_exceeded"]);
    check(missed(gpt("pi", "gpt-5.4").after(ManyBlocks)), &["provider_miss"]);
}

#[test]
fn a_runner_with_a_changing_system_prompt_is_told_so_on_every_step() {
    let digests = |step: u64| {
        move |labels: &mut Labels| {
            (labels.tools_digest, labels.system_digest) = (text("t"), Some(step.to_string()));
        }
    };
    let steps = (0..4).fold(Session::on("gpt-5.4").by("mine"), |it, step| {
        it.label(digests(step)).reads(0, 40_000)
    });
    let found = Vec::from_iter(
        steps.breaks().into_iter().map(|it| (it.cause.label(), it.changed, it.waste)),
    );
    let waste = Some(Usd::from_dollars(0.04 * (2.5 - 0.25)));
    assert_eq!(found, vec![("system changed".to_owned(), Some(Part::System), waste); 3]);
}

#[test]
fn a_runners_lifetime_and_view_are_believed() {
    let runner = || {
        let session = Session::on("house").by("mine");
        turn_on(session.label(|it| (it.cache_ttl_ms, it.view_version) = (Some(120_000), Some(0))))
    };
    assert_eq!(rebuilt(runner().idle(3)).breaks()[0].evidence(), "idle 3 min, cache lives 2 min");
    check(runner().label(|labels| labels.view_version = Some(1)).writes(0, 30_000), &["compacted"]);
}
