#!/bin/sh
# Runs the quicker tests with each dependency at the lowest version that pyproject.toml allows.
set -eu
cd "$(dirname "$0")/.."

venv=$(mktemp -d)
trap 'rm -rf "$venv"' EXIT
python3 - >"$venv/lowest.txt" <<'END'
import tomllib

with open("pyproject.toml", "rb") as file:
    project = tomllib.load(file)["project"]
extras = project["optional-dependencies"]
del extras["dev"]
for requirements in (project["dependencies"], *extras.values()):
    for requirement in requirements:
        print(requirement.partition(",")[0].replace(">=", "=="))
END

python3 -m venv "$venv"
"$venv/bin/pip" install -q -r "$venv/lowest.txt" . \
    hypothesis jsonschema pelican-i18n-subsites pymdown-extensions pytest pytest-xdist trustme
"$venv/bin/pytest" -n auto -q -m 'not browser' tests/test_settings.py tests/test_urls.py tests/cli/test_check.py \
    tests/extract tests/generators tests/source tests/net tests/report tests/site tests/verdict \
    tests/plugins/test_pelican.py
