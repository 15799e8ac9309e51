"""What a router can be configured to do, with what it then takes to work.

The router is 192.0.2.1 and 2001:db8::1 on "wire", where its peer ends in 2, and 10.1.0.1 on "lan".
"""

from dataclasses import dataclass, field
from pathlib import Path

# Without that the multicast daemons boot, but PIM cannot always be stopped.
KERNEL_ROUTES_MULTICAST = Path("/proc/net/ip_mr_vif").exists()

INTERFACES = """
interfaces {
    interface wire {
        vif wire {
            address 192.0.2.1 {
                prefix-length: 24
            }
            address 2001:db8::1 {
                prefix-length: 64
            }
        }
    }
    interface lan {
        vif lan {
            address 10.1.0.1 {
                prefix-length: 24
            }
        }
    }
}
"""


@dataclass(frozen=True)
class Feature:
    configuration: str
    programs: set[str] = field(default_factory=set)
    # A file under /proc/sys/net that must hold 1.
    switch: str | None = None


_ROUTING = {"xorp_rib", "xorp_policy"}

FEATURES = {
    "forwarding": Feature(
        """
fea {
    unicast-forwarding4 {
        disable: false
    }
}
""",
        switch="ipv4/ip_forward",
    ),
    "static": Feature(
        """
protocols {
    static {
        route 10.2.0.0/24 {
            next-hop: 192.0.2.2
        }
    }
}
""",
        _ROUTING | {"xorp_static_routes"},
    ),
    "bgp4": Feature(
        """
protocols {
    bgp {
        bgp-id: 192.0.2.1
        local-as: 64501
        peer 192.0.2.2 {
            local-ip: 192.0.2.1
            as: 64502
            next-hop: 192.0.2.1
        }
    }
}
""",
        _ROUTING | {"xorp_bgp"},
    ),
    "bgp6": Feature(
        """
protocols {
    bgp {
        bgp-id: 192.0.2.1
        local-as: 64501
        peer 2001:db8::2 {
            local-ip: 2001:db8::1
            as: 64502
            next-hop: 192.0.2.1
            next-hop6: 2001:db8::1
            ipv4-unicast: false
            ipv6-unicast: true
        }
    }
}
""",
        _ROUTING | {"xorp_bgp"},
    ),
    "ospf": Feature(
        """
protocols {
    ospf4 {
        router-id: 192.0.2.1
        area 0.0.0.0 {
            interface wire {
                vif wire {
                    address 192.0.2.1 {
                        priority: 0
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
        _ROUTING | {"xorp_ospfv2"},
    ),
    "rip": Feature(
        """
protocols {
    rip {
        interface wire {
            vif wire {
                address 192.0.2.1 {
                    route-timeout: 20
                    deletion-delay: 10
                    request-interval: 1
                }
            }
        }
    }
}
""",
        _ROUTING | {"xorp_rip"},
    ),
    "multicast": Feature(
        """
plumbing {
    mfea4 {
        interface lan {
            vif lan {
                disable: false
            }
        }
        interface register_vif {
            vif register_vif {
                disable: false
            }
        }
    }
}
protocols {
    igmp {
        interface lan {
            vif lan {
                disable: false
            }
        }
    }
    pimsm4 {
        interface lan {
            vif lan {
                disable: false
            }
        }
        interface register_vif {
            vif register_vif {
                disable: false
            }
        }
    }
}
""",
        {"xorp_rib", "xorp_igmp", "xorp_pimsm4"},
        switch="ipv4/conf/lan/mc_forwarding" if KERNEL_ROUTES_MULTICAST else None,
    ),
    "fib2mrib": Feature(
        """
protocols {
    fib2mrib {
        disable: false
    }
}
""",
        _ROUTING | {"xorp_fib2mrib"},
    ),
}


def configuration_of(features):
    return INTERFACES + "".join(FEATURES[name].configuration for name in features)


def programs_of(features):
    return {"xorp_rtrmgr", "xorp_fea"}.union(*(FEATURES[name].programs for name in features))
