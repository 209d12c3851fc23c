//! The figures, and that each leads to what it is made of.

use stepfeed_page::insight::{Call, CallKind, demo};

use crate::support::*;

/// The second step pays again for 200,000 tokens.
fn one_break(model: &str) -> [Call; 2] {
    [0, 1]
        .map(|at| labelled(step("s", NOW_MS + at, 0, 200_000), |it| it.model = Some(model.into())))
}

#[test]
fn the_figures_follow_the_prices() {
    let served = Served::new(one_break(SONNET));
    for address in ["/", SESSION] {
        assert_eq!(headline(&served.page(address)), ["$1.50", "$0.69", "0%", "1"]);
    }
    for address in ["/sessions", "/days", "/spend?by=model"] {
        assert_eq!(rows(&served.page(address))[0][1..], ["2", "0%", "1", "$1.50", "$0.69"]);
    }
    assert_eq!(rows(&served.page("/breaks"))[0][1..], ["200k", "$0.69"]);
}

#[test]
fn what_is_unknown_or_unpriced_is_never_zero() {
    let mut silent = one_break("homemade");
    silent.iter_mut().for_each(|call| call.tokens.cache_read = None);
    for (calls, figures) in [
        (one_break("homemade"), ["unpriced", "unpriced", "0%", "1"]),
        (silent, ["unpriced", "-", "-", "-"]),
    ] {
        for document in files(&calls) {
            assert_eq!(headline(&document), figures);
            assert!(!document.contains("$0"));
        }
        let served = Served::new(calls);
        for address in
            ["/", "/sessions", "/breaks", "/days", "/spend", "/limits?harness=pi", SESSION]
        {
            assert!(!served.page(address).contains("$0"), "{address}");
        }
    }
}

#[test]
fn every_period_and_group_opens_an_overview_with_its_own_figures() {
    let served = Served::new(demo::sessions(NOW_MS).concat());
    let periods = ["hour", "day", "week", "month"].map(|it| format!("/days?per={it}"));
    let groups = ["project", "model", "harness,version"].map(|it| format!("/spend?by={it}"));
    for list in periods.iter().chain(&groups) {
        // The last two cut a period.
        for filter in ["", "&harness=claude-code,codex", "&since=3000min", "&until=1500min"] {
            let document = served.page(&format!("{list}{filter}"));
            let table = between(section(&document, "list"), "<tbody>", "</tbody>")[0];
            for (markup, cells) in
                between(table, "<tr", "</tr>").into_iter().zip(rows(table)).take(8)
            {
                let link = &links(markup)[0];
                let expected = [4, 5, 2, 3].map(|column| cells[column].clone());
                assert_eq!(headline(&served.page(link)), expected, "{list}{filter} to {link}");
            }
        }
    }
}

#[test]
fn a_day_shows_only_that_days_part_of_a_session() {
    let served = Served::new([step("s", NOW_MS - DAY_MS, 0, 40_000), step("s", NOW_MS, 0, 80_000)]);
    let days = links(between(section(&served.page("/"), "trend"), "class=\"zones\"", "</svg>")[0]);
    assert_eq!(
        days,
        ["/?since=2027-01-14&until=2027-01-14", "/?since=2027-01-15&until=2027-01-15"]
    );
    for (day, cost) in days.iter().zip(["$0.15", "$0.30"]) {
        assert_eq!(rows(section(&served.page(day), "recent"))[0][4], cost);
    }
}

#[test]
fn a_cause_opens_its_breaks_and_a_finding_its_sessions() {
    let served = Served::new(demo::sessions(NOW_MS).concat());
    let front = served.page("/");
    let causes = between(section(&front, "causes"), "<li>", "</li>");
    assert!(causes.len() > 1);
    for cause in causes {
        let breaks = served.page(&links(cause)[0]);
        let same = between(section(&breaks, "causes"), "<li>", "</li>");
        assert_eq!(same.into_iter().map(text).collect::<Vec<_>>(), [text(cause)]);
        assert!(text(cause).contains(&format!(" {} break", rows(&breaks).len())));
    }
    for finding in links(section(&front, "findings")) {
        assert!(!rows(&served.page(&finding)).is_empty(), "{finding}");
    }
}

#[test]
fn a_limit_window_opens_the_sessions_that_used_it() {
    let hour_ms = DAY_MS / 24;
    let steps = [("early", 9, 40_000), ("both", 8, 40_000), ("both", 1, 80_000)];
    let served =
        Served::new(steps.map(|(id, hours, size)| step(id, NOW_MS - hours * hour_ms, 0, size)));
    assert!(served.page("/limits").contains("These agents record no limits"));
    let list = served.page("/limits?harness=pi&q=5+h+23%3A00");
    assert!(text(section(&list, "now")).contains("$0.30 spent"));
    let window = links(between(section(&list, "list"), "<tbody>", "</tbody>")[0]);
    let sessions = rows(&served.page(&window[0]));
    assert_eq!(Vec::from_iter(sessions.iter().map(|row| &row[4])), ["$0.15", "$0.15"]);
}

