import json
from pathlib import Path

import pytest

from linkcore.archive.config import load_config
from linkcore.archive.script import load_script
from linkcore.errors import LinkguardError

from support.projects import write

SEEDS = {"seeds": ["https://a.example/"]}


def load(folder, values, **files):
    text = values if isinstance(values, str | bytes) else json.dumps(values)
    return load_config(write(folder, {"conf.json": text, **files}) / "conf.json")


def test_defaults_are_squidwarcs(tmp_path):
    config = load(tmp_path, SEEDS | {"script": None, "warc": {"output": None}})
    assert (config.use, config.mode, config.depth, config.headless) == ("chrome", "page-only", 1, True)
    assert (config.warc.naming, config.warc.output, config.warc.append) == ("url", ".", False)
    assert (config.connect.host, config.connect.port, config.connect.launch) == ("localhost", 9222, True)
    waits = config.crawl_control
    assert (waits.global_wait, waits.num_inflight, waits.inflight_idle, waits.nav_wait) == (
        60000,
        2,
        1000,
        8000,
    )


@pytest.mark.parametrize("port", [9333, "9333"])
def test_the_port_is_a_number_or_a_string(tmp_path, port):
    assert load(tmp_path, SEEDS | {"use": "puppeteer", "connect": {"port": port}}).connect.port == 9333


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_seeds_come_from_a_file_beside_the_config(tmp_path, encoding):
    seeds = '[" HTTPS://Bücher.example#top",\r\n"https://bücher.example/", "https://a.example/#/route"]'
    config = load(tmp_path, '{"seeds": "list"}'.encode(encoding), list=seeds.encode(encoding))
    assert config.seeds == ("https://xn--bcher-kva.example/", "https://a.example/#/route")


def test_the_working_folder_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"list": '["https://here.example/"]'}))
    config = load(tmp_path / "sub", {"seeds": "list"}, list='["https://beside.example/"]')
    assert config.seeds == ("https://here.example/",)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ("", "is not JSON"),
        ('{"seeds": [],}', "line 1"),
        (b"\x89PNG\xff", "is not JSON"),
        ("[" * 100_000, "is not JSON"),
        ([], "must be a JSON object"),
        ({}, "`seeds` must list at least one URL"),
        ({"seed": []}, "did you mean `seeds`"),
        ({"seeds": "none.json"}, "cannot read none.json"),
        ({"seeds": "conf.json"}, "must hold a JSON list"),
        ({"seeds": [1]}, "`seeds[0]`"),
        ({"seeds": ["https://a.example", "a.example"]}, "`seeds[1]` must start with https://"),
        ({"seeds": ["file:///etc/hostname"]}, "`seeds[0]` must start with https://"),
        (SEEDS | {"mode": "same-domain"}, "did you mean `page-same-domain`"),
        (SEEDS | {"use": "firefox"}, "`use` cannot be 'firefox'"),
        (SEEDS | {"depth": -1}, "`depth`"),
        (SEEDS | {"launch": False}, "did you mean `connect.launch`"),
        (SEEDS | {"warc": {"ispartof": ""}}, "`warc.ispartof`; did you mean `isPartOf`"),
        (SEEDS | {"connect": {"port": "high"}}, "`connect.port`"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_config_is_one_line_that_names_the_cause(tmp_path, values, message):
    with pytest.raises(LinkguardError) as error:
        load(tmp_path, values)
    assert message in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("fns.js", "module.exports = async function (page) {}", "is `async def run(page)"),
        ("fns.py", None, "there is no file"),
        ("fns.py", "def (", "SyntaxError"),
        ("fns.py", "\nimport not_there", "fns.py:2: ModuleNotFoundError"),
        ("fns.py", "from os.path import join", "must define a function"),
        ("fns.py", "def a(page): ...\ndef b(page): ...", "must define a function"),
    ],
)
def test_a_bad_script_is_one_line(tmp_path, name, text, message):
    with pytest.raises(LinkguardError) as error:
        load_script(Path(write(tmp_path, {name: text} if text else {}), name))
    assert message in str(error.value)
    assert "\n" not in str(error.value)
