"""Links in files outside the site: a README, a changelog, messages in source code."""
