//! Request bodies, one a line, answered by one feed. Only the contract's refusals may come back.
#![no_main]

use stepfeed_contract::{Request, check_row_json};
use stepfeed_feed::{Error, Feed};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = check_row_json(bytes);
    let mut feed = None;
    for request in bytes.split(|&byte| byte == b'\n').flat_map(Request::decode) {
        let feed = feed.get_or_insert_with(|| Feed::in_memory().unwrap().with_clock(|| 0));
        let answer = feed.answer(&request);
        assert!(matches!(answer, Ok(_) | Err(Error::Refused(_))), "{answer:?}");
    }
});
