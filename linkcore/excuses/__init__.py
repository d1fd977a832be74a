"""What cannot fail a run: findings that the baseline accepts, and links that are older than `since`."""
