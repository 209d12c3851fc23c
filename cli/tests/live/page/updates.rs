//! An open page while agents work, and while the server does not.

use super::*;

const SESSION: &str = "/session?agent=claude-code&id=shop";

fn wait_for_steps(browser: &mut Browser, count: u64) {
    browser.wait_until(&format!("$('#newer').dataset.steps == {count}"));
}

#[test]
#[ignore = "needs Chromium"]
fn the_place_the_outline_and_the_focus_hold_and_a_cue_offers_the_new_steps() {
    let (_turn, home) = (take_turn(), Home::new());
    write_steps(&home, 1..=300);
    let (_served, mut browser) = open(&home, "");
    browser.visit(&format!("{SESSION}&page=1#step-105"));
    browser.eval("$('#breaks tbody a').focus({preventScroll: true})");
    let (before, focused) =
        (browser.top_of("#step-105"), browser.eval("document.activeElement.href"));
    // The first of them adds to the table of breaks, which lies above the steps.
    write_steps(&home, 301..=303);
    wait_for_steps(&mut browser, 303);
    assert!(browser.top_of("#step-105").abs_diff(before) <= 1);
    assert_eq!(browser.eval("getComputedStyle($('#step-105')).outlineStyle"), "solid");
    assert_eq!(browser.eval("document.activeElement.href"), focused);
    assert_eq!(browser.text("#newer"), "3 new steps ↓");
    browser.follow("#newer");
    assert!(browser.shows("#step-303") && !browser.shows("#newer"));
}

#[test]
#[ignore = "needs Chromium"]
fn after_last_the_end_is_followed_until_the_page_is_full() {
    let (_turn, home) = (take_turn(), Home::new());
    write_steps(&home, 1..=370);
    let (_served, mut browser) = open(&home, "");
    browser.visit(&format!("{SESSION}&page=1"));
    browser.follow(".pager .last");
    write_steps(&home, 371..=395);
    wait_for_steps(&mut browser, 395);
    assert!(browser.shows("#step-395"));

    // Opened with no page named, it still stays on the page that it shows.
    browser.visit(SESSION);
    write_steps(&home, 396..=402);
    wait_for_steps(&mut browser, 402);
    assert!(browser.text("#steps-2 h2") == "Steps 201 to 400" && browser.shows("#newer"));
}

#[test]
#[ignore = "needs Chromium"]
fn the_label_is_always_in_sight_and_true() {
    let (_turn, home) = (take_turn(), Home::new());
    write_steps(&home, 1..=150);
    let (mut served, mut browser) = open(&home, "");
    let label_is = |state| format!("$('#connection').className == '{state}'");
    browser.visit(SESSION);
    for width in [390, 1200] {
        browser.emulate(width, "light");
        browser.eval("$('#step-70').scrollIntoView()");
        assert!(browser.shows("#connection"), "{width}");
    }

    browser.eval("getSelection().selectAllChildren($('h1'))");
    write_steps(&home, 151..=151);
    browser.wait_until(&label_is("paused"));
    assert_eq!(browser.eval("getSelection().toString()"), "shop shop");
    browser.eval("getSelection().removeAllRanges()");
    browser.wait_until(&format!("{IS_LIVE} && $('#step-151')"));

    served.process.signal("STOP");
    browser.wait_until(&label_is("waiting"));
    served.process.signal("CONT");
    browser.wait_until(IS_LIVE);

    served.process.signal("TERM").ending();
    browser.wait_until(&label_is("offline"));
    write_steps(&home, 152..=152);
    let _again = serve(&home, &format!("--listen {}", browser.eval("Number(location.port)")));
    browser.wait_until(&format!("{IS_LIVE} && $('#step-152')"));
}

#[test]
#[ignore = "needs Chromium"]
fn a_forgotten_session_goes() {
    let (_turn, home) = (take_turn(), Home::new());
    write_steps(&home, 1..=3);
    let (_served, mut browser) = open(&home, "");
    browser.visit(SESSION);
    assert_eq!(home.stepfeed("forget --session shop --yes").ending().0, Some(0));
    browser.wait_until("$('h1').textContent == 'No such session'");
}

#[test]
#[ignore = "needs Chromium"]
fn the_countdown_runs_and_an_update_keeps_what_is_being_typed() {
    let (_turn, home) = (take_turn(), Home::new());
    home.step("shop", "a", 20, 0, 100_000);
    let (_served, mut browser) = open(&home, "");
    let left = browser.text("#now [data-until]");
    assert!(
        left.starts_with("39 min ") && browser.text("#now").contains("$0.57 at stake"),
        "{left}"
    );
    browser.wait_until(&format!("$('#now [data-until]').textContent != {left:?}"));

    browser.click("#filters summary");
    browser.type_in("[name=project]", "sh");
    for number in 0..20 {
        home.step("blog", &number.to_string(), 0, 50_000, 0);
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    browser.wait_until("$('hgroup').textContent.includes('21 steps')");
    assert_eq!(browser.eval("document.activeElement.value"), "sh");
    let fetches = "performance.getEntriesByName(location.href, 'resource').map(it => it.startTime)";
    let starts: Vec<f64> = serde_json::from_value(browser.eval(fetches)).unwrap();
    assert!(starts.len() > 1 && starts.windows(2).all(|pair| pair[1] - pair[0] >= 990.0));
}
