site_name: linkguard
theme:
  name: material
  font: false
plugins:
  - search
  - linkguard
markdown_extensions:
  - pymdownx.superfences
  - pymdownx.snippets:
      base_path: [docs]
      check_paths: true
  - toc:
      permalink: true
nav:
  - index.md
  - mkdocs.md
  - pelican.md
  - baseline.md
  - fixing.md
  - ci.md
  - reports.md
  - crawling.md
  - archiving.md
  - verdicts.md
  - safety.md
  - reference.md
  - migrating.md
  - performance.md
  - architecture.md
