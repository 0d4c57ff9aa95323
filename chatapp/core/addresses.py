"""Which IP addresses belong to the public internet."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# What `is_global` says of these depends on the Python release, or is wrong for this purpose.
_SPECIAL = (
    ip_network("192.0.0.0/24"),  # Protocol assignments.
    ip_network("168.63.129.16/32"),  # Azure's platform services, which only its own machines reach.
    ip_network("2001::/23"),  # Protocol assignments, with Teredo.
    ip_network("2002::/16"),  # 6to4, which can wrap any IPv4 address.
    ip_network("3fff::/20"),  # Documentation.
)


def is_public(text: str) -> bool:
    """Judge an address as a resolver gives it. Any other spelling is not public."""
    try:
        address = ip_address(text)
    except ValueError:
        return False
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in _NAT64:
            address = IPv4Address(address.packed[-4:])
        elif address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in net for net in _SPECIAL)
