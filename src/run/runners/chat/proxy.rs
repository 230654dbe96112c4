//! Which proxy a call goes through. The variables mean what they do to curl, which ureq's own reading of them does not.

use std::net::IpAddr;

use ureq::http::Uri;

/// The variable that names the proxy for `uri`, and its value. `variable` reads the environment.
pub fn choose_proxy(
    uri: &Uri,
    variable: impl Fn(&str) -> Option<String>,
) -> Option<(&'static str, String)> {
    let first_set = |names: &[&'static str]| {
        let mut values = names
            .iter()
            .filter_map(|name| Some((*name, variable(name)?.trim().to_owned())));
        values.find(|(_, value)| !value.is_empty())
    };
    let host = uri
        .host()?
        .trim_matches(['[', ']'])
        .trim_end_matches('.')
        .to_lowercase();
    let is_tls = uri.scheme_str() == Some("https");
    let port = uri.port_u16().unwrap_or(if is_tls { 443 } else { 80 });
    let exempt = first_set(&["no_proxy", "NO_PROXY"])
        .map(|(_, list)| list.to_lowercase())
        .unwrap_or_default();
    if is_this_machine(&host)
        || exempt
            .split([',', ' ', '\t'])
            .any(|entry| covers(entry, &host, port))
    {
        return None;
    }
    let of_scheme = if is_tls {
        ["https_proxy", "HTTPS_PROXY"]
    } else {
        ["http_proxy", "HTTP_PROXY"]
    };
    first_set(&of_scheme).or_else(|| first_set(&["all_proxy", "ALL_PROXY"]))
}

fn is_this_machine(host: &str) -> bool {
    match host.parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost",
    }
}

/// An entry of `no_proxy` is `*`, a range of addresses, or an address or a domain with or without a port.
fn covers(entry: &str, host: &str, port: u16) -> bool {
    if entry == "*" {
        return true;
    }
    let is_bare_address = entry
        .split('/')
        .next()
        .is_some_and(|address| address.parse::<IpAddr>().is_ok());
    let entry = if is_bare_address {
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

/// None if `range` is neither an address nor a CIDR range of the address's own family.
fn is_in_range(address: IpAddr, range: &str) -> Option<bool> {
    let (network, prefix) = range
        .split_once('/')
        .map_or((range, None), |(network, prefix)| (network, Some(prefix)));
    let (differing, width) = match (address, network.trim_matches(['[', ']']).parse().ok()?) {
        (IpAddr::V4(one), IpAddr::V4(other)) => {
            (u128::from(one.to_bits() ^ other.to_bits()), 32u32)
        }
        (IpAddr::V6(one), IpAddr::V6(other)) => (one.to_bits() ^ other.to_bits(), 128),
        _ => return None,
    };
    let host_bits = width.checked_sub(prefix.map_or(Some(width), |prefix| prefix.parse().ok())?)?;
    Some(differing.checked_shr(host_bits).unwrap_or(0) == 0)
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use proptest::prelude::*;

    use super::*;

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
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn a_range_holds_the_addresses_that_share_its_prefix(network: u32, flipped in 0..32u32, prefix in 0..=32u32) {
            let address = Ipv4Addr::from_bits(network ^ (1 << (31 - flipped)));
            let range = format!("{}/{prefix}", Ipv4Addr::from_bits(network));
            prop_assert_eq!(is_in_range(address.into(), &range), Some(flipped >= prefix));
        }
    }
}
