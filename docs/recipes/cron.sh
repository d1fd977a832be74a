#!/bin/sh
# Usage: cron.sh PROJECT. Prints nothing when the check passes, so cron mails only failures.
set -eu
cd "$1"
PATH=$PWD/.venv/bin:$PATH

report=$(linkguard check --quiet 2>&1) || {
    status=$?
    printf '%s\n' "$report"
    exit "$status"
}
