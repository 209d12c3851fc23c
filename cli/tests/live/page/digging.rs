//! From a figure to what it is made of, with the mouse and the keyboard.

use super::*;

const SPENT: &str = "#headline .figure";

#[test]
#[ignore = "needs Chromium"]
fn a_day_leads_to_a_cause_and_that_to_a_step() {
    let (_turn, home) = (take_turn(), Home::new());
    home.step("shop", "a", 4 * 24 * 60, 0, 100_000);
    home.step("shop", "b", 2 * 24 * 60, 0, 150_000);
    home.step("blog", "c", 0, 0, 10_000);
    let (_served, mut browser) = open(&home, "--timezone UTC");
    assert_eq!(browser.text(SPENT), "$1.56");

    browser.follow("#trend .zones a:nth-child(2)");
    assert_eq!([browser.text(SPENT), browser.text("#recent .cost")], ["$0.90", "$0.90"]);
    browser.follow("#causes li a");
    assert_eq!(browser.text("[aria-current=page]"), "Breaks");
    // 100,000 tokens written at $6 a million, instead of read at $0.30.
    assert_eq!(browser.text("#list td.waste"), "$0.57");
    browser.follow("#list tbody a");
    assert!(browser.text("#chosen") == "2" && browser.shows("#chosen"));

    for (link, spent) in [("#projects li:nth-child(2) a", "$0.06"), ("#models li a", "$1.56")] {
        browser.visit("/");
        browser.follow(link);
        assert_eq!(browser.text(SPENT), spent);
    }
    assert!(browser.complaints.is_empty(), "{:?}", browser.complaints);
}

#[test]
#[ignore = "needs Chromium"]
fn the_controls_set_keep_and_remove_filters() {
    let (_turn, home) = (take_turn(), Home::new());
    home.step("shop", "a", 20 * 24 * 60, 0, 100_000);
    home.step("shop", "b", 60, 0, 50_000);
    home.step("blog", "c", 0, 0, 10_000);
    let (_served, mut browser) = open(&home, "");
    browser.follow("#filters .choices a:nth-child(2)");
    assert_eq!(browser.text(SPENT), "$0.36");
    browser.activate("#filters summary");
    browser.type_in("[name=project]", "shop");
    browser.follow(".fields button");
    assert_eq!(browser.text(SPENT), "$0.30");
    browser.follow(".masthead a:nth-child(2)");
    assert_eq!(browser.eval("location.search"), "?since=7d&project=shop");

    browser.follow("a.chip");
    assert_eq!(browser.text("#list tbody .id"), "blog");
    browser.follow("#list thead th:nth-child(5) a");
    assert_eq!(browser.text("#list tbody .id"), "shop");
    browser.type_in("[type=search]", "BLOG");
    browser.follow(".search button");
    assert_eq!(browser.eval("location.search"), "?since=7d&sort=cost&q=BLOG");
    assert_eq!(browser.text("#list h2"), "1 session with “BLOG”");

    browser.visit("/?until=soon");
    assert_eq!(browser.eval("performance.getEntriesByType('navigation')[0].responseStatus"), 400);
    assert!(
        browser.shows("[name=until][aria-invalid]") && browser.text("main").contains("is no date")
    );
}

#[test]
#[ignore = "needs Chromium"]
fn a_mark_on_a_long_sessions_chart_opens_its_break() {
    let (_turn, home) = (take_turn(), Home::new());
    write_steps(&home, 1..=900);
    let (_served, mut browser) = open(&home, "");
    browser.follow("#recent tbody a");
    browser.follow("#timeline .marks a:nth-child(3)");
    assert!(browser.text("tr.broken:target th") == "301" && browser.shows("tr:target"));

    browser.open(&home.save("session shop"));
    browser.wait_until("location.protocol == 'file:' && document.readyState == 'complete'");
    browser.click("#timeline .marks a:nth-child(7)");
    browser.wait_until("$('tr.broken:target th')?.textContent == '701'");
    assert!(browser.complaints.is_empty(), "{:?}", browser.complaints);
}

#[test]
#[ignore = "needs Chromium"]
fn sessions_have_a_pager_at_both_ends_and_headings_that_stay() {
    let (_turn, home) = (take_turn(), Home::new());
    (0..70).for_each(|number| {
        home.step(&format!("s{number:02}"), &format!("{number}"), number, 0, 9_000)
    });
    let (_served, mut browser) = open(&home, "");
    browser.visit("/sessions");
    for width in [390, 1200] {
        browser.emulate(width, "light");
        browser.eval("$('#list tbody:nth-of-type(30)').scrollIntoView()");
        assert!(browser.shows("#list thead"), "{width}");
    }
    assert_eq!(browser.text("#list tbody:last-child .id"), "s49");
    browser.follow("#list > .pager .next");
    assert_eq!(browser.text("#list tbody .id"), "s50");
    browser.follow("#list header .previous");
    assert_eq!(browser.text("#list tbody .id"), "s00");
}
