"""JUnit XML. A finding that fails the run is a failure, and any other is a skipped test."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from linkcore.escaping import printable
from linkcore.model import Finding, Result
from linkcore.report import wording
from linkcore.report.view import View, file_from, folder_in_repository, standing
from linkcore.report.wording import most_unchecked, summary_line


def render(result: Result, view: View) -> str:
    suite = Element("testsuite", name="linkguard")
    # Always present, because some CI servers fail a report that has no tests.
    run = SubElement(suite, "testcase", classname="linkguard", name="the check ran to its end")
    if result.interrupted:
        SubElement(run, "error", message="interrupted")
    elif gap := most_unchecked(result):
        SubElement(run, "skipped", message=gap)
    SubElement(run, "system-out").text = _text([summary_line(result), *wording.remarks(result)])
    folder = folder_in_repository(view.root)
    failures = set(map(id, result.failing()))
    for finding in result.findings:
        if standing(finding) != "fixed":
            suite.append(_case(finding, folder, fails=id(finding) in failures))
    totals = {
        "tests": str(len(suite)),
        "failures": str(len(failures)),
        "errors": str(int(result.interrupted)),
        "time": f"{result.seconds:.3f}",
    }
    suite.attrib.update(totals, skipped=str(len(suite.findall("testcase/skipped"))))
    suites = Element("testsuites", totals, name="linkguard")
    suites.append(suite)
    indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(suites, "us-ascii").decode()}\n'


def _case(finding: Finding, folder: str, fails: bool) -> Element:
    file = printable(file_from(folder, finding))
    name = printable(f"[{finding.kind}] {finding.typed}")
    if finding.line:
        name += f" on line {finding.line}"
    case = Element("testcase", classname=file, name=name, file=file)
    outcome = SubElement(case, "failure" if fails else "skipped", message=printable(finding.reason))
    if fails:
        outcome.set("type", finding.kind)
    outcome.text = _text(wording.explanation(finding))
    return case


def _text(lines: list[str]) -> str:
    return "\n".join(map(printable, lines))  # which also removes every character that XML forbids
