"""The HTML report, in a real Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from report.samples import HOSTILE, everywhere, finding, five, many, result

from linkcore.model import Fix
from linkcore.report import printable, render

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("google-chrome")
    if not executable:
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=executable, args=flags)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and fails the test if the page loads anything or logs an error."""
    path, trouble = tmp_path / "report.html", []

    def open_report(run, **options):
        path.write_text(render(run, "html", root=tmp_path), encoding="utf-8")
        page = browser.new_page(**options)
        page.on("console", trouble.append)
        page.on("pageerror", trouble.append)
        page.on(
            "request",
            lambda request: request.url.partition("#")[0] == path.as_uri() or trouble.append(request.url),
        )
        page.goto(path.as_uri())
        return page

    yield open_report
    for context in browser.contexts:
        context.close()
    assert not trouble


def classes(page):
    return page.locator(".finding:visible .kind").all_inner_texts()


def groups(page):
    return page.locator("main > details > summary .url").all_inner_texts()


def test_filters_combine_and_clear(show):
    page = show(five())
    assert classes(page) == ["dead", "suspect", "missing", "permanent", "blocked"]
    page.get_by_label("2 errors", exact=True).uncheck()
    assert classes(page) == ["suspect", "blocked", "permanent"]
    page.get_by_label("Only with a fix").check()
    assert classes(page) == ["permanent"]
    page.get_by_label("Class").first.select_option("dead")
    expect(page.get_by_text("No finding matches")).to_be_visible()
    page.get_by_role("button", name="Clear the filters").click()
    expect(page.locator("output")).to_have_text("5 of 5 findings")
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_search_and_filters_work_from_the_keyboard(show):
    page = show(five())
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert "dead" not in classes(page)
    page.keyboard.press("/")
    page.keyboard.type("TUNING example.net/\n")
    assert classes(page) == ["suspect"]


def test_grouping(show):
    page = show(five())
    assert groups(page) == ["docs/tuning.md", "docs/index.md", "mkdocs.yml"]
    page.get_by_label("Group by").select_option("host")
    assert groups(page) == ["blog.example.com", "This site", "example.net", "social.example.com"]
    page.get_by_label("Group by").select_option("kind")
    assert groups(page) == ["dead", "missing", "suspect", "blocked", "permanent"]


@pytest.mark.parametrize("has_scripts", [True, False])
def test_groups_are_ranked_by_errors_and_then_sorted_naturally(show, has_scripts):
    files = ["part-10.md", "part-9.md", "worst.md", "worst.md"]
    run = result(finding(kind="suspect", file="a.md"), *(finding(file=file) for file in files))
    assert groups(show(run, java_script_enabled=has_scripts)) == [
        "worst.md",
        "part-9.md",
        "part-10.md",
        "a.md",
    ]


def test_thousands_start_as_all_their_headings_and_all_are_searched(show):
    page = show(many(5000))
    assert (len(groups(page)), classes(page)) == (500, [])
    page.locator("main summary").last.click()
    expect(page.locator(".finding:visible")).to_have_count(10)
    page.get_by_role("searchbox").fill("page-4999.html")
    assert (groups(page), len(classes(page))) == (["docs/part-0499.md"], 1)


def test_a_large_group_comes_in_batches_and_hands_on_the_focus(show):
    page = show(result(*(finding(line=line) for line in range(1, 251))))
    assert len(classes(page)) == 200
    page.get_by_role("button", name="Show more (50 left)").press("Enter")
    assert len(classes(page)) == 250
    expect(page.locator(".finding").nth(200)).to_be_focused()


def test_groups_collapse_and_expand_together(show):
    page = show(five())
    page.get_by_role("button", name="Collapse all").click()
    assert (len(groups(page)), classes(page)) == (3, [])
    page.reload()
    page.get_by_role("button", name="Expand all").click()
    assert len(classes(page)) == 5


def test_the_view_survives_a_reload_a_copied_link_and_back(show):
    page = show(five())
    page.get_by_label("Group by").select_option("host")
    page.get_by_label("1 warning").uncheck()
    page.get_by_role("searchbox").press_sequentially("tuning")
    page.reload()
    assert (groups(page), page.get_by_role("searchbox").input_value()) == (["blog.example.com"], "tuning")
    colleague = show(five())
    colleague.goto(page.url)
    expect(colleague.locator("output")).to_have_text("1 of 5 findings")
    page.locator("main a").first.focus()
    page.go_back()
    expect(page.locator("output")).to_have_text("4 of 5 findings")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.go_back()
    expect(page.get_by_label("1 warning")).to_be_checked()


