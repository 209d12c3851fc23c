//! `stepfeed serve`: the live feed and the web page.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::mpsc;
use std::thread;

use anyhow::{Result, anyhow};
use stepfeed_feed::Following;
use stepfeed_harnesses::HARNESSES;
use stepfeed_server::{Config, DEFAULT_ADDRESS, Server, StartError};

use crate::args::{Options, hide};
use crate::context::Context;
use crate::live::{hold_no_spare_memory, on_interrupt};

enum Event {
    Imported(Result<(ExitCode, Following)>),
    Interrupted,
}

#[derive(Debug, clap::Args)]
#[command(mut_args = hide(&["format", "json"]))]
#[command(after_help = "Example:\n  stepfeed serve --listen 0 --since 30d")]
pub(super) struct Args {
    /// A loopback address, or only a port; 0 picks a free one
    #[arg(long, value_name = "ADDRESS", value_parser = listen_address, default_value_t = DEFAULT_ADDRESS)]
    listen: SocketAddr,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(Args { listen, options }: Args) -> Result<ExitCode> {
    let dates = [("since", &options.since), ("until", &options.until)];
    let dates =
        dates.into_iter().filter_map(|(name, it)| Some((name.to_owned(), it.clone()?))).collect();
    let context = Context::new(options)?;
    hold_no_spare_memory();
    context.check_named_paths()?;
    let (imported, events) = mpsc::channel();
    let interrupted = imported.clone();
    let _interrupt = on_interrupt(move || _ = interrupted.send(Event::Interrupted))?;

    // The page reads the dates anew for each request, so that `--since 7d` moves with the clock.
    let mut analyst = context.analyst()?;
    (analyst.filter.since_ms, analyst.filter.until_ms) = (None, None);
    let config = Config {
        listen,
        importing: true,
        analyst,
        filters: dates,
        agents: HARNESSES,
        is_sample: context.is_sample,
        ..Config::default()
    };
    let server = Server::start(context.feed.clone(), config).map_err(|error| match error {
        StartError::InUse(_) => anyhow!("{error}; stop that, or use --listen 0 for a free port"),
        _ => error.into(),
    })?;
    writeln!(io::stdout(), "Serving at {}", server.url())?;

    // A signal must not wait for the import, which loses nothing by being cut short.
    let import = move || Ok((context.update()?, context.follow()?));
    thread::Builder::new().spawn(move || _ = imported.send(Event::Imported(import())))?;
    let Event::Imported(outcome) = events.recv()? else { return Ok(ExitCode::SUCCESS) };
    let (status, _following) = outcome?;
    server.finish_import();

    events.recv()?;
    drop(server);
    Ok(status)
}

fn listen_address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = text.trim();
    let port = text.trim_start_matches("localhost").trim_start_matches(':').parse();
    match port.map(|port| SocketAddr::new(DEFAULT_ADDRESS.ip(), port)).or_else(|_| text.parse()) {
        Ok(address) if address.ip().is_loopback() => Ok(address),
        Ok(_) => Err("only a loopback address, such as 127.0.0.1, can be listened on"),
        Err(_) => Err("write a port, or an address and a port, as in 127.0.0.1:8080"),
    }
}
