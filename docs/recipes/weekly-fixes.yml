name: Mend links
on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: mend-links

jobs:
  mend:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0  # git's history dates pages and shows renamed files
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - run: pip install -r requirements.txt
      - run: mkdocs build  # or: pelican
        env:
          LINKGUARD_OFFLINE: "1"  # if the plugin is on, it leaves outbound links to the next step,
          LINKGUARD_FAIL_ON: never  # and lets the build pass with the links that are to be mended
          LINKGUARD_ANNOTATE: "0"
      - uses: OWNER/linkguard@main
        with:
          command: fix
          args: --apply --format markdown --output ${{ runner.temp }}/links.md
      - name: Open or update the pull request
        if: ${{ !cancelled() }}  # also when broken links remain
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: linkguard/fixes
        run: |
          report=$RUNNER_TEMP/links.md
          if [ ! -s "$report" ] || git diff --quiet; then exit 0; fi
          git switch -C "$BRANCH"
          git -c user.name='github-actions[bot]' \
              -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
              commit --all --message 'Mend links'
          git push --force origin "$BRANCH"
          open=$(gh pr list --head "$BRANCH" --json number,isCrossRepository \
                   --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          if [ -n "$open" ]; then
            gh pr edit "$open" --body-file "$report"
          else
            gh pr create --head "$BRANCH" --title 'Mend links' --body-file "$report"
          fi
