"""Holds what the product showed against what the screen showed."""


def first_fault(readings):
    """A reading is a time, the difference at that time if there is one, and how long a difference may last."""
    deadline = lasting = None
    for time, difference, grace in readings:
        if deadline is not None and time > deadline:
            return f"at {deadline} ms: {lasting}"
        lasting = difference
        if difference is None:
            deadline = None
        elif deadline is None:
            deadline = time + grace
    return None
