//! Random rows and requests come back from the reference crate with equal bytes.
#![cfg(test)]

use cortexkit_usage_steps as reference;
use proptest::option::of;
use proptest::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use stepfeed_contract::{
    Cursor, HistoryStep, Judgement, ReadReply, ReadRequest, Step, StepRow, StepSource,
    SubscribeRequest, Tokens,
};

fn comes_back<Theirs, Ours>(value: &Ours)
where
    Theirs: Serialize + DeserializeOwned,
    Ours: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug,
{
    let sent = serde_json::to_string(value).unwrap();
    let theirs: Theirs = serde_json::from_str(&sent).unwrap();
    let returned = serde_json::to_string(&theirs).unwrap();
    assert_eq!(returned, sent);
    assert_eq!(&serde_json::from_str::<Ours>(&returned).unwrap(), value);
}

fn text() -> impl Strategy<Value = String> {
    prop::collection::vec(any::<char>(), 0..6).prop_map(String::from_iter)
}

fn word<T>(known: &'static [&'static str]) -> impl Strategy<Value = T>
where
    T: for<'a> From<&'a str> + std::fmt::Debug,
{
    prop_oneof![prop::sample::select(known).prop_map(str::to_owned), text()]
        .prop_map(|word| T::from(&word))
}

prop_compose! {
    fn row()(
        [cursor, harness, step_ref, session] in prop::array::uniform(text()),
        [run_id, provider, model, served, finish] in prop::array::uniform(of(text())),
        applied in of(word(&["fast", "ultrafast", "flex"])),
        [input, cache_read, cache_write, cache_write_5m, cache_write_1h, output, reasoning,
            context_limit, request_body_len] in any::<[Option<u64>; 9]>(),
        occurred_at_ms in any::<u64>(),
        quotient in of((any::<u32>(), 1..u32::MAX)),
        source in word(&["file", "runner"]),
        verdict in word(&["cold_start", "stable", "warning", "bust", "full_bust", "unknown"]),
        request_size in of(word(&["smaller", "not_smaller"])),
        prompt_dropped in any::<bool>(),
    ) -> StepRow {
        let tokens = Tokens {
            input, cache_read, cache_write, cache_write_5m, cache_write_1h, output, reasoning,
        };
        let step = Step {
            harness, source, step_ref, session, run_id, occurred_at_ms, provider, model,
            service_tier_applied: applied, service_tier_served: served, tokens, finish,
            context_limit, request_body_len, ..Step::default()
        };
        let retention = quotient.map(|(read, expected)| f64::from(read) / f64::from(expected));
        let judgement = Judgement { verdict, retention, prompt_dropped, request_size, cause: None };
        StepRow::new(Cursor::new(cursor), step, judgement)
    }
}

proptest! {
    #[test]
    fn rows(row in row()) {
        comes_back::<reference::StepRow, _>(&row);
        reference::StepRow::check_closed(&serde_json::to_value(&row)?)?;
    }

    #[test]
    fn members_that_it_does_not_know_leave_the_rest_as_it_was(row in row()) {
        let mut newer = row.clone();
        (newer.system_digest, newer.cause) = (Some("9f2c".into()), Some("unexplained".into()));
        let theirs: reference::StepRow = serde_json::from_str(&serde_json::to_string(&newer)?)?;
        prop_assert_eq!(serde_json::to_string(&theirs)?, serde_json::to_string(&row)?);
    }

    #[test]
    fn the_history_loses_only_a_rows_cursor(mut row in row(), is_announced: bool, number: u64) {
        row.source = if is_announced { StepSource::Runner } else { StepSource::File };
        let sent = serde_json::to_string(&HistoryStep::new(number, row.clone()))?;
        let back = serde_json::from_str::<HistoryStep>(&sent)?.into_row(&row.harness, &row.session);
        row.cursor = Cursor::new(number.to_string());
        prop_assert_eq!(back, row);
    }

    #[test]
    fn replies(rows in prop::collection::vec(row(), 0..3), next in of(text()), through in text()) {
        let reply = ReadReply { rows, next: next.map(Cursor::new), through: Cursor::new(through) };
        comes_back::<reference::ReadReply, _>(&reply);
    }

    #[test]
    fn requests([after, harness, session] in prop::array::uniform(of(text())), limit: Option<u32>) {
        let subscribe = SubscribeRequest { harness: harness.clone(), session: session.clone() };
        comes_back::<reference::SubscribeRequest, _>(&subscribe);
        let read = ReadRequest { after: after.map(Cursor::new), limit, harness, session };
        comes_back::<reference::ReadRequest, _>(&read);
    }
}
