//! The web page in a browser. `cargo test -p stepfeed --test live -- --ignored` runs these.

mod access;
mod digging;
mod layout;
mod updates;

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::browser::Browser;
use crate::process::{Home, Process};

const IS_LIVE: &str = "$('#connection').className == 'live'";

/// A running `serve`.
struct Served {
    process: Process,
    link: String,
    origin: String,
}

fn serve(home: &Home, args: &str) -> Served {
    let listen = if args.contains("--listen") { "" } else { "--listen 0" };
    let process = home.stepfeed(format!("serve {listen} {args}").replace("  ", " ").trim());
    let link = process.out.line().split(' ').next_back().unwrap().to_owned();
    Served { process, origin: link.split("/?").next().unwrap().to_owned(), link }
}

/// Browsers are heavy, so the tests take turns.
fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn open(home: &Home, args: &str) -> (Served, Browser) {
    let (served, mut browser) = (serve(home, args), Browser::start());
    browser.emulate(1200, "light");
    browser.open(&served.link);
    browser.wait_until(IS_LIVE);
    (served, browser)
}

impl Browser {
    /// Opens an address below the page's root.
    fn visit(&mut self, address: &str) {
        self.eval(&format!(
            "window.isOld = true, location.assign($('header').dataset.root + {address:?})"
        ));
        self.arrive();
    }

    /// Clicks, and waits for the next page.
    #[track_caller]
    fn follow(&mut self, selector: &str) {
        self.eval("window.isOld = true");
        self.click(selector);
        self.arrive();
    }

    #[track_caller]
    fn arrive(&mut self) {
        self.wait_until("!window.isOld && document.readyState == 'complete'");
    }

    fn text(&mut self, selector: &str) -> String {
        self.eval(&format!("$({selector:?}).textContent")).as_str().unwrap_or_default().to_owned()
    }

    /// Whether the middle of an element is in the window, with nothing over it.
    fn shows(&mut self, selector: &str) -> bool {
        let hit = "(it, box) => it.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))";
        self.eval(&format!("({hit})($({selector:?}), $({selector:?}).getBoundingClientRect())"))
            == true
    }

    fn top_of(&mut self, selector: &str) -> i64 {
        self.eval(&format!("Math.round($({selector:?}).getBoundingClientRect().top)"))
            .as_i64()
            .unwrap()
    }
}

/// Steps of the session `shop`, of which the 101st, the 201st and so on are breaks.
fn write_steps(home: &Home, numbers: std::ops::RangeInclusive<u64>) {
    for number in numbers {
        let read = if number % 100 == 1 { 0 } else { 50_000 };
        home.step("shop", &format!("{number:05}"), 0, read, 50_000 - read);
    }
}
