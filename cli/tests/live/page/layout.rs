//! What can be seen: at any width, on paper, and whatever a name holds.

use serde_json::json;

use super::*;

/// The figures, times and counts that are hidden, or cut off by the window's edge.
const OUT_OF_REACH: &str = "[...document.querySelectorAll('main :is(td, th, time, dd)')].filter(it => \
    !it.closest('details, .sub') && (!it.checkVisibility() || it.getBoundingClientRect().right > innerWidth \
    || it.scrollWidth > it.clientWidth + 1 && it.clientWidth)).map(it => it.textContent)";

#[test]
#[ignore = "needs Chromium"]
fn no_view_loses_a_figure_in_a_narrow_window_or_in_print() {
    let (_turn, home) = (take_turn(), Home::new());
    let (_served, mut browser) = open(&home, "--demo");
    let check = |browser: &mut Browser| {
        let address = browser.eval("location.href");
        assert!(browser.text("#sample").contains("sample"), "{address}");
        for (width, scheme, is_light) in [(360, "dark", false), (760, "light", true)] {
            browser.emulate(width, scheme);
            assert_eq!(
                browser.eval("$('html').scrollWidth - $('html').clientWidth"),
                0,
                "{address}"
            );
            assert_eq!(browser.eval(OUT_OF_REACH), json!([]), "{address} at {width}");
            let red = r"getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]";
            assert_eq!(browser.eval(&format!("{red} > 128")), is_light);
        }
        browser.call("Emulation.setEmulatedMedia", json!({"media": "print"}));
        assert_eq!(browser.eval(OUT_OF_REACH), json!([]), "{address} in print");
        browser.emulate(1200, "light");
        assert_eq!(browser.eval("document.querySelectorAll('[title]').length"), 0, "{address}");
    };
    for address in ["/", "/breaks", "/days", "/spend", "/limits", "/sessions"] {
        browser.visit(address);
        check(&mut browser);
    }
    browser.follow("#list tbody a");
    check(&mut browser);
    browser.open(&home.save("report --demo"));
    browser.wait_until("location.protocol == 'file:' && document.readyState == 'complete'");
    check(&mut browser);
    assert!(browser.complaints.is_empty(), "{:?}", browser.complaints);
}

#[test]
#[ignore = "needs Chromium"]
fn a_refused_file_marks_every_view_and_a_saved_file_as_partial() {
    let (_turn, home) = (take_turn(), Home::new());
    home.step("shop", "a", 0, 0, 110_000);
    let (_served, mut browser) = open(&home, "");
    assert_eq!(browser.eval("$('#partial')"), json!(null));

    let task = home.path(".config/Code/User/globalStorage/rooveterinaryinc.roo-cline/tasks/one");
    std::fs::create_dir_all(&task).unwrap();
    std::fs::write(task.join("ui_messages.json"), "no JSON").unwrap();
    browser.wait_until("$('#partial')?.textContent.includes('1 file could not be read')");
    for address in ["/sessions", "/session?agent=claude-code&id=shop", "/?project=none"] {
        browser.visit(address);
        assert!(browser.shows("#partial"), "{address}");
    }
    for command in ["report", "session shop"] {
        let url = home.save(command);
        browser.open(&url);
        browser
            .wait_until(&format!("location.href == {url:?} && document.readyState == 'complete'"));
        assert!(browser.shows("#partial"), "{command}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_name_with_markup_stays_text() {
    const MARKUP: &str = "<img src=x onerror=\"window.ran=1\">&amp;";
    let (_turn, home) = (take_turn(), Home::new());
    let (_served, mut browser) = open(&home, "");
    assert_eq!(browser.text("h1"), "No model calls yet");
    home.step(MARKUP, "first", 0, 0, 100_000);
    browser.wait_until("$('#recent')");
    assert_eq!(browser.text("#recent tbody bdi"), MARKUP);
    browser.follow("#recent tbody a");
    assert!(browser.text("h1").starts_with(MARKUP));
    assert_eq!(browser.eval("document.images.length + (window.ran ?? 0)"), 0);
    assert!(browser.complaints.is_empty(), "{:?}", browser.complaints);
}

#[test]
#[ignore = "needs Chromium"]
fn a_right_to_left_name_and_the_id_beside_it_each_stay_whole() {
    let (_turn, home) = (take_turn(), Home::new());
    home.step_in("/src/מסחר", "7041e9a2", "a", 0, 0, 100_000);
    let (_served, mut browser) = open(&home, "");
    for (address, place) in
        [("/sessions", "#list tbody a"), ("/session?agent=claude-code&id=7041e9a2", "h1")]
    {
        browser.visit(address);
        // Digits would otherwise join the name's direction, and land on its other side.
        let boxes = format!("[...$({place:?}).children].flatMap(it => [...it.getClientRects()])");
        let is_in_order =
            format!("(([name, id, more]) => name.right <= id.left && !more)({boxes})");
        assert_eq!(browser.eval(&is_in_order), true, "{address}");
    }
}
