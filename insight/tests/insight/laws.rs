//! What holds for any calls, absurd counts and times included.

use proptest::prelude::*;
use stepfeed_call::{Call, CallKind};
use stepfeed_insight::{
    Analyst, BreakTally, Field, LatestTally, Losses, OverviewTally, Period, PeriodTally, Tally,
    Timeline, Totals,
};

use crate::session::{SONNET, START_MS, Session, text};

fn sessions() -> impl Strategy<Value = Vec<Vec<Call>>> {
    let count = || prop_oneof![4 => Just(0), 30 => 0..90_000_u64, 1 => Just(u64::MAX)];
    let known = move || proptest::option::weighted(0.8, count());
    let at_ms = prop_oneof![30 => START_MS..START_MS + 200_000_000, 1 => any::<u64>()];
    let model = proptest::sample::select(&[SONNET, "gpt-5.5", "house"][..]);
    let kinds = &[CallKind::Turn, CallKind::Turn, CallKind::Summary, CallKind::CostOnly][..];
    let step = (at_ms, model, proptest::sample::select(kinds), count(), known(), known());
    let session = (0..6_usize, proptest::collection::vec(step, 0..12));
    proptest::collection::vec(session, 0..5).prop_map(|sessions| {
        let build = |(id, (parent, mut steps)): (usize, (usize, Vec<_>))| {
            steps.sort_by_key(|step: &(u64, _, _, _, _, _)| step.0);
            let mut session = Session::on(SONNET).label(|labels| {
                (labels.session, labels.parent_session) =
                    (id.to_string(), Some(parent.to_string()));
            });
            for (at_ms, model, kind, input, read, write) in steps {
                let next = session.at(at_ms).label(|labels| labels.model = text(model));
                session = next.step(input, read, write).amend(|call| call.kind = kind);
            }
            session.calls
        };
        sessions.into_iter().enumerate().map(build).collect()
    })
}

/// The view, after checking that it is the same from one tally and from many merged in reverse.
fn view<T: Tally<View: PartialEq + std::fmt::Debug>>(empty: T, sessions: &[Vec<Call>]) -> T::View {
    let analyst = Analyst::default();
    let singles = sessions.iter().rev().map(|session| {
        let mut tally = empty.clone();
        tally.add(&analyst, session);
        tally
    });
    let merged = singles.fold(empty.clone(), T::merge).finish();
    assert_eq!(merged, analyst.view(empty, sessions));
    merged
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn views_agree_with_each_other_in_any_order(sessions in sessions()) {
        let overview = view(OverviewTally::default(), &sessions);
        let totals = overview.totals;
        prop_assert_eq!(overview.sessions.totals(), totals);

        let weeks = view(PeriodTally::new(Period::Week, &[Field::Model]), &sessions);
        prop_assert_eq!(weeks.iter().map(|row| &row.totals).sum::<Totals>(), totals);

        let analyst = Analyst::default();
        let timelines: Vec<_> = sessions.iter().map(|it| Timeline::new(&analyst, it)).collect();
        prop_assert_eq!(timelines.iter().map(|it| &it.totals).sum::<Totals>(), totals);

        let mut losses = Losses::default();
        for found in view(BreakTally::default(), &sessions).breaks {
            prop_assert!(!found.evidence().is_empty());
            losses += Losses::from(&found);
        }
        prop_assert_eq!(losses, totals.losses);

        let latest = view(LatestTally::new(u64::MAX), &sessions);
        prop_assert_eq!(latest.is_some(), !overview.sessions.rows.is_empty());
    }
}
