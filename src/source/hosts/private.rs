//! Which addresses and names lead into the machine's own network instead of the internet.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// No public name ends in one of these.
const PRIVATE_DOMAINS: [&str; 6] = [".localhost", ".localdomain", ".local", ".internal", ".home.arpa", ".svc"];

pub fn is_private_address(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_private_v4(address),
        IpAddr::V6(address) => is_private_v6(address),
    }
}

/// For when only a proxy can look the name up. One without a dot, such as `metadata`, gets a local search domain.
pub fn is_private_name(name: &str) -> bool {
    let name = name.trim_end_matches('.');
    !name.contains('.') || PRIVATE_DOMAINS.iter().any(|domain| name.ends_with(domain))
}

fn is_private_v4(address: Ipv4Addr) -> bool {
    match address.octets() {
        // Linux takes 0.0.0.0 for this machine.
        [0, ..] => true,
        // Carrier-grade NAT, which Tailscale and many clusters use.
        [100, 64..=127, ..] => true,
        // Protocol assignments, among them a cloud's metadata service.
        [192, 0, 0, _] => true,
        // Azure's service for its own machines.
        [168, 63, 129, 16] => true,
        // Multicast, reserved and broadcast.
        [224..=255, ..] => true,
        _ => address.is_loopback() || address.is_private() || address.is_link_local(),
    }
}

fn is_private_v6(address: Ipv6Addr) -> bool {
    let carries_private = |high: u16, low: u16| is_private_v4(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)));
    match address.segments() {
        // These carry an IPv4 address: the mapped form, NAT64 and 6to4.
        [0, 0, 0, 0, 0, 0xffff, high, low] => carries_private(high, low),
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] => carries_private(high, low),
        [0x2002, high, low, ..] => carries_private(high, low),
        // Teredo tunnels to any IPv4 address.
        [0x2001, 0, ..] => true,
        // All else that is public lies in 2000::/3.
        [first, ..] => !(0x2000..=0x3fff).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use url::{Host, Url};

    use super::*;

    fn is_private(host: &str) -> bool {
        match Url::parse(&format!("http://{host}/")).unwrap().host().unwrap() {
            Host::Domain(name) => is_private_name(name),
            Host::Ipv4(address) => is_private_address(address.into()),
            Host::Ipv6(address) => is_private_address(address.into()),
        }
    }

    #[test]
    fn a_private_host_is_known_in_every_spelling() {
        let ranges = "127.0.0.1 127.255.0.9 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254 100.64.0.0 \
            100.127.255.255 0.0.0.0 0.1.2.3 192.0.0.192 168.63.129.16 224.0.0.1 255.255.255.255 \
            [::] [::1] [fe80::1] [fec0::1] [fc00::1] [fd00:ec2::254] [ff02::1] [64:ff9b:1::1] [2001::1]";
        let carried =
            "[::ffff:127.0.0.1] [::ffff:a9fe:a9fe] [::10.0.0.1] [::ffff:0:a00:1] [64:ff9b::a00:1] [2002:a00:1::]";
        let spellings = "2130706433 0x7f000001 0177.0.0.1 127.1 0 0xa.1 127.0.0.1. %31%32%37.0.0.1 １２７。０。０。１";
        let names =
            "localhost LOCALHOST. a.localhost metadata metadata.google.internal kubernetes.default.svc nas.local";
        for host in [ranges, carried, spellings, names].join(" ").split(' ') {
            assert!(is_private(host), "{host}");
        }
    }

    #[test]
    fn its_neighbours_are_public() {
        let hosts = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 128.0.0.1 169.253.0.1 172.15.255.255 172.32.0.0 \
            192.169.0.1 223.255.255.255 [2606:4700::1] [2001:4860::1] [::ffff:11.0.0.1] [64:ff9b::b00:1] [2002:b00:1::] \
            ghcr.io localhost.example.com internal.example.com";
        for host in hosts.split(' ') {
            assert!(!is_private(host), "{host}");
        }
    }
}
