name: linkguard
description: Checks the links of a built site, annotates the lines to edit, and keeps the cache between runs.
branding:
  icon: link
  color: blue

inputs:
  command:
    description: The linkguard command to run, such as check, fix or crawl.
    default: check
  site:
    description: The built site's folder, or the URL to crawl. A MkDocs or Pelican project needs none.
    default: ""
  since:
    description: A git ref. Only outbound links added since then can fail the step.
    default: ""
  args:
    description: More options, split at white space. Quotes and shell syntax have no meaning here.
    default: ""
  working-directory:
    description: The folder of mkdocs.yml, pelicanconf.py or linkguard.toml.
    default: .
  python:
    description: A Python, 3.15 or later, to install into. By default the action sets up its own.
    default: ""
  cache:
    description: The folder to keep between runs, relative to working-directory. Empty keeps nothing.
    default: .cache/linkguard
  token:
    description: Lets links to this GitHub server be checked in bulk. It needs no permission. Empty sends none.
    default: ${{ github.token }}

outputs:
  status:
    description: 0 passed, 1 findings at or above fail_on, 2 linkguard itself failed.
    value: ${{ steps.run.outputs.status }}

runs:
  using: composite
  steps:
    # A runner's own Python may be too old. The job's later steps keep the one that they had.
    - id: python
      if: inputs.python == ''
      uses: actions/setup-python@v7
      with:
        python-version: "3.15"
        update-environment: false

    - id: install
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_PYTHON: ${{ inputs.python }}
        INPUT_CACHE: ${{ inputs.cache }}
        OWN_PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        python=$INPUT_PYTHON
        if [ -z "$python" ]; then
          "$OWN_PYTHON" -m venv "$RUNNER_TEMP/linkguard"
          python=$RUNNER_TEMP/linkguard/bin/python
          [ -e "$python" ] || python=$RUNNER_TEMP/linkguard/Scripts/python
        fi
        "$python" -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "python=$python" >> "$GITHUB_OUTPUT"
        if [ -n "$INPUT_CACHE" ]; then
          # actions/cache refuses a path that has . or .. in it, and never saves one key twice.
          folder=$("$python" -c 'import os, sys; print(os.path.abspath(os.path.expanduser(sys.argv[1])))' "$INPUT_CACHE")
          echo "cache=$folder" >> "$GITHUB_OUTPUT"
          echo "key=linkguard-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT-$RANDOM" >> "$GITHUB_OUTPUT"
        fi

    - if: steps.install.outputs.cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.install.outputs.cache }}
        key: ${{ steps.install.outputs.key }}
        restore-keys: linkguard-

    - id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_SITE: ${{ inputs.site }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_ARGS: ${{ inputs.args }}
        GITHUB_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        PULL_REQUEST_FROM: ${{ github.event.pull_request.head.repo.full_name }}
        RUN_FROM: ${{ github.event.workflow_run.head_repository.full_name }}
        ACTION_PYTHON: ${{ steps.install.outputs.python }}
        ACTION_CACHE: ${{ steps.install.outputs.cache }}
      run: |
        # A fork's settings must not open the runner's own network. A deleted fork has no name.
        origin=${RUN_FROM:-$GITHUB_REPOSITORY}
        if [ -n "$PULL_REQUEST" ]; then origin=$PULL_REQUEST_FROM; fi
        if [ "$origin" != "$GITHUB_REPOSITORY" ]; then export LINKGUARD_ALLOW_PRIVATE=0; fi
        read -r -d '' -a options <<< "$INPUT_ARGS" || true
        if [ -n "$INPUT_SINCE" ]; then options+=("--since=$INPUT_SINCE"); fi
        if [ -n "$INPUT_SITE" ]; then options+=(-- "$INPUT_SITE"); fi
        status=0
        "$ACTION_PYTHON" -P -c 'from linkcore.cli import main; main()' "$INPUT_COMMAND" "${options[@]}" || status=$?
        echo "status=$status" >> "$GITHUB_OUTPUT"
        if [ -d "$ACTION_CACHE" ]; then echo "save=true" >> "$GITHUB_OUTPUT"; fi
        exit "$status"

    # A step of its own, because plain actions/cache saves nothing when the job fails.
    - if: always() && steps.run.outputs.save
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.install.outputs.cache }}
        key: ${{ steps.install.outputs.key }}
