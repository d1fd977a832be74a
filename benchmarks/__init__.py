"""Times linkguard beside its peers. Every server is on loopback; see docs/performance.md."""
