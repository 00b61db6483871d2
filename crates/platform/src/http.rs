//! The one HTTP client configuration.

use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Certificate, Client, ClientBuilder};

use crate::root_cause;
use crate::settings::{HttpUrl, Tls};

/// A client for `url`. It follows no redirect, so code and keys go only where the operator pointed them.
///
/// It has no overall time limit: the caller's deadline is the only one.
pub fn client(url: &HttpUrl, tls: &Tls) -> Result<Client, String> {
    // This fails only if a provider is installed already.
    #[expect(deprecated, reason = "qdrant-client brings this provider, and a second would leave it without a default")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let private: Vec<_> = tls.private_authorities()?.iter().filter_map(|it| Certificate::from_der(it).ok()).collect();
    let builder = || {
        let builder = ClientBuilder::new()
            .user_agent(concat!("precedent/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(Duration::from_secs(10))
            // A WebSocket starts as a request in this version.
            .http1_only()
            .redirect(Policy::none());
        if url.is_loopback() { builder.no_proxy() } else { builder }
    };
    // An image without CA certificates can still reach a plain HTTP server.
    let without_roots = |error| if url.is_tls() { Err(error) } else { builder().tls_certs_only([]).build() };
    builder()
        .tls_certs_merge(private)
        .build()
        .or_else(without_roots)
        .map_err(|error| format!("cannot set up TLS: {}", root_cause(&error)))
}

/// What kept a request from being answered, and what to check.
pub fn explain(error: reqwest::Error, setting: &str) -> String {
    let cause = root_cause(&error.without_url());
    match cause.contains("certificate") {
        true => format!("{cause}; if its authority is a private one, name that in `tls.ca_file`"),
        false => format!("{cause}; check that it is running, and {setting}"),
    }
}
