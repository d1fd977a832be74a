version: 2

mkdocs:
  configuration: mkdocs.yml

python:
  install:
    - requirements: requirements.txt

build:
  os: ubuntu-24.04
  tools:
    python: "3"
  jobs:
    post_install:
      - pip install uv  # which brings Python 3.15, whatever the site is built with
      - >-
        UV_TOOL_BIN_DIR="$READTHEDOCS_VIRTUALENV_PATH/bin"
        uv tool install --python 3.15 "site-linkguard @ git+https://github.com/OWNER/linkguard"
    post_build:
      - linkguard check --offline --site-url "$READTHEDOCS_CANONICAL_URL" "$READTHEDOCS_OUTPUT/html"
