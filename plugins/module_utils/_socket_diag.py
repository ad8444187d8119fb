"""What /proc/net leaves out, asked over netlink: IPV6_V6ONLY, and TCP sockets that are only bound."""

import socket
import struct
from typing import Dict, Iterator, List, Tuple

from ._socket_table import SocketEntry, address_text

# linux/sock_diag.h and linux/inet_diag.h
_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_DUMP_REQUEST = 0x301
_ATTRIBUTE_V6ONLY = 11
_CLOSE, _LISTEN, _BOUND_INACTIVE = 7, 10, 13  # kernels before 6.8 ignore the last
_HEADER = struct.Struct("=IHHII")
_MESSAGE_SIZE = 72


def inspect() -> Tuple[List[SocketEntry], Dict[str, bool]]:
    """Returns the bound TCP sockets, and IPV6_V6ONLY by inode. Both are empty where the kernel will not say."""
    bound, v6only = [], {}
    for family, protocol, states in (
        (socket.AF_INET, socket.IPPROTO_TCP, 1 << _BOUND_INACTIVE),
        (socket.AF_INET6, socket.IPPROTO_TCP, 1 << _BOUND_INACTIVE | 1 << _LISTEN),
        (socket.AF_INET6, socket.IPPROTO_UDP, 1 << _CLOSE),
    ):
        for message in _dump(family, protocol, states):
            uid, inode = struct.unpack_from("=II", message, 64)
            for kind, value in _attributes(message):
                if kind == _ATTRIBUTE_V6ONLY:
                    v6only[str(inode)] = value != b"\0"
            if protocol == socket.IPPROTO_TCP and message[1] != _LISTEN:
                address = address_text(message[8 : 12 if family == socket.AF_INET else 24])
                bound.append(
                    SocketEntry("TCP", address, int.from_bytes(message[4:6], "big"), "BOUND", "", 0, uid, str(inode))
                )
    return bound, v6only


def _dump(family: int, protocol: int, states: int) -> Iterator[bytes]:
    request = struct.pack("=BBxxI48x", family, protocol, states)
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as link:
            link.settimeout(5)
            link.send(_HEADER.pack(_HEADER.size + len(request), _SOCK_DIAG_BY_FAMILY, _DUMP_REQUEST, 1, 0) + request)
            while True:
                data, at = link.recv(1 << 16), 0
                while at < len(data):
                    size, kind = _HEADER.unpack_from(data, at)[:2]
                    if kind != _SOCK_DIAG_BY_FAMILY:  # the end, or a refusal
                        return
                    yield data[at + _HEADER.size : at + size]
                    at += (size + 3) & ~3
    except OSError:
        return


def _attributes(message: bytes) -> Iterator[Tuple[int, bytes]]:
    at = _MESSAGE_SIZE
    while at < len(message):
        size, kind = struct.unpack_from("=HH", message, at)
        yield kind, message[at + 4 : at + size]
        at += (size + 3) & ~3
