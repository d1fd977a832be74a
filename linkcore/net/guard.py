"""Keeps requests away from private addresses, since strangers' pull requests get built."""

import ipaddress
import re
lazy import socket

_LOCAL_NAMES = (".localhost", ".local", ".localdomain", ".internal", ".test", ".lan", ".home.arpa")
_EXAMPLE_NAMES = (".example", ".invalid", ".example.com", ".example.net", ".example.org")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class PrivateAddressError(Exception):
    pass


def is_example(host: str) -> bool:
    """Whether RFC 2606 reserves a host for documentation."""
    return f".{host}".endswith(_EXAMPLE_NAMES)


def is_address(host: str) -> bool:
    """Whether the host of a normalised URL is an IP address."""
    return ":" in host or bool(re.fullmatch(r"\d+\.\d+\.\d+\.\d+", host))


def is_local(host: str) -> bool:
    """Whether the host of a normalised URL is private on its face, with no look-up."""
    if is_address(host):
        return is_private(host.strip("[]"))
    return "." not in host or host.endswith(_LOCAL_NAMES)


def is_private(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if ip in _NAT64 or int(ip) < 2**32:
            ip = ipaddress.IPv4Address(ip.packed[-4:])
        elif ip.is_site_local:
            return True
        else:
            ip = ip.ipv4_mapped or ip.sixtofour or ip
    return not ip.is_global or ip.is_multicast


def addresses(host: str, allow_private: bool) -> list[str]:
    """Returns the addresses that may be connected to.

    Connect to these, not the name, which may resolve anew. Raises socket.gaierror or PrivateAddressError.
    """
    found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    # IPv4 first: a broken IPv6 route would cost every new connection a timeout.
    found.sort(key=lambda entry: entry[0] != socket.AF_INET)
    ordered = dict.fromkeys(str(entry[4][0]) for entry in found)
    allowed = [address for address in ordered if allow_private or not is_private(address)]
    if not allowed:
        raise PrivateAddressError(host)
    return allowed


def is_no_such_host(error: BaseException) -> bool:
    codes = (socket.EAI_NONAME, getattr(socket, "EAI_NODATA", None))
    return isinstance(error, socket.gaierror) and error.errno in codes
