- id: linkguard
  name: linkguard
  description: Checks the links of changed Markdown and rST files, offline and with no build.
  entry: linkguard check --sources --offline --quiet
  language: python
  types_or: [markdown, rst]
  verbose: true  # or a pass would hide the line that says which links could not be judged
  require_serial: true  # one process and one report; start-up is most of the time
