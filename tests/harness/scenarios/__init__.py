"""One function for each scenario."""

from scenarios import background, lifecycle, probes, prompts, reports, turns
from scenarios.steps import ALL

__all__ = ["ALL", "background", "lifecycle", "probes", "prompts", "reports", "turns"]
