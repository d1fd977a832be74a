"""A built folder: its files and anchors define targets, and its links look them up."""
