//! For any filters, the web page's figures are the commands'.

use serde_json::Value;
use stepfeed_feed::Feed;
use stepfeed_insight::wording::{percent, thousands};
use stepfeed_insight::{Usd, demo};
use stepfeed_page::{Outcome, Request, Site};

use crate::home::{Home, NOW_MS};

/// Up to three filters, with values that some call of the sample has.
fn random_filters(random: &mut fastrand::Rng) -> Vec<(&'static str, String)> {
    let calls = demo::sessions(NOW_MS).concat();
    let labels = &calls[random.usize(..calls.len())].labels;
    let mut filters = vec![
        ("since", Some(format!("2026-12-{}T{:02}:30", random.u8(12..17), random.u8(..24)))),
        ("until", Some(format!("2026-12-{}", random.u8(17..21)))),
        ("harness", Some(format!("{},codex", labels.harness))),
        ("project", labels.project.as_deref().and_then(|it| it.rsplit('/').next()).map(Into::into)),
        ("model", labels.model.clone()),
        ("session", Some(labels.session[..4].to_owned())),
        ("cause", Some("expired,unexplained".to_owned())),
    ];
    random.shuffle(&mut filters);
    filters
        .into_iter()
        .take(random.usize(1..4))
        .filter_map(|(name, it)| Some((name, it?)))
        .collect()
}

fn texts<'a>(markup: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = String> {
    let words = |rest: &str| rest.split('>').skip(1).flat_map(|it| it.split('<').next()).collect();
    // A plus marks a sum with an unpriced part, which a record has as a member of its own.
    let plain = |text: String| text.replace("&lt;", "<").trim_end_matches(['+', '?']).to_owned();
    markup.split(start).skip(1).flat_map(move |rest| rest.split(end).next()).map(words).map(plain)
}

/// The figures of each row of a view's list, in an order that does not depend on the list's.
fn figures(document: &str, columns: &[usize]) -> Vec<Vec<String>> {
    let rows = document.split("<tr id=").skip(1).flat_map(|rest| rest.split("</tr>").next());
    let cells = rows.map(|row| Vec::from_iter(texts(row, "<td", "</td>")));
    sorted(cells.map(|cells| columns.iter().map(|&column| known(&cells[column])).collect()))
}

fn sorted(rows: impl Iterator<Item = Vec<String>>) -> Vec<Vec<String>> {
    let mut rows = Vec::from_iter(rows);
    rows.sort();
    rows
}

/// A record leaves out what is unknown, and the page has words for it.
fn known(figure: &str) -> String {
    match figure {
        "unpriced" => "-",
        "expected" => "$0.00",
        figure => figure,
    }
    .to_owned()
}

fn dollars(amount: &Value) -> String {
    amount.as_f64().map_or("-".to_owned(), |it| Usd::from_dollars(it).to_string())
}

/// Steps, hits, cost and waste.
fn totals(record: &Value) -> Vec<String> {
    let (steps, hits) = (record["steps"].as_u64().unwrap(), record["hit_ratio"].as_f64());
    vec![
        thousands(steps),
        percent(hits),
        dollars(&record["cost_usd"]),
        dollars(&record["wasted_usd"]),
    ]
}

#[test]
fn for_random_filters_the_page_has_the_commands_figures() {
    let seed = std::env::var("PROPTEST_RNG_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (home, mut random) = (Home::sample(), fastrand::Rng::with_seed(seed));
    let store = Feed::open(home.path("store.db")).unwrap();
    let mut compared = 0;
    for _ in 0..25 {
        let filters = random_filters(&mut random);
        let query: String = filters.iter().map(|(name, it)| format!("&{name}={it}")).collect();
        let options: String = filters.iter().map(|(name, it)| format!(" --{name} {it}")).collect();
        let page = |view: &str| {
            let response = Site::default()
                .respond(&store, &Request::new(&format!("{view}{query}"), NOW_MS))
                .unwrap();
            assert_eq!(response.outcome, Outcome::Found, "{view}{query}");
            response.body
        };
        let records = |command: &str| {
            let lines = home.run(&format!("{command}{options} --format ndjson")).stdout;
            Vec::from_iter(lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()))
        };

        for (view, command) in [
            ("/days?", "daily"),
            ("/days?per=week", "weekly"),
            ("/spend?by=model", "monthly --by model"),
        ] {
            assert_eq!(
                figures(&page(view), &[0, 1, 3, 4]),
                sorted(records(command).iter().map(totals)),
                "{view}{query}"
            );
        }
        let wastes = records("breaks").into_iter().map(|found| vec![dollars(&found["wasted_usd"])]);
        assert_eq!(figures(&page("/breaks?limit=all"), &[1]), sorted(wastes), "{query}");

        let table = home.run(&format!("report{options}")).stdout.replace('\n', " ");
        let summary = texts(&page("/?"), "<h1", "</h1>").collect::<String>();
        assert!(
            table.contains(&summary) || table.is_empty() && summary.starts_with("No step"),
            "{query}"
        );
        if !table.is_empty() {
            assert!(page("/sessions?").contains(&summary.replace('<', "&lt;")), "{query}");
            compared += 1;
        }
    }
    assert!(compared > 5);
}