def test_an_address_from_another_report_still_shows_the_findings(show):
    page = show(five())
    page.goto(page.url + "#class=removed&by=__proto__&hide=%ZZ")
    page.reload()
    assert len(classes(page)) == 5


def test_a_print_says_that_it_is_filtered_and_leaves_no_match_out(show):
    page = show(many(1300))
    page.emulate_media(media="print")
    assert "Filtered" not in page.inner_text("body")
    page.goto(page.url + "#q=page&hide=notice")
    expect(
        page.get_by_text("Filtered to 800 of 1,300 findings: hiding “notice”; search for page.")
    ).to_be_visible()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(classes(page)) == 800
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert len(classes(page)) < 800


def test_counts_follow_the_filters(show):
    page = show(five())
    page.get_by_role("searchbox").fill("tuning")
    labels = [text.strip() for text in page.locator(".toggle").all_inner_texts()]
    assert labels == [
        "1 error",
        "1 warning",
        "0 notices",
        "0 fixed",
        "Only with a fix or a guess (1)",
        "0 guesses",
    ]
    assert {"dead (1)", "missing (0)"} <= set(page.locator("option").all_inner_texts())
    page.get_by_label("1 warning").uncheck()
    assert page.locator("main > details > summary .badge").all_inner_texts() == ["1 error"]


@pytest.mark.parametrize("has_clipboard", [True, False])
def test_a_replacement_can_be_copied(show, has_clipboard):
    page = show(
        result(finding(fix=Fix("redirect", "https://b.example/?a=1&b=2"))), permissions=["clipboard-write"]
    )
    if not has_clipboard:
        page.evaluate("delete Navigator.prototype.clipboard")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_focused()
    page.get_by_role("searchbox").press("ControlOrMeta+v")
    expect(page.get_by_role("searchbox")).to_have_value("https://b.example/?a=1&b=2")


def test_a_guess_is_shown_among_the_fixes_and_explained_as_each_class_is(show):
    page = show(five())
    page.get_by_label("Only with a fix").check()
    assert classes(page) == ["missing", "permanent", "dead"]
    expect(page.get_by_text("A guess may be wrong")).to_be_visible()
    expect(page.get_by_text("The build has no such file")).to_be_visible()


def test_guesses_can_be_filtered_out(show):
    page = show(five())
    page.get_by_label("Only with a fix").check()
    page.get_by_label("1 guess").uncheck()
    page.reload()
    assert classes(page) == ["dead", "permanent"]


