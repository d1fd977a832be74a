"""A stand-in for the CDX API that follows its documented replies."""

import json
from urllib.parse import parse_qsl

from support.web import Reply


def cdx(snapshots):
    """Routes for a Server. `snapshots` maps a URL to its timestamps."""

    def search(request):
        asked = dict(parse_qsl(request.query))
        assert (asked["output"], asked["filter"]) == ("json", "statuscode:200")
        first, last = asked.get("from", "").ljust(14, "0"), asked.get("to", "").ljust(14, "9")
        stamps = [stamp for stamp in sorted(snapshots.get(asked["url"], ())) if first <= stamp <= last]
        limit = int(asked["limit"])
        rows = [[stamp, asked["url"]] for stamp in (stamps[limit:] if limit < 0 else stamps[:limit])]
        return Reply(
            200, json.dumps(rows and [asked["fl"].split(","), *rows]), {"Content-Type": "application/json"}
        )

    return {"/cdx/search/cdx": search}
