"""What `doctor` finds."""

import json


def faults(user):
    """By code."""
    result = user.run("doctor", "--json", check=False)
    report = json.loads(result.stdout)
    found = {finding["code"]: finding for finding in report["findings"] if finding["level"] == "fault"}
    assert (result.returncode, report["ok"]) == ((1, False) if found else (0, True))
    return found
