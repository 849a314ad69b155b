"""What a terminal shows."""

import pyte


def lines_of(terminal, columns=160, rows=50):
    screen = pyte.Screen(columns, rows)
    # pyte takes a report of the device's status that has a private marker for a fault.
    screen.report_device_status = lambda *_, **__: None
    pyte.ByteStream(screen).feed(terminal.output)
    return [line.rstrip() for line in screen.display]


def text_of(terminal):
    return "\n".join(lines_of(terminal))
