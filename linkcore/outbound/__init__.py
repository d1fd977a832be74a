"""The requests that one link needs: the fallback to GET, a second try, probes, the Wayback Machine."""
