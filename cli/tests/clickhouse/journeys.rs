//! The reports and the SQL's sums stay equal, through repeats, copies and corrections.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::machine::Machine;
use crate::server::{Server, free_ports};

fn import(machine: &Machine, records: impl IntoIterator<Item = Value>) {
    let lines: String = records.into_iter().map(|record| format!("{record}\n")).collect();
    fs::write(machine.path("records.ndjson"), lines).unwrap();
    machine.run("import records.ndjson");
}

/// What a fixed reader would make of some of the calls.
fn corrections(records: Vec<Value>) -> Vec<Value> {
    let correct = |(index, old): (usize, Value)| {
        let (mut new, later) = (old.clone(), old["revised_at_ms"].as_u64().unwrap() + 1);
        new["revised_at_ms"] = json!(later);
        let deletion = json!({
            "version": 1, "kind": "deleted", "key": old["key"], "likeness": old["likeness"],
            "corrections": 1, "revised_at_ms": later,
        });
        match index % 40 {
            0 => return vec![deletion],
            1 => {
                new["key"] = json!(format!("{index:016x}"));
                return vec![deletion, new];
            }
            // This makes a break of it, and can change the next call's.
            2 => new["cache_read"] = json!(0),
            3 => {
                new["occurred_at_ms"] = json!(old["occurred_at_ms"].as_u64().unwrap() + 86_400_000)
            }
            4 => new["session"] = json!("another"),
            5 => {
                (new["output"], new["reasoning"], new["corrections"]) =
                    (json!(1), json!(0), json!(1))
            }
            6 => {
                (new["rank"], new["input"], new["corrections"]) =
                    (json!("B9AAAAA"), json!(7), json!(1))
            }
            _ => return Vec::new(),
        }
        vec![new]
    };
    records.into_iter().filter(|it| it["kind"] == "turn").enumerate().flat_map(correct).collect()
}

fn journey(servers: &[&Server]) {
    let (url, last) = (servers[0].url("default"), servers[servers.len() - 1]);
    let (push, pull) = (format!("push {url}"), format!("pull {}", last.url("default")));
    let [laptop, twin, team] = [Machine::with_cases(), Machine::with_cases(), Machine::empty()];
    let old = laptop.rows("export");
    for format in ["ndjson", "csv"] {
        let copy = Machine::empty();
        fs::write(copy.path("all"), laptop.run(&format!("export --format {format}"))).unwrap();
        copy.run("import all all");
        copy.assert_reports_as(&laptop);
    }

    laptop.run(&push);
    assert!(laptop.run(&push).starts_with("Sent nothing new"));
    laptop.assert_sums_of(last);
    laptop.run(&format!("{push} --all"));
    twin.run(&push);
    laptop.assert_sums_of(last);
    team.run(&pull);
    team.assert_reports_as(&laptop);

    // The twin has read the same files later, and so has the later revisions.
    laptop.run(&pull);
    import(&laptop, corrections(laptop.rows("export")));
    assert_ne!(laptop.rows("daily"), twin.rows("daily"));
    laptop.run(&push);
    laptop.assert_sums_of(last);
    team.run(&pull);
    team.assert_reports_as(&laptop);

    // Older selves that arrive later change nothing, nor do the server's merges.
    let late = Machine::empty();
    import(&late, old);
    late.run(&push);
    let table = if servers.len() > 1 { "stepfeed_records_local" } else { "stepfeed_records" };
    servers.iter().for_each(|server| drop(server.run(&format!("OPTIMIZE TABLE {table} FINAL"))));
    laptop.assert_sums_of(last);
    late.run(&pull);
    late.assert_reports_as(&laptop);
}

#[test]
#[ignore = "needs clickhouse-server"]
fn on_one_server() {
    journey(&[&Server::start()]);
}

#[test]
#[ignore = "needs clickhouse-server"]
fn on_a_cluster_of_two_shards() {
    let [http_1, tcp_1, http_2, tcp_2] = free_ports();
    let shards = [tcp_1, tcp_2].map(|port| {
        format!("<shard><replica><host>127.0.0.1</host><port>{port}</port></replica></shard>")
    });
    let cluster =
        format!("<remote_servers><stepfeed>{}</stepfeed></remote_servers>", shards.concat());
    let servers = [[http_1, tcp_1], [http_2, tcp_2]]
        .map(|ports| Server::start_in(TempDir::new().unwrap(), ports, &cluster));
    let statements = Machine::empty().run("export --sql cluster");
    servers.iter().for_each(|server| drop(server.run(&statements)));

    journey(&servers.each_ref());
    assert!(servers.iter().all(|server| server.count("stepfeed_calls_local") > 0));
}