def test_copy_gives_the_line_to_paste(show):
    fix = Fix(
        "keep", "https://a.example/new/", advice="add `a.md: b.md` to `redirect_maps`", paste="a.md: b.md"
    )
    page = show(result(finding(fix=fix)), permissions=["clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    page.get_by_role("searchbox").press("ControlOrMeta+v")
    expect(page.get_by_role("searchbox")).to_have_value("a.md: b.md")


def test_a_copied_address_has_the_groups_that_were_opened_or_closed(show):
    page = show(many(1000))
    page.locator("main summary .url").nth(3).click()
    expect(page).to_have_url(re.compile("open="))
    page.reload()
    assert page.locator("main > details[open] > summary .url").all_inner_texts() == [groups(page)[3]]
    page = show(five())
    page.locator("main summary .url").first.click()
    expect(page).to_have_url(re.compile("closed="))
    page.reload()
    assert classes(page) == ["missing", "permanent", "blocked"]


def test_only_this_group_is_kept_in_the_address_and_in_print(show):
    page = show(many(1000))
    name = groups(page)[3]
    page.get_by_role("button", name="Only this").nth(3).click()
    page.reload()
    assert (groups(page), len(classes(page))) == ([name], 10)
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.get_by_text(f"Filtered to 10 of 1,000 findings: only {name}.")).to_be_visible()
    assert groups(page) == [name]
    page.emulate_media(media="screen")
    page.get_by_role("button", name="Show all groups").click()
    assert len(groups(page)) == 100


def test_a_search_for_a_file_shows_that_file_alone(show):
    others = finding(file="old/docs/a.md"), finding(file="docs/b.md", reason="nearest is docs/a.md")
    page = show(result(finding(file="docs/a.md"), *others))
    page.get_by_role("searchbox").fill("docs/a.md")
    assert groups(page) == ["docs/a.md"]


def test_search_finds_any_text_that_is_shown_and_opens_it(show):
    page = show(five())
    page.get_by_role("button", name="Collapse all").click()
    page.get_by_role("searchbox").fill('"The build has no such file"')
    assert classes(page) == ["missing"]
    page.get_by_role("searchbox").fill("page-11/")
    expect(page.get_by_text("page-11/index.html")).to_be_visible()
    page = show(many(5000))
    page.get_by_role("searchbox").fill("example")
    assert len(classes(page)) == 200


@pytest.mark.parametrize("width", [720, 768, 820, 1200])
def test_the_filters_never_cover_the_focus(show, width):
    run = many(150)
    run.findings += [finding(excused="since"), five().findings[1]]
    page = show(run, viewport={"width": width, "height": 700})
    page.locator("main a").last.focus()
    clearance = "document.activeElement.getBoundingClientRect().top - filters.getBoundingClientRect().bottom"
    for _ in range(60):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate(clearance) >= 0


def test_a_place_links_to_its_line(show):
    page = show(result(finding(), repo_url="https://github.com/acme/docs"))
    line = "https://github.com/acme/docs/blob/HEAD/docs/a.md?plain=1#L3"
    expect(page.get_by_role("link", name="docs/a.md:3")).to_have_attribute("href", line)


def test_slash_and_tab_leave_the_list_where_it_is(show):
    page = show(many(150))
    page.evaluate("scrollTo(0, 3000)")
    for key in ("/", "Tab", "Tab", "Tab", "Shift+Tab"):
        page.keyboard.press(key)
        assert page.evaluate("[scrollY, !!document.activeElement.form]") == [3000, True]


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("home sent", ["suspect"]),
        ('"home sent"', []),
        ('"sent to  the HOME" tuning', ["suspect"]),
        ('"bot wa', ["blocked"]),
    ],
)
def test_a_quoted_phrase_is_sought_whole(show, words, found):
    page = show(five())
    page.get_by_role("searchbox").fill(words)
    assert classes(page) == found


def test_a_pass_with_errors_is_not_green_and_says_why_without_scripts(show):
    clean = show(result(), java_script_enabled=False)
    page = show(
        result(finding(), finding(line=9), fail_on="never", site_name="Widget"), java_script_enabled=False
    )
    assert page.title() == "Widget: link report"
    expect(page.locator(".outcome")).to_have_text(
        "1 broken link in 2 places Passed only because fail_on is never"
    )
    colours = {
        p.locator(".outcome .badge").evaluate("badge => getComputedStyle(badge).color") for p in (clean, page)
    }
    assert len(colours) == 2


def test_a_phone_needs_no_sideways_scrolling(show):
    page = show(five(), viewport={"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_it_reads_without_scripts(show):
    page = show(five(), java_script_enabled=False)
    assert len(classes(page)) == 5
    expect(page.locator("form")).to_be_hidden()


def test_foreign_text_stays_text(show):
    run = result(*(everywhere(text).findings[0] for text in HOSTILE), notes=HOSTILE, mended=HOSTILE)
    page = show(run)
    content = page.locator("main").text_content()
    assert all(printable(text) in content for text in HOSTILE)
    assert page.locator("img, [onmouseover], [onerror], a:not([href^='https://a.example/'])").count() == 0
    assert page.locator("script").count() == 1


def test_a_site_without_a_url_has_nothing_to_click(show):
    assert show(result(finding("a/", "missing", target="https://site.invalid/a/"))).locator("a").count() == 0


def test_the_policy_refuses_other_scripts(browser, tmp_path):
    page = browser.new_page()
    page.set_content(render(five(), "html", root=tmp_path) + "<script>document.title = 'ran'</script>")
    assert page.title().endswith("link report")
    page.close()


def test_the_chart_and_the_dark_scheme(show):
    light, dark = (show(five(), color_scheme=scheme) for scheme in ("light", "dark"))
    assert light.locator("svg g").count() == 16
    background = "getComputedStyle(document.body).backgroundColor"
    assert light.evaluate(background) != dark.evaluate(background)
