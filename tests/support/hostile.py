"""Session text that must stay text."""

# A title, and how it is shown.
TITLES = [
    ("<b>x</b> & y", "<b>x</b> & y"),
    ("x" * 2000, "x" * 199 + "…"),
    ("ship it 🚀👩‍💻", "ship it 🚀👩‍💻"),
    ("שלום עולם", "שלום עולם"),
    ("one\ntwo", "one two"),
    ("a\0b", "a b"),
    ("\033[31mred\033]2;x\007%s", "red]2;x %s"),
]

# For tabs, windows and multiplexer sessions.
NAMES = ['it\'s "q"', "a b", "a; touch pwned", "$(touch pwned)", "one\ntwo", "-x"]