#[test]
fn tags_group_and_filter_and_a_group_narrows_a_wider_filter() {
    let by_user = |user: &str, size| {
        labelled(step(user, NOW_MS, 0, size), |it| it.tags = Some(format!("user={user}")))
    };
    let served =
        Served::new([by_user("ana", 80_000), by_user("bo", 40_000), step("s", NOW_MS, 0, 40_000)]);
    assert!(links(&served.page("/spend")).contains(&"/spend?by=tag%3Auser".to_owned()));
    let users = served.page("/spend?by=tag:user&tag=user=ana,bo");
    assert_eq!(rows(&users).len(), 2);
    let ana = &links(between(&users, "<tbody>", "</tbody>")[0])[0];
    assert_eq!(headline(&served.page(ana))[0], "$0.30");
}

#[test]
fn a_warm_cache_is_at_the_top_until_it_goes_cold() {
    let mut served = Served::new([step("s", NOW_MS - 60_000, 0, 100_000)]);
    let now = text(section(&served.page("/"), "now"));
    // Written again at $3.75 a million, where reading costs $0.30.
    assert!(now.contains("Warm for 4 min, until 08:04") && now.contains("$0.35 at stake"), "{now}");
    assert!(served.page(SESSION).contains(&format!("data-until=\"{}\"", NOW_MS + 240_000)));
    served.now_ms += 300_000;
    assert!(section(&served.page("/"), "now").contains("no session"));
    assert!(served.page(SESSION).contains("cold for 1 min"));
}

#[test]
fn a_lifetime_that_was_asked_for_counts_down_exactly() {
    let call = labelled(step("s", NOW_MS, 0, 100_000), |it| it.cache_ttl_ms = Some(1_200_000));
    let now = text(section(&Served::new([call]).page("/"), "now"));
    assert!(now.contains("Warm for 20 min"), "{now}");
}

#[test]
fn years_of_history_have_every_day_and_an_axis_with_years() {
    let served =
        Served::new((0..1_000).map(|day| step(&day.to_string(), NOW_MS - day * DAY_MS, 0, 9_000)));
    let axis = |address| text(between(&served.page(address), "class=\"ticks\"", "</svg>")[0]);
    assert!(["2024", "2025", "2026"].iter().all(|year| axis("/").contains(year)));
    assert!(axis("/days").contains("Oct 8 2026"));
    let pages = served.crawl("/days?page=1", |link| link.starts_with("/days?page="));
    assert_eq!(pages.values().flat_map(|page| rows(page)).count(), 1_000);
}

#[test]
fn names_stay_text_and_any_id_can_be_linked() {
    let name = "</title><x y=\"'&#%+, ?/../\u{202e}\x1b";
    let sessions = demo::sessions(NOW_MS);
    let rename = |call: &Call| {
        labelled(call.clone(), |it| *it = it.map(|text| format!("{name}{text}{name}<x")))
    };
    let served = Served::new(sessions.iter().flatten().map(rename));
    let mut documents = served
        .crawl("/sessions", |link| link.starts_with("/session?") && link.matches('&').count() == 1);
    assert_eq!(documents.len(), 1 + sessions.len());
    let front = links(&served.page("/"));
    documents.extend(front.into_iter().map(|link| (link.clone(), served.page(&link))));
    for (address, document) in documents {
        assert!(!document.contains("<x") && !document.contains(['\u{202e}', '\x1b']), "{address}");
        assert!(!document.contains("No step matches"), "{address}");
    }
}

#[test]
fn extreme_calls_still_make_every_view() {
    let cost_only =
        Call { kind: CallKind::CostOnly, cost_usd: Some(1e300), ..step("s", NOW_MS, 0, 0) };
    let far_apart = vec![step("s", 0, 0, 0), step("s", u64::MAX, u64::MAX, u64::MAX)];
    for calls in [vec![cost_only], vec![step("s", 0, 0, 0)], far_apart] {
        let served = Served::new(calls.clone());
        let views =
            ["/", SESSION, "/days", "/days?per=hour", "/breaks", "/spend", "/limits?harness=pi"];
        for document in files(&calls).into_iter().chain(views.map(|it| served.page(it))) {
            assert!(
                document.len() < 60_000 && !document.contains("NaN") && !document.contains("inf%")
            );
        }
    }
}

#[test]
fn the_sample_says_so_and_the_menu_marks_the_view() {
    let mut served = Served::new(one_break(SONNET));
    assert!(!served.page("/").contains("This is a sample"));
    served.site.is_sample = true;
    for (address, entry) in [("/", "Overview"), ("/breaks", "Breaks"), (SESSION, "Sessions")] {
        let document = served.page(address);
        assert!(document.contains("This is a sample"));
        assert_eq!(between(&document, "aria-current=\"page\">", "<"), [entry]);
    }
}
