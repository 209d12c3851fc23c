//! Maintainers' chores. Run them with `cargo xtask`.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod prices;
mod vectors;

use std::path::Path;

use clap::Parser;

#[derive(Debug, Parser)]
#[command(bin_name = "cargo xtask", about = "Maintainers' chores")]
enum Chore {
    /// Refresh the built-in prices. Needs Python 3.10 or later.
    Prices {
        /// The release of genai-prices to take, instead of the newest.
        #[arg(long)]
        release: Option<String>,
    },
    /// Check the vectors, and rewrite their SHA256SUMS.
    Vectors {
        /// Write nothing, and fail on a stale sum too.
        #[arg(long)]
        check: bool,
    },
}

fn main() -> anyhow::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    match Chore::parse() {
        Chore::Prices { release } => prices::run(&root, release.as_deref()),
        Chore::Vectors { check } => vectors::run(&root, check),
    }
}
