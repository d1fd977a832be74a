version: 2

mkdocs:
  configuration: mkdocs.yml

python:
  install:
    - requirements: requirements.txt

build:
  os: ubuntu-24.04
  tools:
    python: "3.15"
  jobs:
    post_install:
      - pip install "site-linkguard @ git+https://github.com/OWNER/linkguard"
    post_build:
      - linkguard check --offline --site-url "$READTHEDOCS_CANONICAL_URL" "$READTHEDOCS_OUTPUT/html"
