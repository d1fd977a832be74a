import pytest

from linkcore.errors import LinkguardError
from linkcore.settings import load_settings, read_toml


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"fail_no": "error"}, "unknown setting `fail_no`; did you mean `fail_on`?"),
        ({"timeout_ms": 5}, "did you mean `external_links.timeout_ms`?"),
        ({"external_links": {"ignore": []}}, "`ignore` belongs at the top"),
        ({"hosts": {"a.org": {"anchor": False}}}, "`hosts.a.org.anchor`; did you mean `anchors`?"),
        ({"severity": {"ded": "off"}}, "did you mean `dead`?"),
        ({"severity": {"dead": "warn"}}, "did you mean `warning`?"),
        ({"fail_on": "errors"}, "`fail_on` cannot be 'errors'; did you mean `error`?"),
        ({"ignore": "twitter"}, "`ignore` must be a list"),
        ({"ignore": ["("]}, "`ignore`: '(' is not a regular expression"),
        ({"ignore_unless": [{"pattern": "a"}]}, "`unless`"),
        ({"deadline_s": -1}, "`deadline_s`"),
        ({"deadline_s": float("nan")}, "`deadline_s`"),
        ({"hosts": {"a.org": {"concurrency": 11}}}, "<= 10"),
        ({"hosts": {"https://a.org": {}}}, "must be one host name"),
        ({"hosts": {"a.org": {"headers": {"X": "a\r\nY: b"}}}}, "one line of ASCII"),
        ({"site_url": "example.org"}, "`site_url` must be a URL"),
        ({"cache": "memcached://x"}, "`cache` must be a folder"),
        ({"external_links": False}, "`external_links` must be a table"),
        (["ignore"], "must be a table"),
    ],
)
def test_a_mistake_is_named(values, said):
    with pytest.raises(LinkguardError) as error:
        load_settings(("here.toml", values))
    assert str(error.value).startswith("here.toml: ")
    assert said in str(error.value)


def test_later_layers_win_key_by_key():
    settings = load_settings(
        ("a", {"external_links": {"timeout_ms": 1, "concurrency": 2}}),
        ("b", {"external_links": {"concurrency": 3}}),
    )
    assert (settings.external_links.timeout_ms, settings.external_links.concurrency) == (1, 3)


def test_values_as_yaml_gives_them():
    settings = load_settings(("a", {"severity": {"downgrade": False}, "ignore": None, "deadline_s": "30"}))
    assert (settings.severity_of("downgrade"), settings.ignore, settings.deadline_s) == (None, (), 30)


@pytest.mark.parametrize(("value", "offline"), [("1", True), ("true", True), ("0", False), ("", False)])
def test_the_environment_wins(monkeypatch, value, offline):
    monkeypatch.setenv("LINKGUARD_OFFLINE", value)
    monkeypatch.setenv("LINKGUARD_FAIL_ON", "never")
    settings = load_settings(("a", {"fail_on": "notice"}))
    assert (settings.offline, settings.fail_on) == (offline, "never")


def test_a_file_saved_on_windows(tmp_path):
    (tmp_path / "a.toml").write_bytes('\ufeffdate_key = "дата"\r\n'.encode())
    assert read_toml(tmp_path / "a.toml") == {"date_key": "дата"}
    (tmp_path / "a.toml").write_text("date_key = 'a'", encoding="utf-16")
    with pytest.raises(LinkguardError, match="not UTF-8"):
        read_toml(tmp_path / "a.toml")
