"""From a built link to the line on which it is typed. `Locator` in locator.py is the way in."""
