"""An adapter for the `verdict` area, written from docs/spec-verdict.md."""

import json
import sys
from typing import Any

Step = dict[str, Any]
Row = dict[str, object]


def prompt(step: Step) -> int:
    return sum(step.get(name, 0) for name in ("input", "cache_read", "cache_write"))


def band(read: int, expected: int) -> Row:
    kept = read / expected
    name = "stable" if kept >= 0.95 else "warning" if kept >= 0.80 else "bust"
    return {"verdict": name if read else "full_bust", "retention": kept}


def verdict(step: Step, baseline: Step, first: bool, codex: bool, reads: bool) -> Row:
    read = step.get("cache_read")
    if read is None or not (codex or reads):
        return {"verdict": "unknown"}
    if first:
        return {"verdict": "cold_start"}
    if codex:
        total = read + step.get("input", 0)
        return band(read, total) if total else {"verdict": "unknown"}
    if not baseline.get("cache_read"):
        return {"verdict": "stable"}
    added = baseline.get("cache_write") or baseline.get("input", 0)
    return band(read, baseline["cache_read"] + added)


def cause(verdict: object, previous: Step, step: Step) -> str | None:
    def differs(*names: str) -> bool:
        known = [name for name in names if name in previous and name in step]
        return any(previous[name] != step[name] for name in known)

    if verdict not in ("warning", "bust", "full_bust"):
        return None
    if differs("provider", "model", "account_ref"):
        return "account_or_model_changed"
    ended, lifetime = previous.get("finished_at_ms"), previous.get("cache_ttl_ms")
    expires = None if ended is None or lifetime is None else ended + lifetime
    started = step.get("started_at_ms", 0)
    if verdict != "warning" and expires is not None and started > expires:
        return "cache_expired"
    if differs("tools_digest", "system_digest"):
        return "tools_or_system_changed"
    if differs("view_version"):
        return "view_changed"
    return "signed_floor_moved" if differs("signed_floor") else "unexplained"


def judge_session(harness: str, steps: list[Step]) -> Row:
    reads = any(step.get("cache_read") for step in steps)
    rows: dict[int, Row] = {}
    baseline: Step = {}
    previous: Step = {}
    for at, step in sorted(enumerate(steps), key=lambda it: it[1]["occurred_at_ms"]):
        row = rows[at] = verdict(step, baseline, not rows, harness == "codex", reads)
        row["prompt_dropped"] = dropped = prompt(baseline) - prompt(step) >= 15_000
        now, before = step.get("request_body_len"), baseline.get("request_body_len")
        if dropped and now is not None and before is not None:
            row["request_size"] = "smaller" if now < before else "not_smaller"
        row["cause"] = cause(row["verdict"], previous, step)
        previous = step
        if "cache_read" in step:
            baseline = step
    names = ("verdict", "retention", "prompt_dropped", "request_size", "cause")
    return {name: [rows[at].get(name) for at in sorted(rows)] for name in names}


def main() -> None:
    print(json.dumps({"areas": ["verdict"]}), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        observed = judge_session(**request["input"])
        print(json.dumps({"seq": request["seq"], "observed": observed}), flush=True)


if __name__ == "__main__":
    main()
