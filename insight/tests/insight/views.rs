//! Periods, the session tree and filters.

use jiff::tz::TimeZone;
use stepfeed_insight::{
    Analyst, BreakTally, Filter, LatestTally, NoSuchSession, OverviewTally, Period, PeriodTally,
    SessionTally, Totals, demo,
};

use crate::session::{MINUTE_MS, SONNET, START_MS, Session, text};

fn named(id: &str, parent: Option<&str>, minute: u64) -> Session {
    let session = Session::on(SONNET).label(|labels| {
        (labels.session, labels.parent_session) = (id.to_owned(), parent.and_then(text));
    });
    session.idle(minute).writes(0, 9_000)
}

#[test]
fn a_trend_takes_longer_periods_to_fit_and_keeps_every_step() {
    // The sample's seven days end on a Friday, so they touch two weeks of one month.
    let sessions = demo::sessions(1_800_014_400_000);
    let overview = Analyst::default().view(OverviewTally::default(), sessions);
    for (most, period, count) in [(7, Period::Day, 7), (6, Period::Week, 2), (1, Period::Month, 1)]
    {
        let (chosen, rows) = overview.trend(most);
        assert_eq!((chosen, rows.len()), (period, count));
        assert_eq!(rows.iter().map(|row| &row.totals).sum::<Totals>(), overview.totals);
    }
}

#[test]
fn days_follow_the_zone_across_a_clock_change() {
    // 2026-03-29 in Berlin runs for 23 hours, from 23:00 UTC on the day before.
    let midnight_ms = 1_774_738_800_000;
    let times = [0, 1, 23 * 60 * MINUTE_MS, 23 * 60 * MINUTE_MS + 1].map(|ms| midnight_ms - 1 + ms);
    let session = times.into_iter().fold(Session::on(SONNET), |it, ms| it.at(ms).reads(0, 9));
    let time_zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
    let analyst = Analyst { time_zone, ..Analyst::default() };
    let steps = |period: Period| {
        let rows = analyst.view(PeriodTally::new(period, &[]), [&session]);
        Vec::from_iter(
            rows.iter().map(|it| format!("{} {}", period.label(it.start), it.totals.steps)),
        )
    };
    assert_eq!(steps(Period::Day), ["2026-03-28 1", "2026-03-29 2", "2026-03-30 1"]);
    assert_eq!(steps(Period::Week), ["2026-03-23 3", "2026-03-30 1"]);
    assert_eq!(steps(Period::Month), ["2026-03 4"]);
}

#[test]
fn subagents_follow_their_parents_and_no_session_is_lost() {
    let sessions = [
        named("old", None, 0),
        named("second", Some("old"), 9),
        named("first", Some("old"), 1),
        named("nested", Some("first"), 2),
        named("orphan", Some("gone"), 5),
        named("circle", Some("circle"), 3),
    ];
    let tree = Analyst::default().view(SessionTally::default(), &sessions);
    let rows: Vec<_> = tree.rows.iter().map(|row| (row.short_id.as_str(), row.depth)).collect();
    let family = [("old", 0), ("first", 1), ("nested", 2), ("second", 1)];
    assert_eq!(rows, [&[("orphan", 0)][..], &family, &[("circle", 0)]].concat());
    assert_eq!(tree.subagents(&tree.rows[1]).len(), 3);

    let latest = Analyst::default().view(LatestTally::new(u64::MAX), &sessions).unwrap();
    assert_eq!(latest.session.labels.session, "old");
}

#[test]
fn a_short_id_finds_its_session_and_an_ambiguous_one_says_so() {
    let sessions = [
        named("019b6f2e-aaaa", None, 3),
        named("019b6f2e-aaaa/agent-a83f0d1", Some("019b6f2e-aaaa"), 4),
        named("019b6f2e-bbbb", None, 0),
    ];
    let tree = Analyst::default().view(SessionTally::default(), sessions);
    let ids: Vec<_> = tree.rows.iter().map(|row| &row.short_id).collect();
    assert_eq!(ids, ["019b6f2e-a", "019b6f2e-a/agent-a8", "019b6f2e-b"]);
    for row in &tree.rows {
        assert_eq!(tree.find(&row.short_id), Ok(row));
    }
    assert!(matches!(tree.find("019b"), Err(NoSuchSession::Ambiguous { count: 3, .. })));
    assert_eq!(tree.find("f"), Err(NoSuchSession::Unknown("f".into())));
}

#[test]
fn a_filter_keeps_a_break_whose_baseline_it_leaves_out() {
    let session = Session::on(SONNET).writes(0, 50_000).idle(9).writes(0, 50_000);
    let breaks = |since_ms, until_ms| {
        let filter = Filter::default().since(since_ms).until(until_ms);
        Analyst { filter, ..Analyst::default() }.view(BreakTally::default(), [&session]).breaks
    };
    let second_ms = START_MS + 9 * MINUTE_MS;
    assert_eq!(breaks(second_ms, u64::MAX), session.breaks());
    assert_eq!(breaks(0, second_ms), []);
}

#[test]
fn what_is_unknown_is_said_and_is_not_zero() {
    let session = Session::on("house").step(20_000, None, None);
    let overview = Analyst::default().view(OverviewTally::default(), [session]);
    assert_eq!((overview.totals.cost.usd(), overview.totals.hit_ratio()), (None, None));
    assert_eq!(overview.caveats()[0], "Unpriced: house, 20.0k tokens in 1 step.");
}

#[test]
fn the_demo_has_the_commonest_causes_within_a_week() {
    let filter = Filter::default().since(START_MS - 7 * 1440 * MINUTE_MS);
    let view = |analyst: Analyst| analyst.view(OverviewTally::default(), demo::sessions(START_MS));
    let overview = view(Analyst { filter, ..Analyst::default() });
    assert_eq!(overview, view(Analyst::default()));
    assert_eq!(overview.causes[0].cause.as_str(), "expired");
    // The percentages of published sessions, from docs/breaks.md.
    for (cause, real) in
        [("provider_miss", 24), ("expired", 29), ("reasoning_dropped", 10), ("unexplained", 16)]
    {
        let row = overview.causes.iter().find(|row| row.cause.as_str() == cause).unwrap();
        assert!(
            (100 * row.losses.breaks / overview.totals.losses.breaks).abs_diff(real) <= 3,
            "{cause}"
        );
    }
    assert_eq!(overview.totals.cost.unpriced(), 0);
}

#[test]
fn the_overview_has_the_projects_and_the_costliest_breaks_of_the_lists() {
    use stepfeed_insight::{BreakTally, Field, GroupTally};

    let (analyst, sessions) =
        (Analyst::default(), stepfeed_insight::demo::sessions(1_800_000_000_000));
    let overview = analyst.view(OverviewTally::default(), &sessions);
    assert_eq!(
        overview.costliest_breaks,
        analyst.view(BreakTally::default(), &sessions).breaks[..5]
    );
    let projects = analyst.view(GroupTally::new(&[Field::Project]), &sessions).into_iter();
    assert_eq!(
        overview.projects,
        Vec::from_iter(projects.map(|it| (it.group[0].clone(), it.totals)))
    );
}
