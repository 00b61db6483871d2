//! The addresses of HTTP servers and gRPC services.

use std::fmt;
use std::net::SocketAddr;
use std::str::FromStr;

use http::Uri;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::values::text::serde_as_text;

serde_as_text!(HttpUrl, ServiceUrl, ServiceUrls);

/// The base address of an outside service. It holds no credentials, so it is safe to print.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct HttpUrl(Url);

impl HttpUrl {
    /// Returns the address with `segments` added to its path, each one escaped.
    pub fn join<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.0.clone();
        url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().extend(segments);
        url
    }

    pub fn is_tls(&self) -> bool {
        self.0.scheme() == "https"
    }

    /// Tells whether the host is `localhost` or a loopback address. No name is looked up.
    pub fn is_loopback(&self) -> bool {
        match self.0.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            Some(Host::Domain(name)) => name == "localhost",
            None => false,
        }
    }
}

impl FromStr for HttpUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = match Url::parse(text) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => url,
            _ => return Err("it must be a URL that starts with http:// or https://".to_owned()),
        };
        // A query may hold a key. The one parameter that Azure's dated API needs does not.
        let has_other_query = url.query() == Some("") || url.query_pairs().any(|(name, _)| name != "api-version");
        if !url.username().is_empty() || url.password().is_some() || has_other_query {
            return Err(
                "it must hold no credentials, and no query but api-version; a key has a setting of its own".to_owned()
            );
        }
        Ok(Self(url))
    }
}

impl fmt::Display for HttpUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

/// The address of a gRPC service: `host:port`, or `https://host:port` if it uses TLS.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ServiceUrl(Uri);

impl ServiceUrl {
    pub fn uri(&self) -> &Uri {
        &self.0
    }

    pub fn is_tls(&self) -> bool {
        self.0.scheme_str() == Some("https")
    }

    /// Returns the host as a certificate names it, without the brackets of an IPv6 address.
    pub fn host(&self) -> &str {
        self.0.host().unwrap_or_default().trim_matches(['[', ']'])
    }

    /// Returns `host:port` as a resolver takes it, with the scheme's usual port if the address has none.
    pub fn host_and_port(&self) -> String {
        let default_port = if self.is_tls() { 443 } else { 80 };
        let port = self.0.port_u16().unwrap_or(default_port);
        format!("{}:{port}", self.0.host().unwrap_or_default())
    }
}

impl FromStr for ServiceUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let invalid = || "it must be host:port, or https://host:port for TLS".to_owned();
        let with_scheme = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
        let url: HttpUrl = with_scheme.parse().map_err(|_| invalid())?;
        if url.0.path() != "/" || url.0.query().is_some() {
            return Err(invalid());
        }
        url.to_string().parse().map(Self).map_err(|_| invalid())
    }
}

impl From<SocketAddr> for ServiceUrl {
    fn from(address: SocketAddr) -> Self {
        // A URL cannot hold the zone of an IPv6 address.
        let without_zone = SocketAddr::new(address.ip(), address.port());
        without_zone.to_string().parse().expect("it is a host and a port")
    }
}

impl fmt::Display for ServiceUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.to_string().trim_end_matches('/'))
    }
}

/// One or more addresses of the same gRPC service, written with commas between them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ServiceUrls(Vec<ServiceUrl>);

impl ServiceUrls {
    pub fn as_slice(&self) -> &[ServiceUrl] {
        &self.0
    }
}

impl FromStr for ServiceUrls {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split(',').map(|url| url.trim().parse()).collect::<Result<_, _>>().map(Self)
    }
}

impl From<ServiceUrl> for ServiceUrls {
    fn from(url: ServiceUrl) -> Self {
        Self(vec![url])
    }
}

impl From<SocketAddr> for ServiceUrls {
    fn from(address: SocketAddr) -> Self {
        Self(vec![address.into()])
    }
}

impl fmt::Display for ServiceUrls {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let urls: Vec<_> = self.0.iter().map(ServiceUrl::to_string).collect();
        formatter.write_str(&urls.join(", "))
    }
}
