//! Measures `stepfeed serve` while an agent writes: delay, cost of a step, page time and idling.

mod process;
mod transcripts;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use comfy_table::{Table, presets};
use jiff::Timestamp;
use stepfeed_bench::corpus::{self, Agent, Spec};
use stepfeed_client::Client;
use stepfeed_contract::{Cursor, ReadRequest, SubscribeRequest};

use self::process::Served;
use self::transcripts::Transcripts;
use crate::race::find_stepfeed;

const CALLS_PER_SESSION: usize = 10;
/// Agents write seconds apart, so each write finds the server at rest.
const REST: Duration = Duration::from_millis(30);
const NOTICE_REST: Duration = Duration::from_millis(300);

/// What the measurement takes.
#[derive(Debug, Args)]
pub(crate) struct LiveArgs {
    /// The agent whose sessions fill the home
    #[arg(long, default_value = "claude-code")]
    agent: Agent,
    /// The number of sessions
    #[arg(long, default_value_t = 5_000)]
    sessions: usize,
    /// The number of samples for each figure
    #[arg(long, default_value = "100")]
    samples: NonZeroUsize,
    /// How long to leave the server idle; two sweeps fall within the default
    #[arg(long, value_name = "SECONDS", default_value_t = 130)]
    idle: u64,
    /// The stepfeed binary [default: the one beside this program]
    #[arg(long, value_name = "FILE")]
    stepfeed: Option<PathBuf>,
}

pub(crate) fn live(args: &LiveArgs) -> Result<()> {
    let (scratch, samples) = (tempfile::tempdir()?, args.samples.get());
    let home = scratch.path().join("home");
    corpus::generate(&spec(args)?, &home)?;
    let mut agent = Transcripts::new(&home);
    agent.write("shop/long", 20_000)?;
    (0..2 * samples)
        .try_for_each(|number| agent.write(&format!("shop/short-{number}"), 20).map(drop))?;

    let stepfeed = find_stepfeed(args.stepfeed.as_deref())?;
    let served = Served::start(&stepfeed, &home, &scratch.path().join("store.db"))?;
    let client = Client::new(&served.url)?;
    let after = client.read(&ReadRequest::default())?.through;
    let mut probe = Probe { served, client, agent, after };

    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN);
    table.set_header(["Measure, in ms", "median", "95th percentile"]);
    let mut measure = |name: &str, take: &mut dyn FnMut(usize) -> Result<Duration>| {
        let mut times = (0..samples).map(take).collect::<Result<Vec<_>>>()?;
        times.sort();
        let at =
            |percent: usize| format!("{:.2}", times[samples * percent / 100].as_secs_f64() * 1e3);
        table.add_row([name, &at(50), &at(95)]);
        anyhow::Ok(())
    };
    let (short, long) = (|number| format!("shop/short-{number}"), "shop/long");
    measure("Write to row: a 20-step session", &mut |it| probe.delay(&short(it)))?;
    measure("Write to row: a 20,000-step session", &mut |_| probe.delay(long))?;
    measure("Write to row: a new file", &mut |it| probe.delay(&format!("shop/new-{it}")))?;
    measure("Write to row: a new folder", &mut |it| probe.delay(&format!("new-{it}/s-{it}")))?;
    measure("CPU for a step: a 20-step session", &mut |it| probe.cost(&short(samples + it)))?;
    measure("CPU for a step: a 20,000-step session", &mut |_| probe.cost(long))?;
    let mut notices = probe.client.subscribe(&SubscribeRequest::default())?;
    measure("Write to notice", &mut |_| {
        sleep(NOTICE_REST);
        let written = probe.agent.write(long, 1)?;
        notices.wait()?;
        Ok(written.elapsed())
    })?;
    measure("A 1,000-row page, fetched and decoded", &mut |_| probe.page())?;
    writeln!(io::stdout(), "{table}")?;

    let idle = Duration::from_secs(args.idle);
    let cpu = probe.served.cpu_during(|| {
        sleep(idle);
        Ok(())
    })?;
    let share = cpu.div_duration_f64(idle) * 100.0;
    let megabytes = probe.served.resident_bytes()? as f64 / 1e6;
    writeln!(io::stdout(), "Idle, with a subscriber: {share:.3}% of a core, {megabytes:.1} MB")?;
    Ok(writeln!(io::stdout(), "Load average: {}", process::load_average()?)?)
}

/// Sessions of the last day, so that their rows are in the feed.
fn spec(args: &LiveArgs) -> Result<Spec> {
    Ok(Spec {
        calls_per_session: CALLS_PER_SESSION,
        body_scale: 0.1,
        end_ms: Timestamp::now().as_millisecond().try_into()?,
        days: 1,
        ..Spec::new(args.agent, args.sessions.saturating_mul(CALLS_PER_SESSION))
    })
}

struct Probe {
    served: Served,
    client: Client,
    agent: Transcripts,
    after: Cursor,
}

impl Probe {
    /// From just before the write until a read returns its row.
    fn delay(&mut self, session: &str) -> Result<Duration> {
        sleep(REST);
        let written = self.agent.write(session, 1)?;
        self.await_row()?;
        Ok(written.elapsed())
    }

    /// The server's processor time for one step, with nobody asking for it meanwhile.
    fn cost(&mut self, session: &str) -> Result<Duration> {
        let cost = self.served.cpu_during(|| self.agent.write(session, 1).map(|_| sleep(REST)))?;
        self.await_row()?;
        Ok(cost)
    }

    fn await_row(&mut self) -> Result<()> {
        let (started, step_ref) = (Instant::now(), self.agent.last_step_ref());
        loop {
            let request = ReadRequest { after: Some(self.after.clone()), ..Default::default() };
            let page = self.client.read(&request)?;
            self.after = page.next.unwrap_or(page.through);
            if page.rows.iter().any(|row| row.step_ref == step_ref) {
                return Ok(());
            }
            ensure!(started.elapsed().as_secs() < 30, "the step {step_ref} never came");
            sleep(Duration::from_micros(250));
        }
    }

    fn page(&self) -> Result<Duration> {
        let started = Instant::now();
        let page = self.client.read(&ReadRequest { limit: Some(1_000), ..Default::default() })?;
        ensure!(page.rows.len() == 1_000, "the page has {} rows", page.rows.len());
        Ok(started.elapsed())
    }
}
