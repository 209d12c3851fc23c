//! Prints each row of a running server's feed, and goes on through restarts.
//!
//! `cargo run -p stepfeed-client --example follow -- URL`

use std::error::Error;
use std::io::{Write, stderr, stdout};

use stepfeed_client::{Client, Update};
use stepfeed_contract::StepRow;

fn main() -> Result<(), Box<dyn Error>> {
    let url = std::env::args().nth(1).ok_or("pass the URL that `stepfeed serve` prints")?;
    for update in Client::new(&url)?.follow(None, None) {
        match update? {
            Update::Rows(rows) => {
                for StepRow { harness, step_ref, prompt, verdict, .. } in rows {
                    writeln!(stdout(), "{harness:?} {step_ref:?}: {prompt} tokens, {verdict}")?;
                }
            }
            Update::CaughtUp(cursor) => writeln!(stderr(), "caught up through {cursor}")?,
            Update::Reloading => writeln!(stderr(), "reloading the history")?,
            Update::Interrupted(why) => writeln!(stderr(), "{why}; trying again")?,
        }
    }
    Ok(())
}
