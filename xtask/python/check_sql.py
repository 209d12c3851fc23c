"""Runs stepfeed's SQL on today's ClickHouse, and the manual's recipes on DuckDB and PostgreSQL.

Usage: check_sql.py STEPFEED CASES, where each CASES/*/home is a home with agents' records.
`duckdb` and `psql` must be on PATH, and the environment must lead `psql` to an empty database.
"""

import importlib
import json
import math
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

Row = dict[str, Any]
SUMS = ["cost_usd", "wasted_usd", "lost_tokens", "prompt", "output"]
SUMS_QUERY = "SELECT " + ", ".join(f"sum({name})" for name in SUMS) + " FROM "
MANUAL = Path(__file__).resolve().parents[2] / "docs/export.md"
# The engine runs in this process, and takes a shard on its own port for itself.
CONFIG = """<clickhouse><tcp_port>9000</tcp_port><remote_servers><stepfeed><shard><replica>
<host>127.0.0.1</host><port>9000</port>
</replica></shard></stepfeed></remote_servers></clickhouse>"""


def run(*words: str) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def rows(ndjson: str) -> list[Row]:
    return [json.loads(line) for line in ndjson.splitlines()]


def total(items: Iterable[Row], name: str) -> float:
    return math.fsum(float(item.get(name) or 0) for item in items)


def expect_sums(where: str, found: Iterable[str], days: list[Row]) -> None:
    for name, text in zip(SUMS, found, strict=True):
        if not math.isclose(float(text), total(days, name), abs_tol=1e-7):
            sys.exit(f"{where}: {name} sums to {text}, and in the report to {total(days, name)}")
    print(f"{where}: the sums are the report's")


class Engine:
    """ClickHouse's engine, behind as much of its HTTP interface as stepfeed uses."""

    def __init__(self) -> None:
        Path("config.xml").write_text(CONFIG)
        # By name, so that checking types needs no chdb, which is large and has none.
        session = importlib.import_module("chdb.session")
        self.session = session.Session("engine?config-file=config.xml")
        engine = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                asked = {name: it[0] for name, it in parse_qs(urlsplit(self.path).query).items()}
                body = self.rfile.read(int(self.headers["Content-Length"])).decode()
                try:
                    statement = f"{asked.get('query', '')}\n{body}"
                    status, reply = 200, engine.run(statement, asked.get("database", "default"))
                except RuntimeError as error:
                    status, reply = 500, str(error)
                self.send_response(status)
                self.end_headers()
                self.wfile.write(reply.encode())

            def log_message(self, *_: object) -> None:
                pass

        self.server = HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def run(self, statement: str, database: str, form: str = "TabSeparated") -> str:
        self.session.query(f"USE {database}")
        return bytes(self.session.query(statement, form).bytes()).decode()


def write_corrections(records: list[Row]) -> None:
    """Every 20th call is deleted, and the one after it moves to another session and shrinks."""
    changes: list[Row] = [{"kind": "deleted"}, {"session": "another", "cache_read": 0}]
    calls = [it for it in records if it["kind"] == "turn"]
    with open("corrections.ndjson", "w") as out:
        for start, change in enumerate(changes):
            for call in calls[start::20]:
                print(json.dumps(call | change | {"corrections": 1}), file=out)


def check_clickhouse(engine: Engine, database: str, own: list[str]) -> None:
    url = f"http://127.0.0.1:{engine.server.server_port}/{database}"
    own = [*own, "--db", f"{database}.db"]
    pulled = ["--home", "empty", "--db", f"{database}-pulled.db"]
    for stage in ["pushed twice", "corrected"]:
        if stage == "corrected":
            write_corrections(rows(run("stepfeed", "export", *own)))
            run("stepfeed", "import", "corrections.ndjson", *own)
        run("stepfeed", "push", url, *own)
        if stage == "pushed twice":
            run("stepfeed", "push", url, "--all", *own)
        run("stepfeed", "pull", url, *pulled)
        days, back = (
            rows(run("stepfeed", "daily", "--format=ndjson", *it)) for it in [own, pulled]
        )
        where = (
            f"ClickHouse {engine.run('SELECT version()', database).strip()}, {database}, {stage}"
        )
        expect_sums(where, engine.run(SUMS_QUERY + "stepfeed_calls", database).split(), days)
        expect_sums(f"{where}, pulled", [str(total(back, name)) for name in SUMS], days)

    queries = run("stepfeed", "export", "--sql", "queries")
    for query in queries.replace("$__timeFilter(occurred_at)", "1").split(";\n")[:-1]:
        waste = total(rows(engine.run(query, database, "JSONEachRow")), "waste")
        if not math.isclose(waste, total(days, "wasted_usd"), abs_tol=1e-7):
            sys.exit(f"{query}\nsums the waste to {waste}")


def check_recipes(own: list[str]) -> None:
    Path("calls.csv").write_text(run("stepfeed", "export", "--format=csv", *own))
    days = rows(run("stepfeed", "daily", "--format=ndjson", *own))
    for program, *options in [("duckdb", "calls.db", "-list", "-noheader"), ("psql", "-At")]:
        (recipe,) = (it for it in MANUAL.read_text().splitlines() if it.startswith(f"{program} "))
        run("bash", "-c", recipe)
        expect_sums(program, run(program, *options, "-c", SUMS_QUERY + "calls").split("|"), days)


def main() -> None:
    stepfeed, cases = (Path(it).resolve() for it in sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(HOME=folder, PATH=f"{stepfeed.parent}:{os.environ['PATH']}")
        Path("empty").mkdir()
        homes = [str(home) for home in cases.glob("*/home")]
        Path("settings.toml").write_text(f"homes = {json.dumps(homes)}")
        own = ["--home", "empty", "--config", "settings.toml"]
        check_recipes(own)

        engine = Engine()
        check_clickhouse(engine, "alone", own)
        engine.run("CREATE DATABASE stepfeed", "default")
        for statement in run("stepfeed", "export", "--sql", "cluster").split(";\n")[:-1]:
            engine.run(statement, "stepfeed")
        check_clickhouse(engine, "stepfeed", own)
        engine.session.close()


if __name__ == "__main__":
    main()
