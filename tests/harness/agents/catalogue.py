"""Every scenario, by its name. Importing a module enters its scenarios."""

from agents import codex_situations, opencode_situations, scenarios, situations  # noqa: F401

ALL = scenarios.ALL
