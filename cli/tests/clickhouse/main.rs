//! `push` and `pull` against real servers. Each test starts its own, from Debian's
//! `clickhouse-server`, and so runs only with `--ignored`.
#![cfg(test)]
#![cfg(unix)]

mod faults;
mod journeys;
mod machine;
mod relay;
mod server;
