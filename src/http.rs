//! The settings of every connection that hardpan opens. Each goes to an address that the user named.

use std::net::IpAddr;
use std::sync::Arc;

use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// Uses the system's trust store, and its proxy for anything but loopback. It follows no redirect, which could carry a key away.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but it is the one provider that is built")]
pub fn client(address: &Uri) -> ConfigBuilder<AgentScope> {
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider);
    let proxy = ureq::Proxy::try_from_env().filter(|_| !is_loopback(address));
    ureq::Agent::config_builder().tls_config(tls.build()).proxy(proxy).max_redirects(0)
}

pub fn is_loopback(address: &Uri) -> bool {
    let host = address.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
