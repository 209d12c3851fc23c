//! Refreshes the built-in prices from the Python genai-prices package, which has the newest data.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};

const CATALOGUE: &str = "insight/data/catalogue.tsv";

/// Installs the package below `target`, and rewrites the catalogue from it.
pub(crate) fn run(root: &Path, release: Option<&str>) -> anyhow::Result<()> {
    let (system_python, own_python) =
        if cfg!(windows) { ("python", "Scripts/python.exe") } else { ("python3", "bin/python") };
    let environment = root.join("target/prices-venv");
    output(Command::new(system_python).args(["-m", "venv"]).arg(&environment))?;

    let python = || Command::new(environment.join(own_python));
    let package =
        format!("genai-prices{}", release.map(|it| format!("=={it}")).unwrap_or_default());
    output(python().args(["-m", "pip", "install", "--quiet", "--upgrade", &package]))?;
    let catalogue = output(python().arg(root.join("xtask/python/export_prices.py")))?;

    // Python on Windows ends its lines with CRLF.
    fs::write(root.join(CATALOGUE), catalogue.replace('\r', "")).context(CATALOGUE)?;
    println!("Wrote {CATALOGUE} from {}.", catalogue.lines().next().unwrap_or_default());
    Ok(())
}

fn output(command: &mut Command) -> anyhow::Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("could not run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}
