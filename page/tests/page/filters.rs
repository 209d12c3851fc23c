//! Query parameters, and addresses that lead nowhere.

use stepfeed_page::Outcome;
use stepfeed_page::insight::{Field, Filter, TimeZone, demo};

use crate::support::*;

const VIEWS: [&str; 6] = ["/", "/sessions", "/breaks", "/days", "/spend", "/limits"];

fn three_days() -> Served {
    Served::new((0..3).map(|day| step(&format!("day{day}"), NOW_MS - day * DAY_MS, 0, 40_000)))
}

fn spent(served: &Served, address: &str) -> String {
    headline(&served.page(address))[0].clone()
}

#[test]
fn every_link_keeps_the_filters_as_they_were_typed() {
    let served = Served::new(demo::sessions(NOW_MS).concat());
    let front = served.page("/?since=7d&harness=claude-code");
    let session =
        links(section(&front, "recent")).into_iter().find(|it| it.starts_with("/session?"));
    let views = VIEWS.map(|view| format!("{view}?since=7d&harness=claude-code"));
    for address in views.into_iter().chain(session) {
        let document = served.page(&address);
        let menu = between(&document, "aria-label=\"Views\"", "</nav>")[0];
        let main = between(&document, "<main", "</main>")[0];
        for link in links(menu).into_iter().chain(links(main)) {
            // A day stands in for the week around it, and one link offers the whole session.
            let has_dates = link.contains("since=7d") || link.contains("until=20");
            let is_kept = has_dates && link.contains("harness=") && link.contains("claude-code");
            assert!(is_kept || link.starts_with("/session?agent="), "{address} to {link}");
        }
    }
}

#[test]
fn relative_dates_move_with_the_clock() {
    let mut served = three_days();
    assert_eq!(spent(&served, "/?since=36h"), "$0.30");
    served.site.filters = vec![("since".into(), "36h".into())];
    assert_eq!(spent(&served, "/"), "$0.30");
    served.now_ms += DAY_MS;
    assert_eq!(spent(&served, "/"), "$0.15");
}

#[test]
fn an_address_only_narrows_what_the_site_has() {
    let mut served = three_days();
    served.site.analyst.filter = Filter::default().since(NOW_MS - DAY_MS);
    served.site.filters = vec![("session".into(), "day1,day2".into())];
    assert_eq!(spent(&served, "/?since=1y&session=day"), "$0.15");
    assert!(served.page("/?session=day0").contains("No step matches"));
    for hidden in ["day0", "day2"] {
        assert_eq!(
            served.get(&format!("/session?agent=pi&id={hidden}")).outcome,
            Outcome::NotFound
        );
    }
    assert!(text(&served.page("/")).contains("served with since 2027-01-14 08:00"));
}

#[test]
fn a_wrong_value_is_refused_by_name_on_every_view() {
    let served = three_days();
    for view in VIEWS.into_iter().chain(["/session", "/finding"]) {
        for (query, name) in [
            ("since=soon", "since"),
            ("since=today&until=2020-01-01", "since"),
            ("harness=nobody", "harness"),
            ("cause=gremlins", "cause"),
            ("project=/", "project"),
            ("colour=red", "colour"),
            ("sort=size", "sort"),
            ("by=weather", "by"),
            ("per=decade", "per"),
            ("page=0", "page"),
            ("limit=-1", "limit"),
        ] {
            let response = served.get(&format!("{view}?{query}"));
            assert_eq!(response.outcome, Outcome::Invalid, "{view}?{query}");
            assert!(response.body.contains(&format!("<code>{name}</code>: ")), "{view}?{query}");
        }
    }
    assert_eq!(served.get(&format!("/?model={}", "x".repeat(9_000))).outcome, Outcome::Invalid);
}

#[test]
fn a_forms_blank_fields_ask_for_nothing() {
    assert_eq!(spent(&three_days(), "/?since=&until=+&harness=&project="), "$0.45");
}

#[test]
fn the_time_zone_applies_and_is_named() {
    let mut served = Served::new([step("s", NOW_MS, 0, 40_000)]);
    served.site.analyst.time_zone = TimeZone::fixed(jiff::tz::offset(-9));
    let front = served.page("/?since=2027-01-14&until=2027-01-14");
    assert!(front.contains("1 step in 1 session of pi, 2027-01-14.") && front.contains("UTC-09"));
}

#[test]
fn an_empty_view_says_what_to_try() {
    let mut filtered = three_days();
    filtered.site.analyst.filter = Filter::default().with(Field::Project, Some("shop"));
    for view in VIEWS {
        assert!(Served::new([]).page(view).contains("stepfeed serve --demo"), "{view}");
        let document = filtered.page(view);
        assert!(
            document.contains("No step matches") && document.contains("project shop"),
            "{view}"
        );
    }
    for (address, heading) in [
        (SESSION, "No such session"),
        ("/session", "No such session"),
        ("/finding?id=x", "No such finding"),
        ("/nowhere?since=soon", "Nothing at this address"),
    ] {
        let response = three_days().get(address);
        assert!(
            response.outcome == Outcome::NotFound && response.body.contains(heading),
            "{address}"
        );
    }
}
