"""The only wiring: pages, links, verdicts, findings, report."""
