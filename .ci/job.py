"""Does what a new user does with an installed stepfeed, in an empty folder and with a fake home.

Usage: job.py STEPFEED
"""

import json
import shutil
import subprocess
import sys
import tempfile
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

CASE = Path(__file__).resolve().parent.parent / "harnesses/tests/cases/claude-code-resume-fork"
TIMEOUT_S = 60


def start(stepfeed: Path, home: Path, words: str) -> subprocess.Popen[str]:
    command = [str(stepfeed), *words.split()]
    environment = {"HOME": str(home)}
    return subprocess.Popen(command, cwd=home, env=environment, stdout=subprocess.PIPE, text=True)


def run(stepfeed: Path, home: Path, words: str) -> str:
    with start(stepfeed, home, words) as process:
        output, _ = process.communicate(timeout=TIMEOUT_S)
    assert process.returncode == 0, f"stepfeed {words} ended with {process.returncode}"
    return output


def reports_on_the_sample(stepfeed: Path, home: Path) -> None:
    report = run(stepfeed, home, "--demo")
    assert "$" in report and "expired" in report, report


def finds_an_agent_and_keeps_its_history(stepfeed: Path, home: Path) -> None:
    def steps() -> list[tuple[str, int]]:
        rows = map(json.loads, run(stepfeed, home, "steps --format ndjson").splitlines())
        return sorted((row["step_ref"], row["prompt"]) for row in rows)

    listed = json.loads((CASE / "expected.json").read_text())["steps"]
    expected = sorted((step["step_ref"], step["prompt"]) for step in listed)
    shutil.copytree(CASE / "home", home, dirs_exist_ok=True)
    assert steps() == expected
    shutil.rmtree(home / ".claude")
    assert steps() == expected


def serves_the_page(stepfeed: Path, home: Path) -> None:
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
    with start(stepfeed, home, "serve --demo --listen 0") as server:
        try:
            assert server.stdout
            address = server.stdout.readline().split()[-1]
            page = browser.open(address, timeout=TIMEOUT_S).read().decode()
            assert "<svg" in page and "expired" in page, page
        finally:
            server.terminate()
    assert server.returncode == 0


def main() -> None:
    stepfeed = Path(sys.argv[1]).absolute()
    for check in (reports_on_the_sample, finds_an_agent_and_keeps_its_history, serves_the_page):
        with tempfile.TemporaryDirectory() as home:
            check(stepfeed, Path(home))
        print(f"ok: {check.__name__.replace('_', ' ')}")


if __name__ == "__main__":
    main()
