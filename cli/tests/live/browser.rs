//! One tab of headless Chromium, driven through the DevTools protocol on a pipe.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::{Value, json};

use crate::process::{Home, PATIENCE, eventually};

/// Chromium takes commands on descriptor 3, and answers on 4.
const WITH_PIPES: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#;
const FLAGS: &str = "--headless --remote-debugging-pipe --user-data-dir=profile --no-first-run \
                     --disable-gpu --disable-quic --disable-background-networking \
                     --disable-component-update --disable-sync --no-proxy-server";
const NO_OTHER_HOST: &str =
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost";

pub(crate) struct Browser {
    child: Child,
    messages: Receiver<Value>,
    last_id: u64,
    tab: Option<Value>,
    /// What the console has shown: uncaught errors, failed loads and breaches of the policy.
    pub complaints: Vec<Value>,
    profile: Home,
}

impl Browser {
    /// Starts the program that `CHROMIUM` names, or else `chromium`.
    pub(crate) fn start() -> Self {
        let (profile, program) = (Home::new(), std::env::var_os("CHROMIUM"));
        let mut command = profile.command("sh");
        command.args(["-c", WITH_PIPES]).arg(program.unwrap_or("chromium".into()));
        command.args(FLAGS.split(' ')).arg(NO_OTHER_HOST);
        // It does not start as root with its sandbox on.
        command.args((profile.path("").metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
        command.stderr(std::fs::File::create(profile.path("log")).unwrap());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();

        let (sender, messages) = mpsc::channel();
        let texts = BufReader::new(child.stdout.take().unwrap()).split(0).map_while(Result::ok);
        let mut parsed = texts.map_while(|text| serde_json::from_slice(&text).ok());
        thread::spawn(move || parsed.try_for_each(|message| sender.send(message)));

        let mut browser =
            Self { child, messages, last_id: 0, tab: None, complaints: vec![], profile };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        browser.tab = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        browser.call("Log.enable", json!({}));
        browser.call("Runtime.enable", json!({}));
        browser
    }

    pub(crate) fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut command = json!({"id": self.last_id, "method": method, "params": params});
        if let Some(tab) = &self.tab {
            command["sessionId"] = tab.clone();
        }
        // If Chromium has gone, the lack of an answer says so.
        let _ = write!(self.child.stdin.as_ref().unwrap(), "{command}\0");
        loop {
            let Ok(mut message) = self.messages.recv_timeout(PATIENCE) else {
                let log = std::fs::read_to_string(self.profile.path("log")).unwrap();
                panic!("no answer to {method}; is Chromium on PATH or in CHROMIUM?\n{log}");
            };
            match message["method"].as_str() {
                Some("Log.entryAdded" | "Runtime.exceptionThrown") => self.complaints.push(message),
                _ if message["id"] == self.last_id => return message["result"].take(),
                _ => {}
            }
        }
    }

    pub(crate) fn open(&mut self, url: &str) {
        self.call("Page.navigate", json!({"url": url}));
    }

    /// The value of a JavaScript expression, in which `$` finds an element. Null if it fails.
    pub(crate) fn eval(&mut self, code: &str) -> Value {
        let code = format!("($ => ({code}))(selector => document.querySelector(selector))");
        let params = json!({"expression": code, "returnByValue": true});
        self.call("Runtime.evaluate", params)["result"]["value"].take()
    }

    #[track_caller]
    pub(crate) fn wait_until(&mut self, condition: &str) {
        eventually(condition, || (self.eval(&format!("!!({condition})")) == true).then_some(()));
    }

    pub(crate) fn press(&mut self, key: &str) {
        let (code, text) = if key == "Enter" { (13, "\r") } else { (9, "") };
        for kind in ["keyDown", "keyUp"] {
            let event =
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text});
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    /// Presses Tab until the focus is on an element that fits the selector, and then Enter.
    #[track_caller]
    pub(crate) fn activate(&mut self, selector: &str) {
        let is_reached = (0..50).any(|_| {
            self.press("Tab");
            self.eval(&format!("document.activeElement.matches({selector:?})")) == true
        });
        assert!(is_reached, "the keyboard does not reach {selector}");
        self.press("Enter");
    }

    /// Scrolls to an element, and clicks with the mouse on whatever is at its middle.
    #[track_caller]
    pub(crate) fn click(&mut self, selector: &str) {
        let target = format!("$({selector:?})");
        let scroll = format!("{target}.scrollIntoView({{block: 'center'}})");
        let place = self.eval(&format!("{scroll}, {target}.getClientRects()[0].toJSON()"));
        assert!(place.is_object(), "there is no {selector}");
        let middle =
            |start, size| place[start].as_f64().unwrap() + place[size].as_f64().unwrap() / 2.0;
        let (x, y) = (middle("x", "width"), middle("y", "height"));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    #[track_caller]
    pub(crate) fn type_in(&mut self, selector: &str, text: &str) {
        self.click(selector);
        self.call("Input.insertText", json!({"text": text}));
    }

    pub(crate) fn emulate(&mut self, width: u32, scheme: &str) {
        let size = json!({"width": width, "height": 500, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size);
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        self.call("Emulation.setEmulatedMedia", features);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // This closes the pipe, upon which Chromium ends with all its processes.
        let _ = self.child.wait();
    }
}
