//! The web page in a browser. `cargo test -p stepfeed --test live -- --ignored` runs these.

use crate::browser::Browser;
use crate::process::{Home, Process};

/// A session's id, and so the name of its project.
const MARKUP: &str = "<img src=x onerror=\"window.ran=1\">&amp;";
const IS_LIVE: &str = "$('#connection').textContent == 'live'";

fn open(home: &Home, args: &str) -> (Process, Browser) {
    let server = home.stepfeed(format!("serve --listen 0 {args}").trim());
    let mut browser = Browser::start();
    browser.emulate(1200, "light");
    browser.open(server.out.line().split(' ').next_back().unwrap());
    browser.wait_until(IS_LIVE);
    (server, browser)
}

#[test]
#[ignore = "needs Chromium"]
fn steps_show_up_live_and_a_name_with_markup_stays_text() {
    let home = Home::new();
    let prices = r#"{"claude-sonnet-4-5":
        {"input_mtok": 0, "output_mtok": 0, "cache_read_mtok": 1, "cache_write_mtok": 20}}"#;
    std::fs::write(home.path("prices.json"), prices).unwrap();
    let (_server, mut browser) = open(&home, "--prices prices.json");
    assert_eq!(browser.eval("$('h1').textContent"), "No model calls yet");
    assert_eq!(browser.eval("location.search"), "", "the token leaves the address bar");

    home.step(MARKUP, "first", 90, 0, 100_000);
    browser.wait_until("$('h1').textContent == 'Spent $2.00. No cache breaks.'");
    assert_eq!(browser.eval("$('#recent td').textContent"), MARKUP);

    browser.activate("#recent tbody a");
    browser.wait_until(&format!("$('#timeline') && {IS_LIVE}"));
    home.step(MARKUP, "second", 0, 0, 100_000);
    browser.wait_until("$('#breaks')?.textContent.includes('idle 1 h 30 min, cache lives 1 h')");
    assert_eq!(browser.eval("$('#breaks td.waste').textContent"), "$1.90");
    assert!(browser.eval("$('h1').textContent").as_str().unwrap().starts_with(MARKUP));
    assert_eq!(browser.eval("document.images.length + (window.ran ?? 0)"), 0);
    assert!(browser.complaints.is_empty(), "{:?}", browser.complaints);
}

#[test]
#[ignore = "needs Chromium"]
fn an_update_keeps_the_place_the_focus_and_what_is_open() {
    let home = Home::new();
    (0..60).for_each(|number| home.step("shop", &number.to_string(), 5, 50_000, 0));
    let (_server, mut browser) = open(&home, "");
    browser.activate("summary");
    home.step("shop", "more", 4, 50_000, 0);
    browser.wait_until("$('hgroup').textContent.includes('61 steps')");
    assert_eq!(browser.eval("$('details').open && document.activeElement == $('summary')"), true);

    browser.activate("#recent tbody a");
    browser.wait_until(&format!("$('#timeline') && {IS_LIVE}"));
    let place = "$('#call-30').getBoundingClientRect().top";
    for (id, rows) in [("miss", 1), ("another", 2)] {
        browser.eval("$('#breaks a')?.focus(), $('#call-28').scrollIntoView()");
        let before = browser.eval(place).as_f64().unwrap();
        // Each adds to the table of breaks, which lies above the steps.
        home.step("shop", id, 3 - rows, 0, 50_000);
        browser.wait_until(&format!("$('#breaks tbody')?.rows.length == {rows}"));
        assert!((browser.eval(place).as_f64().unwrap() - before).abs() <= 1.0);
    }
    assert_eq!(browser.eval("document.activeElement == $('#breaks a')"), true);
}

#[test]
#[ignore = "needs Chromium"]
fn a_stream_of_steps_is_fetched_once_a_second_at_most() {
    let home = Home::new();
    let (_server, mut browser) = open(&home, "");
    for number in 0..30 {
        home.step("shop", &number.to_string(), 0, 50_000, 0);
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    browser.wait_until("$('hgroup')?.textContent.includes('30 steps')");
    let fetches = "performance.getEntriesByName(location.href, 'resource').map(it => it.startTime)";
    let starts: Vec<f64> = serde_json::from_value(browser.eval(fetches)).unwrap();
    assert!(starts.len() > 1 && starts.windows(2).all(|pair| pair[1] - pair[0] >= 990.0));
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_outlasts_a_restart_of_the_server() {
    let home = Home::new();
    let (mut server, mut browser) = open(&home, "");
    server.signal("TERM").ending();
    browser.wait_until("$('#connection').textContent .startsWith('offline')");
    home.step("shop", "meanwhile", 0, 0, 100);
    let port = browser.eval("Number(location.port)");
    let _server = home.stepfeed(&format!("serve --listen {port}"));
    browser.wait_until(&format!("$('#recent') && {IS_LIVE}"));
}

#[test]
#[ignore = "needs Chromium"]
fn each_view_fits_a_narrow_window_in_light_and_dark() {
    let home = Home::new();
    let (_server, mut browser) = open(&home, "--demo");
    let check = |browser: &mut Browser| {
        for (width, scheme, is_light) in [(360, "dark", false), (700, "light", true)] {
            browser.emulate(width, scheme);
            let overflow = "$('html').scrollWidth - $('html').clientWidth";
            assert_eq!(browser.eval(overflow), 0, "{}", browser.eval("location.href"));
            let red = r"getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]";
            assert_eq!(browser.eval(&format!("{red} > 128")), is_light);
        }
    };
    check(&mut browser);
    for (link, arrival) in [("#recent header a", "#sessions"), ("tbody a", "#subagents")] {
        browser.activate(link);
        browser.wait_until(&format!("$('{arrival}') && {IS_LIVE}"));
        check(&mut browser);
    }

    let file = home.stepfeed("session 7c41 --demo --format html").out.rest().join("\n");
    std::fs::write(home.path("session.html"), file).unwrap();
    browser.open(&format!("file://{}", home.path("session.html").display()));
    browser.wait_until("location.protocol == 'file:' && document.readyState == 'complete'");
    check(&mut browser);
    browser.activate("#breaks a");
    browser.wait_until("$('tr.broken:target')");
    assert!(browser.complaints.is_empty(), "{:?}", browser.complaints);
}
