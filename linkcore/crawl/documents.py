"""From what a server sent to the Document that it holds."""

from linkcore.crawl.visits import Purpose, Visit
from linkcore.extract import Document, html
from linkcore.extract.css import extract_sheet
from linkcore.extract.feed import extract_feed, is_feed
from linkcore.extract.manifest import extract_manifest
from linkcore.extract.sitemap import extract_sitemap
from linkcore.net.messages import Response


def document_of_file(response: Response, purpose: Purpose) -> Document | None:
    """For anything but HTML. Raises LimitError."""
    if purpose is Purpose.SITEMAP:
        return extract_sitemap(response.body)
    if purpose is Purpose.MANIFEST:
        return extract_manifest(response.body)
    if response.media_type == "text/css":
        return extract_sheet(response.body)
    if response.media_type == "image/svg+xml":
        return Document(anchors=html.extract(html.parse(response.body)).anchors)
    if response.media_type.endswith("xml") and is_feed(response.body):
        return extract_feed(response.body)
    return None


def merged(served: Document, rendered: Document) -> Document:
    """A script may add links and anchors, or take them away before the browser is asked."""
    links = {}
    for usage in (*served.links, *rendered.links):
        links[usage] = dict.fromkeys((*served.links.get(usage, ()), *rendered.links.get(usage, ())))
    return rendered._replace(links=links, anchors={*served.anchors, *rendered.anchors}, is_rendered=True)


def with_facts(visit: Visit, document: Document, response: Response) -> Visit:
    refresh = document.refresh_from(document.base_url(visit.url))
    is_sheet = response.media_type == "text/css"
    visit = visit._replace(refresh=refresh, is_sheet=is_sheet, is_rendered=document.is_rendered)
    if not response.whole:
        return visit._replace(unread="it is too long or too slow to read to its end")
    has_anchors = response.is_html or response.media_type == "image/svg+xml"
    return visit._replace(anchors=frozenset(document.anchors)) if has_anchors else visit
