"""One function for each scenario."""

from claude.scenarios import background, lifecycle, probes, prompts, reports, turns
from claude.scenarios.steps import ALL

__all__ = ["ALL", "background", "lifecycle", "probes", "prompts", "reports", "turns"]
