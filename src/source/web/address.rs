//! The rule on what may be fetched. It is pure: the caller resolves names, and asks again at every
//! redirect.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::Url;

use super::FetchError;

/// The IPv4 ranges that are not the public internet, each as an address and a prefix length.
const PRIVATE_V4: [([u8; 4], u32); 15] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    // Carriers' address translation, and the networks of some VPNs and clouds.
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    // Azure serves each machine's settings at this one address.
    ([168, 63, 129, 16], 32),
    // Link-local addresses, where most clouds serve a machine's credentials.
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 88, 99, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    // Multicast, the reserved range and broadcast.
    ([224, 0, 0, 0], 3),
];

/// Whose URL it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requester {
    /// The operator may name any server, such as one on the office's network.
    Operator,
    /// An agent must not reach, through Sophie, what only this machine can reach.
    Agent,
}

/// Whether an input is written as a URL, and not as a path.
pub fn is_url(input: &str) -> bool {
    input.split_once("://").is_some_and(|(scheme, _)| {
        !scheme.is_empty() && scheme.chars().all(|c| c.is_ascii_alphabetic())
    })
}

/// Parses a URL that may be fetched. Its fragment is dropped, since the server never sees that.
pub fn parse_url(text: &str) -> Result<Url, FetchError> {
    let mut url = Url::parse(text).map_err(|_| FetchError::NotHttp)?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(FetchError::NotHttp);
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(FetchError::HasCredentials);
    }
    url.set_fragment(None);
    Ok(url)
}

/// Judges the `addresses` that a URL's host resolves to. For an agent every one must be public,
/// since the connection may go to any.
pub fn check_addresses(requester: Requester, addresses: &[IpAddr]) -> Result<(), FetchError> {
    if requester == Requester::Agent && !addresses.iter().copied().all(is_public) {
        return Err(FetchError::NotPublic);
    }
    Ok(())
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    !PRIVATE_V4.into_iter().any(|(start, length)| {
        let host_bits = u32::BITS - length;
        address.to_bits() >> host_bits == u32::from_be_bytes(start) >> host_bits
    })
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // A NAT64 gateway passes this on to the IPv4 address in the last 32 bits.
        [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public_v4((address.to_bits() as u32).into()),
        // Tunnels to IPv4, the protocols' own addresses, and those for documentation.
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x2002 | 0x3fff, ..] => false,
        [0x2000..0x4000, ..] => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(requester: Requester, addresses: &str) -> Result<(), FetchError> {
        let addresses: Vec<IpAddr> = addresses.split(' ').map(|a| a.parse().unwrap()).collect();
        check_addresses(requester, &addresses)
    }

    #[test]
    fn an_agent_reaches_only_public_addresses_and_the_operator_any() {
        let private = "0.0.0.0 127.0.0.1 127.9.9.9 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 \
            169.254.169.254 100.100.100.200 168.63.129.16 198.19.0.1 224.0.0.1 255.255.255.255 \
            :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 fe80::1 fd00:ec2::254 ff02::1 64:ff9b::a00:1 \
            64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1";
        for address in private.split(' ') {
            let refusal = Err(FetchError::NotPublic);
            assert_eq!(judge(Requester::Agent, address), refusal, "{address}");
            assert_eq!(judge(Requester::Operator, address), Ok(()), "{address}");
        }
        let public = "1.1.1.1 172.15.255.255 172.32.0.0 100.128.0.0 223.255.255.255 \
            ::ffff:8.8.8.8 64:ff9b::808:808 2001:4860::1 2606:4700::1";
        for address in public.split(' ') {
            assert_eq!(judge(Requester::Agent, address), Ok(()), "{address}");
        }
    }

    #[test]
    fn one_private_address_among_public_ones_is_refused() {
        let judged = judge(Requester::Agent, "1.1.1.1 10.0.0.1");
        assert_eq!(judged, Err(FetchError::NotPublic));
    }

    #[test]
    fn every_spelling_of_an_address_is_judged_as_that_address() {
        for host in [
            "127.1",
            "0x7f.0.0.1",
            "2130706433",
            "0177.0.0.1",
            "１２７.0.0.1",
        ] {
            let url = parse_url(&format!("http://{host}/")).unwrap();
            assert_eq!(url.host_str(), Some("127.0.0.1"), "{host}");
        }
    }

    #[test]
    fn other_schemes_and_credentials_are_refused() {
        for url in ["file:///etc/passwd", "ftp://example.com/", "http://"] {
            assert_eq!(parse_url(url), Err(FetchError::NotHttp), "{url}");
        }
        for url in ["https://me:pw@example.com/", "http://example.com@10.0.0.1/"] {
            assert_eq!(parse_url(url), Err(FetchError::HasCredentials), "{url}");
        }
    }
}
