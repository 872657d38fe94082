//! IP addresses and ranges, read as leniently as the server reads them.

use std::net::{IpAddr, Ipv4Addr};

/// An IPv4 address may have leading zeros, or be wrapped in an IPv6 one.
pub(super) fn parse_ip(text: &str) -> Option<IpAddr> {
    if text.contains(':') {
        return text.parse::<IpAddr>().ok().map(|address| address.to_canonical());
    }
    let octets: Option<Vec<u8>> = text.split('.').map(decimal).collect();
    Some(Ipv4Addr::from(<[u8; 4]>::try_from(octets?).ok()?).into())
}

/// Whether all programs read the address alike. Some take `010` for 8.
pub(super) fn is_plain_ip(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok_and(|address| address.to_canonical() == address)
}

pub(super) fn is_plain_cidr(text: &str) -> bool {
    let Some((address, prefix)) = text.split_once('/') else { return false };
    is_plain_ip(address)
        && (prefix == "0" || !prefix.starts_with('0'))
        && Cidr::parse(text).is_some_and(|range| !range.has_host_bits())
}

fn decimal(text: &str) -> Option<u8> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

/// Whether the address means the same on every host.
pub(super) fn is_reachable(address: IpAddr) -> bool {
    let is_link_local = match address {
        IpAddr::V4(address) => address.is_link_local() || address.octets()[..3] == [224, 0, 0],
        IpAddr::V6(address) => address.is_unicast_link_local() || address.segments()[0] & 0xff0f == 0xff02,
    };
    !is_link_local && !address.is_unspecified() && !address.is_loopback()
}

#[derive(Clone, Copy)]
pub(super) struct Cidr {
    address: IpAddr,
    prefix: u32,
}

impl Cidr {
    pub fn parse(text: &str) -> Option<Self> {
        let (address, prefix) = text.split_once('/')?;
        let (width, prefix) = (if address.contains(':') { 128 } else { 32 }, u32::from(decimal(prefix)?));
        // As an IPv6 range, so that both families count their bits alike.
        (prefix <= width).then_some(Self { address: parse_ip(address)?, prefix: prefix + 128 - width })
    }

    pub fn is_ipv4(self) -> bool {
        self.address.is_ipv4()
    }

    pub fn has_host_bits(self) -> bool {
        self.bits().checked_shl(self.prefix).unwrap_or(0) != 0
    }

    pub fn is_inside(self, outer: Self) -> bool {
        self.is_ipv4() == outer.is_ipv4()
            && self.prefix > outer.prefix
            && (self.bits() ^ outer.bits()).leading_zeros() >= outer.prefix
    }

    fn bits(self) -> u128 {
        match self.address {
            IpAddr::V4(address) => address.to_ipv6_mapped().to_bits(),
            IpAddr::V6(address) => address.to_bits(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_inside_only_a_wider_one_of_its_family() {
        let is_inside = |inner, outer| Cidr::parse(inner).unwrap().is_inside(Cidr::parse(outer).unwrap());
        assert!(is_inside("10.1.0.0/16", "10.0.0.0/8") && is_inside("010.0.0.0/8", "0.0.0.0/0"));
        assert!(!is_inside("10.0.0.0/8", "10.0.0.0/8") && !is_inside("11.0.0.0/16", "10.0.0.0/8"));
        assert!(is_inside("fd00::/8", "::/0") && !is_inside("10.0.0.0/8", "::/0"));
        assert!(["10.0.0.0", "10.0.0.0/33", "10.0.0/8", "::/129"].iter().all(|text| Cidr::parse(text).is_none()));
    }
}
