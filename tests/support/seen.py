"""The times of the rule for seen, as tests must allow for them."""

import time

# The helper's pause between looks, its wait after input and the stay that it asks for, with some to spare.
RULE_SECONDS = 3.6
# Long enough in front of a reply to have read it.
READING_MS = 2500
# Too short for that.
PASSING_MS = 400


def read_for_a_while():
    time.sleep(READING_MS / 1000)


def stays(probe, expected, case=None):
    """That nothing happens has no condition to wait for, so this watches for as long as the rule can take."""
    deadline = time.monotonic() + RULE_SECONDS
    while time.monotonic() < deadline:
        assert probe() == expected, case
        time.sleep(0.2)


def keeps_showing(panel, expected, case):
    stays(panel.indicator, expected, case)


def seen(user):
    return sorted(row["name"] for row in user.rows() if row["seen"])
