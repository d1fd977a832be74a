"""Confines a Python process to loopback. Every test process installs it, subprocesses too.

Names under .test, and those in $TEST_HOSTS, resolve to 127.0.0.1; `lapsed*` ones do not exist, and
`servfail*` ones fail for now. Nothing is asked of a real resolver.
"""

import ipaddress
import os
import socket
import sys
import time

real_getaddrinfo = socket.getaddrinfo
escapes = []


def is_address(host):
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def getaddrinfo(host, *args, **kwargs):
    name = (host.decode() if isinstance(host, bytes) else host or "localhost").rstrip(".")
    if is_address(name):
        return real_getaddrinfo(host, *args, **kwargs)
    if name.startswith("stuck"):
        time.sleep(60)
    if name.startswith("servfail"):
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")
    known = name == "localhost" or name.endswith(".test") or name in os.environ.get("TEST_HOSTS", "").split()
    if not known or name.startswith("lapsed"):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
    return real_getaddrinfo("127.0.0.1", *args, **kwargs)


def audit(event, args):
    if event == "socket.connect" and isinstance(args[1], tuple):
        host = args[1][0]
        if host != "localhost" and not (is_address(host) and ipaddress.ip_address(host).is_loopback):
            escapes.append(host)
            raise RuntimeError(f"a test tried to leave loopback for {host}")


def install():
    socket.getaddrinfo = getaddrinfo
    sys.addaudithook(audit)
