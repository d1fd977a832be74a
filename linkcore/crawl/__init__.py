"""A live site as a source of pages."""
