"""Reads a text as a source file."""

from linkcore.source.files import SourceFile


def source(text, form="markdown", python_markdown=False):
    return SourceFile("a", "a", text.encode(errors="surrogateescape"), form, python_markdown)


def scan(text, form, python_markdown=False):
    return source(text, form, python_markdown).scan
