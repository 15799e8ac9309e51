"""Configurations for router N, which is 192.0.2.N on "wire" and 10.N.0.1 on "lan"."""

from string import Template

_BASE = """
interfaces {
    interface wire {
        vif wire {
            address 192.0.2.$n {
                prefix-length: 24
            }
        }
    }
    interface lan {
        vif lan {
            address 10.$n.0.1 {
                prefix-length: 24
            }
        }
    }
}
fea {
    unicast-forwarding4 {
        disable: false
    }
}
"""

_EXPORT = """
policy {
    policy-statement to_$protocol {
        term own {
            from {
                protocol: "static"
                network4 <= $block
            }
            then {
                accept
            }
        }
    }
}
protocols {
    static {
        route $kept {
            next-hop: 10.$n.0.2
        }
        route $spare {
            next-hop: 10.$n.0.2
        }
    }
}
"""

_PROTOCOLS = {
    "ospf": """
protocols {
    ospf4 {
        router-id: 192.0.2.$n
        export: "to_ospf"
        area 0.0.0.0 {
            interface wire {
                vif wire {
                    address 192.0.2.$n {
                        hello-interval: 1
                        router-dead-interval: 8
                        retransmit-interval: 2
                    }
                }
            }
        }
    }
}
""",
    "rip": """
protocols {
    rip {
        export: "to_rip"
        interface wire {
            vif wire {
                address 192.0.2.$n {
                    update-interval: 2
                    request-interval: 1
                    triggered-delay: 1
                }
            }
        }
    }
}
""",
    "bgp": """
protocols {
    bgp {
        bgp-id: 192.0.2.$n
        local-as: 6450$n
        export: "to_bgp"
        peer 192.0.2.$other {
            local-ip: 192.0.2.$n
            as: 6450$other
            next-hop: 192.0.2.$n
        }
    }
}
""",
}


def _network(n, protocol, offset=0):
    return f"10.{n}.{16 * (list(_PROTOCOLS).index(protocol) + 1) + offset}.0"


def exported(n, protocol):
    """Two static routes that router `n` tells its neighbour by this protocol and no other."""
    return [f"{_network(n, protocol, offset)}/24" for offset in (1, 2)]


def configuration(n, protocols):
    """`n` is 1 or 2."""
    text = Template(_BASE).substitute(n=n)
    for protocol in protocols:
        kept, spare = exported(n, protocol)
        text += Template(_EXPORT + _PROTOCOLS[protocol]).substitute(
            n=n,
            other=3 - n,
            protocol=protocol,
            block=f"{_network(n, protocol)}/20",
            kept=kept,
            spare=spare,
        )
    return text
