//! Chooses the proxy for a call. Unlike ureq, this code reads the variables as curl does.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ureq::http::Uri;

/// Returns the name and the value of the variable that gives the proxy for `uri`.
pub fn choose_proxy(
    uri: &Uri,
    read_env: impl Fn(&str) -> Option<String>,
) -> Option<(&'static str, String)> {
    let host = uri
        .host()?
        .trim_matches(['[', ']'])
        .trim_end_matches('.')
        .to_lowercase();
    if is_this_machine(&host) {
        return None;
    }

    let (default_port, scheme_variables) = match uri.scheme_str() {
        Some("https") => (443, ["https_proxy", "HTTPS_PROXY"]),
        _ => (80, ["http_proxy", "HTTP_PROXY"]),
    };
    let port = uri.port_u16().unwrap_or(default_port);
    if let Some((_, exemptions)) = first_set_variable(["no_proxy", "NO_PROXY"], &read_env) {
        let exemptions = exemptions.to_lowercase();
        let mut entries = exemptions.split([',', ' ', '\t']);
        if entries.any(|entry| is_exempted_by(entry, &host, port)) {
            return None;
        }
    }
    first_set_variable(scheme_variables, &read_env)
        .or_else(|| first_set_variable(["all_proxy", "ALL_PROXY"], &read_env))
}

/// Returns the name and the value of the first variable that is not blank.
fn first_set_variable(
    names: [&'static str; 2],
    read_env: impl Fn(&str) -> Option<String>,
) -> Option<(&'static str, String)> {
    for name in names {
        let value = read_env(name).unwrap_or_default();
        if !value.trim().is_empty() {
            return Some((name, value.trim().to_owned()));
        }
    }
    None
}

fn is_this_machine(host: &str) -> bool {
    match host.parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost",
    }
}

/// Whether one entry of `no_proxy` covers the host. An entry is `*`, a range of addresses, or an
/// address or a domain with or without a port.
fn is_exempted_by(entry: &str, host: &str, port: u16) -> bool {
    if entry == "*" {
        return true;
    }
    // The end of an IPv6 address such as `2001:db8::80` must not be taken for a port.
    let before_slash = entry.split('/').next().unwrap_or_default();
    let entry = if before_slash.parse::<IpAddr>().is_ok() {
        entry
    } else {
        entry.strip_suffix(&format!(":{port}")).unwrap_or(entry)
    };

    if let Ok(address) = host.parse() {
        return is_in_range(address, entry).unwrap_or(false);
    }
    let domain = entry.trim_start_matches("*.").trim_matches('.');
    !domain.is_empty() && (host == domain || host.ends_with(&format!(".{domain}")))
}

/// Returns `None` if `range` is neither an address nor a CIDR range of the address's own family.
fn is_in_range(address: IpAddr, range: &str) -> Option<bool> {
    let (network, prefix_length) = match range.split_once('/') {
        Some((network, length)) => (network, Some(length.parse::<u32>().ok()?)),
        None => (range, None),
    };
    let network: IpAddr = network.trim_matches(['[', ']']).parse().ok()?;
    let (differing_bits, address_length) = match (address, network) {
        (IpAddr::V4(a), IpAddr::V4(b)) => (u128::from(a.to_bits() ^ b.to_bits()), Ipv4Addr::BITS),
        (IpAddr::V6(a), IpAddr::V6(b)) => (a.to_bits() ^ b.to_bits(), Ipv6Addr::BITS),
        _ => return None,
    };

    let host_length = address_length.checked_sub(prefix_length.unwrap_or(address_length))?;
    let differing_prefix_bits = differing_bits.checked_shr(host_length).unwrap_or(0);
    Some(differing_prefix_bits == 0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::property_tests::seeded_proptest_config;

    fn chosen(url: &str, variables: &[(&str, &str)]) -> Option<&'static str> {
        let variable = |name: &str| {
            variables
                .iter()
                .find(|(known, _)| *known == name)
                .map(|(_, value)| (*value).into())
        };
        choose_proxy(&url.parse().unwrap(), variable).map(|(name, _)| name)
    }

    #[test]
    fn the_variable_of_the_scheme_comes_first_and_lower_case_before_upper() {
        let all = [
            ("ALL_PROXY", "a"),
            ("HTTPS_PROXY", "b"),
            ("https_proxy", "c"),
            ("http_proxy", ""),
        ];
        assert_eq!(chosen("https://model.test", &all), Some("https_proxy"));
        assert_eq!(chosen("http://model.test", &all), Some("ALL_PROXY"));
        assert_eq!(chosen("http://model.test", &all[1..]), None);
        assert_eq!(chosen("https://model.test", &[("http_proxy", "a")]), None);
        for own in [
            "http://LOCALHOST:1",
            "http://127.0.0.2",
            "http://[::1]:1",
            "http://0.0.0.0:1",
        ] {
            assert_eq!(chosen(own, &all), None, "{own}");
        }
    }

    #[test]
    fn no_proxy_takes_domains_addresses_and_ranges() {
        for (host, list, is_exempt) in [
            ("gpu.lan.test", "a, LAN.test", true),
            ("lan.test", ".lan.test", true),
            ("gpu.lan.test.", "*.lan.test", true),
            ("plan.test", "lan.test", false),
            ("lan.test", ",", false),
            ("lan.test", "*", true),
            ("lan.test:81", "lan.test:81", true),
            ("lan.test:81", "lan.test:82", false),
            ("192.0.2.7", "a 192.0.2.7", true),
            ("192.0.2.7", "192.0.2.0/24", true),
            ("192.0.2.7", "192.0.3.0/24,2.7,192.0.2.7/33,::/0", false),
            ("[2001:db8::7]", "2001:db8::/32", true),
            ("[2001:db8::80]", "2001:db8::80", true),
            ("[2001:db8::7]:81", "[2001:db8::7]:81", true),
        ] {
            let proxy = chosen(
                &format!("http://{host}/v1"),
                &[("http_proxy", "p"), ("NO_PROXY", list)],
            );
            assert_eq!(proxy.is_none(), is_exempt, "{host} in {list}");
        }
    }

    proptest! {
        #![proptest_config(seeded_proptest_config())]

        #[test]
        fn a_range_holds_the_addresses_that_share_its_prefix(
            network: u32,
            flipped in 0..32u32,
            prefix in 0..=32u32,
        ) {
            let address = Ipv4Addr::from_bits(network ^ (1 << (31 - flipped)));
            let range = format!("{}/{prefix}", Ipv4Addr::from_bits(network));
            prop_assert_eq!(is_in_range(address.into(), &range), Some(flipped >= prefix));
        }
    }
}
