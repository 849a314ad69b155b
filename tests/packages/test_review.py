"""shexli holds the extension's zip against the review rules of extensions.gnome.org."""

import json
from pathlib import Path

# No listing on that site is planned, because it takes no binaries and the extension needs one.
ACCEPTED = {
    "EGO-A-005",  # The clipboard is used only for "Copy the Command", on a click, and the description says so.
    "EGO-M-004",  # This shexli does not know Shell 51, which the tests run.
}


def test_shexli_finds_only_what_is_accepted(user):
    [package] = Path("/mnt/with").glob("*.zip")
    # It exits 0 whatever it finds.
    report = user.call(
        "python3", "/mnt/with/shexli/bin/shexli", "--format", "json", package, env={"PYTHONPATH": "/mnt/with/shexli"}
    )
    findings = json.loads(report.stdout)["findings"]
    assert {finding["rule_id"] for finding in findings} == ACCEPTED, json.dumps(findings, indent=1)
