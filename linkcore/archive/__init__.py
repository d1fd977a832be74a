"""Captures pages to WARC files. `index` needs neither Playwright nor warcio."""
