//! The one configuration of the HTTP client, and the wording of its failures.

use std::time::Duration;

use precedent_settings::{HttpUrl, Tls, root_cause};
use reqwest::redirect::Policy;
use reqwest::{Certificate, Client, ClientBuilder};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Builds a client for the service at `url`, which trusts the system's authorities and those in `tls.ca_file`.
///
/// The client follows no redirect, so code and keys go only where the operator pointed them. It has no overall time
/// limit, because the caller's deadline is the only one.
pub fn client(url: &HttpUrl, tls: &Tls) -> Result<Client, String> {
    build(url, tls, builder)
}

/// Builds a [`client`] that opens a connection for each request, unless the service is on this host.
///
/// A Kubernetes Service balances connections. Kept ones would stay with the old pods, and a new pod would get no work.
pub fn client_without_pool(url: &HttpUrl, tls: &Tls) -> Result<Client, String> {
    if url.is_loopback() {
        return client(url, tls);
    }
    build(url, tls, |url| builder(url).pool_max_idle_per_host(0))
}

fn build(url: &HttpUrl, tls: &Tls, builder: fn(&HttpUrl) -> ClientBuilder) -> Result<Client, String> {
    install_crypto_provider();
    let authorities = tls.private_authorities()?;
    let certificates = authorities.iter().filter_map(|der| Certificate::from_der(der).ok());
    let client = match builder(url).tls_certs_merge(certificates).build() {
        // An image without CA certificates can still reach a plain HTTP server.
        Err(_) if !url.is_tls() => builder(url).tls_certs_only([]).build(),
        built => built,
    };
    client.map_err(|error| format!("cannot set up TLS: {}", root_cause(&error)))
}

fn builder(url: &HttpUrl) -> ClientBuilder {
    let builder = ClientBuilder::new()
        .user_agent(concat!("precedent/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        // A WebSocket starts as an HTTP/1.1 request.
        .http1_only()
        .redirect(Policy::none());
    if url.is_loopback() { builder.no_proxy() } else { builder }
}

fn install_crypto_provider() {
    // Installing fails only if a provider is installed already.
    #[expect(deprecated, reason = "qdrant-client brings this provider, and a second would leave it without a default")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// Says what kept a request from being answered, and what to check. `setting` names the setting with the address.
///
/// The request's URL is left out, because it may be a secret.
pub fn explain(error: reqwest::Error, setting: &str) -> String {
    let cause = root_cause(&error.without_url());
    if cause.contains("certificate") {
        format!("{cause}; if its authority is a private one, name that in `tls.ca_file`")
    } else {
        format!("{cause}; check that it is running, and {setting}")
    }
}