#[test]
#[ignore = "needs clickhouse-server"]
fn the_view_picks_the_copy_that_a_store_picks() {
    let record = |name: &str, key: u64, changes: Value| {
        let mut record = json!({
            "version": 1, "kind": "turn", "occurred_at_ms": 1_790_000_000_000_u64, "harness": "pi",
            "session": name, "step_ref": name, "output": 5, "source": "file", "rank": "AAAAAA",
            "key": format!("{key:016x}"), "likeness": "exact", "revised_at_ms": 1,
        });
        record.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        record
    };
    let original = |id: u64| json!({"likeness": format!("original:{id:016x}")});
    let hostile = "'); DROP TABLE stepfeed_records; -- \\\"\n";
    let records = [
        record("original", 1, json!({"tags": "user=o'hara"})),
        record("fork", 1, json!({"rank": "B1AAAAA", "revised_at_ms": 9})),
        record("stream", 2, json!({"likeness": "streamed", "output": 90})),
        record("stream", 2, json!({"likeness": "streamed", "revised_at_ms": 9})),
        record("x", 3, original(1)),
        record("y", 3, original(2)),
        record("fork of x", 3, json!({"rank": "AAB1AAA"})),
        record("announced", 4, json!({"source": "runner", "output": 1})),
        record("announced", 5, json!({})),
        record("only announced", 6, json!({"source": "runner"})),
        record(hostile, 7, json!({})),
    ];
    let (server, team) = (Server::start(), Machine::empty());
    for record in records {
        let machine = Machine::empty();
        import(&machine, [record]);
        machine.run(&format!("push {}", server.url("default")));
    }
    team.run(&format!("pull {}", server.url("default")));

    let pairs = |rows: Vec<Value>| {
        json!(Vec::from_iter(rows.iter().map(|it| [&it["step_ref"], &it["output"]])))
    };
    let expected = json!([
        [hostile, 5],
        ["announced", 5],
        ["only announced", 5],
        ["original", 5],
        ["stream", 90],
        ["x", 5],
        ["y", 5],
    ]);
    assert_eq!(pairs(server.rows("SELECT * FROM stepfeed_calls ORDER BY step_ref")), expected);
    // The first record says that the announcement is gone.
    assert_eq!(pairs(team.rows("export").split_off(1)), expected);
    assert_eq!(server.run("SELECT max(user) FROM stepfeed_calls FORMAT TSVRaw"), "o'hara\n");
}

#[test]
#[ignore = "needs clickhouse-server"]
fn a_push_sends_what_has_changed_and_no_more() {
    let (machine, server, team) = (Machine::with_calls(400), Server::start(), Machine::empty());
    let url = server.url("default");
    let sent = |more: &str| {
        machine.run(&format!("push {url} {more}")).split(" to ").next().unwrap().to_owned()
    };
    assert_eq!(sent(""), "Sent 400 calls");
    stepfeed_bench::corpus::append_call(&machine.path("")).unwrap();
    assert_eq!(machine.run(&format!("push {url} --dry-run")).lines().count(), 1);
    assert_eq!([sent(""), sent("--since 2001-01-01")], ["Sent 1 call", "Sent nothing new"]);
    machine.run("rescan");
    assert_eq!(sent(""), "Sent nothing new");

    assert_eq!(
        [sent("--tag user=anna"), sent("--tag user=anna")],
        ["Sent 401 calls", "Sent nothing new"]
    );
    team.run(&format!("pull {url}"));
    machine.configure("tags = { user = 'ana' }");
    assert_eq!(sent(""), "Sent 401 calls");
    assert_eq!(
        team.run(&format!("pull {url}")).split(", ").nth(1).map(|it| &it[..11]),
        Some("401 updated")
    );
    assert!(team.rows("monthly --by tag:user").iter().all(|row| row["tag:user"] == "ana"));

    let queries = team.run("export --sql queries").replace("$__timeFilter(occurred_at)", "1");
    let waste: f64 = team.rows("monthly").iter().filter_map(|it| it["wasted_usd"].as_f64()).sum();
    for query in queries.split_inclusive(";\n") {
        let sum: f64 = server.rows(query).iter().filter_map(|row| row["waste"].as_f64()).sum();
        assert!(waste > 0.0 && (sum - waste).abs() < 1e-7, "{query}");
    }

    // `forget` stays here, and the manual's statement does the same there.
    machine.run("forget --harness pi --yes");
    assert_eq!((&*sent(""), server.count("stepfeed_calls")), ("Sent nothing new", 401));
    let manual = include_str!("../../../docs/team.md");
    server.run(
        manual
            .lines()
            .skip_while(|it| !it.starts_with("OPTIMIZE"))
            .take(2)
            .collect::<Vec<_>>()
            .join("\n")
            .as_str(),
    );
    while server.count("system.mutations WHERE NOT is_done") > 0 {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    assert_eq!(server.count("stepfeed_records"), 0);

    team.run(&format!("push {url}"));
    server.run("DROP TABLE stepfeed_records");
    assert!(team.run(&format!("push {url}")).starts_with("Sent 401 calls"));
}
