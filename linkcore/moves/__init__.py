"""Where a file, a page or a section went, and the fixes that follow from that."""
