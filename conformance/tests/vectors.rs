//! One test per vector of the project, or of the folder that `STEPFEED_VECTORS` names.

use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use stepfeed_conformance::{LoadError, Stepfeed, Suite, verify_sums};

fn main() -> Result<ExitCode, LoadError> {
    let folder = std::env::var_os("STEPFEED_VECTORS").unwrap_or("vectors".into());
    // Cargo runs a test in its crate's folder, but people type paths from the workspace's.
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder);

    let mut trials = Suite::load(&folder)?.trials("", &Stepfeed);
    trials.push(Trial::test("SHA256SUMS", move || match verify_sums(&folder)? {
        0 => Err("there is no SHA256SUMS".into()),
        _ => Ok(()),
    }));
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}
