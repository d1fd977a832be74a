"""A link that the judge of internal links leaves to its host, and what the host's answer then means."""

from msgspec import Struct
from msgspec.structs import replace

from linkcore.classes import DEFAULT_SEVERITY, UNSETTLED
from linkcore.model import Verdict
from linkcore.verdict.lookup import InternalCode


class Referral(Struct, frozen=True):
    url: str
    suspicion: Verdict | None = None  # stands unless the host's answer settles the matter
    is_unseen: bool = False  # a reader would not notice if it were broken


def as_warning(verdict: Verdict) -> Verdict:
    """Lowers an error to a warning, for a fault that a browser would not show."""
    return replace(verdict, kind="suspect") if DEFAULT_SEVERITY[verdict.kind] == "error" else verdict


def judge_referral(referral: Referral, remote: Verdict | None) -> Verdict | None:
    """Returns the verdict on a link that was left to its host.

    `remote` is the verdict on its URL as an outbound link, which was asked for.
    """
    verdict = _weigh(referral.suspicion, remote) if referral.suspicion else remote
    return as_warning(verdict) if verdict and referral.is_unseen else verdict


def _weigh(suspicion: Verdict, remote: Verdict | None) -> Verdict | None:
    if suspicion.code is InternalCode.MIXED_CONTENT:
        return remote if remote and remote.kind == "dead" else suspicion
    if remote is None:
        return None
    if suspicion.code is InternalCode.CLIMBS_OUT and remote.kind == "dead":  # it may have meant that host
        return replace(remote, reason=f"{remote.reason}; {suspicion.reason}")
    # The host is the site's own, so its 404 is believed even if it has no home page.
    says_not_found = remote.kind != "blocked" and bool(remote.chain) and remote.chain[-1].status in (404, 410)
    if remote.kind == "dead" or says_not_found:
        reason = f"{suspicion.reason}, and the host does not have it either"
        return replace(suspicion, kind="missing", reason=reason, chain=remote.chain)
    return suspicion if remote.kind in (*UNSETTLED, "suspect") else remote
