"""Servers and small builders that the tests share."""
