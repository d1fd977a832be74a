name: Links
on: pull_request

permissions:
  contents: read

jobs:
  links:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0  # `since` needs the base branch
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - run: pip install -r requirements.txt
      - run: mkdocs build  # or: pelican
        env:
          LINKGUARD_OFFLINE: "1"  # if the plugin is on, it leaves outbound links,
          LINKGUARD_FAIL_ON: never  # the verdict
          LINKGUARD_ANNOTATE: "0"  # and the annotations to the next step
      - uses: OWNER/linkguard@main
        with:
          since: origin/${{ github.base_ref }}
