"""Validate webhook URLs, and tell public IP addresses from private ones."""

from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

PRIVATE_ADDRESS_ERROR = (
    "That address is private or reserved. "
    "To allow such addresses, set INVOICEFLOW_WEBHOOK_PRIVATE_ADDRESSES=1 and restart."
)

_GLOBAL_UNICAST = ip_network("2000::/3")
_HOLDS_IPV4 = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))  # Mapped, and NAT64.
# What some releases of Python call global: protocol blocks, tunnels, examples, and Azure's host agent.
_RESERVED = tuple(
    map(ip_network, "192.0.0.0/24 192.88.99.0/24 168.63.129.16/32 2001::/23 2002::/16 3fff::/20".split())
)


def is_public(ip: str) -> bool:
    address = ip_address(ip)
    if any(address in network for network in _HOLDS_IPV4):
        address = IPv4Address(address.packed[-4:])
    if isinstance(address, IPv6Address) and address not in _GLOBAL_UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _RESERVED)


def url_error(url: str, *, allow_private: bool) -> str:
    """What is wrong with the URL, as far as can be told without a DNS lookup. Empty if nothing is."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
        host.encode("idna")
    except ValueError:
        return "That is not a valid address."
    if parts.scheme not in ("http", "https") or not host or port == 0 or " " in url or not url.isprintable():
        return "The address must look like https://example.com/invoices."
    if "@" in parts.netloc:
        return "The address cannot contain a user name or password. The signature identifies the sender."
    if allow_private:
        return ""
    with suppress(ValueError):
        if host == "localhost" or not is_public(host):
            return PRIVATE_ADDRESS_ERROR
    return "" if parts.scheme == "https" else "Use https://, so that invoice data is encrypted in transit."
