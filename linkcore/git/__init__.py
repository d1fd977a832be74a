"""Reads the clone and its history. It knows nothing of links or pages."""
