"""shexli holds the extension's zip against the review rules of extensions.gnome.org."""

import json
from pathlib import Path

# docs/testing.md gives the reason for each.
ACCEPTED = {"EGO-A-005", "EGO-M-004"}


def test_shexli_finds_only_what_is_accepted(user):
    [package] = Path("/mnt/with").glob("*.zip")
    # It exits 0 whatever it finds.
    report = user.call(
        "python3", "/mnt/with/shexli/bin/shexli", "--format", "json", package, env={"PYTHONPATH": "/mnt/with/shexli"}
    )
    findings = json.loads(report.stdout)["findings"]
    assert {finding["rule_id"] for finding in findings} == ACCEPTED, json.dumps(findings, indent=1)
