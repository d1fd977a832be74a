"""One hop: the transport, the address guard, the cache and the per-host scheduler."""
