//! Values that are checked when they are read, so that a bad one is reported before any work starts.

use std::fmt;
use std::net::SocketAddr;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tonic::transport::Uri;
use url::Url;

/// Makes serde read a type through `FromStr`, and write it through `Display`.
macro_rules! as_text {
    ($($name:ident),*) => {$(
        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.trim().parse()
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> String {
                value.to_string()
            }
        }
    )*};
}
pub(super) use as_text;
as_text!(Span, Size, HttpUrl, ServiceUrl, ServiceUrls, Device, Quantization, LogFormat);

/// Reads and writes an enumeration's variants by their names in snake case.
macro_rules! choices {
    ($name:ident: $($variant:ident),*) => {
        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                one_of(&[$(Self::$variant),*], text)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                let words = format!("{self:?}").chars().map(|c| if c.is_uppercase() { format!("_{c}") } else { c.into() }).collect::<String>();
                formatter.write_str(&words[1..].to_lowercase())
            }
        }
    };
}
pub(super) use choices;

/// A length of time, above zero and at most ten years.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Span(pub Duration);

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match humantime::parse_duration(&text.to_lowercase()) {
            Ok(Duration::ZERO) => Err("it must be longer than zero".to_owned()),
            Ok(span) if span > Duration::from_hours(3660 * 24) => Err("it must be ten years or less".to_owned()),
            Ok(span) => Ok(Self(span)),
            Err(_) => Err("it needs a number and a unit, such as 90s, 10m or 30d".to_owned()),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(formatter)
    }
}

/// An amount of memory, from 1 MiB to 1 TiB.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Size {
    mebibytes: u32,
}

impl Size {
    pub fn bytes(self) -> usize {
        (self.mebibytes as usize) << 20
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(text.len()));
        let mebibytes = match (number.trim().parse::<f64>(), unit.to_lowercase().as_str()) {
            (Ok(number), "mi" | "mib") => number,
            (Ok(number), "gi" | "gib") => number * 1024.0,
            _ => return Err("it needs a number and a unit, such as 512MiB or 4GiB".to_owned()),
        };
        let is_in_range = (1.0..=1024.0 * 1024.0).contains(&mebibytes);
        is_in_range.then_some(Self { mebibytes: mebibytes as u32 }).ok_or("it must be from 1MiB to 1024GiB".to_owned())
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}MiB", self.mebibytes)
    }
}

/// The base address of an outside service. It holds no credentials, so it is safe to print.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct HttpUrl(Url);

impl HttpUrl {
    /// The address with `segments` added to its path, each escaped.
    pub fn join<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.0.clone();
        url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().extend(segments);
        url
    }

    pub fn is_tls(&self) -> bool {
        self.0.scheme() == "https"
    }

    pub fn is_loopback(&self) -> bool {
        match self.0.host() {
            Some(url::Host::Ipv4(address)) => address.is_loopback(),
            Some(url::Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(url::Host::Domain("localhost")),
        }
    }
}

impl FromStr for HttpUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("it must be a URL that starts with http:// or https://")?;
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
            return Err("it must hold no credentials and no query; a key has a setting of its own".to_owned());
        }
        Ok(Self(url))
    }
}

impl fmt::Display for HttpUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

/// The address of a gRPC service: `host:port`, after `https://` if it uses TLS.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ServiceUrl(pub(crate) Uri);

impl ServiceUrl {
    pub(crate) fn is_tls(&self) -> bool {
        self.0.scheme_str() == Some("https")
    }

    /// Without the brackets of an IPv6 address.
    pub(crate) fn host(&self) -> &str {
        self.0.host().unwrap_or_default().trim_matches(['[', ']'])
    }

    pub(crate) fn host_and_port(&self) -> String {
        let port = self.0.port_u16().unwrap_or(if self.is_tls() { 443 } else { 80 });
        format!("{}:{port}", self.0.host().unwrap_or_default())
    }
}

impl FromStr for ServiceUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
        let url = text.parse::<HttpUrl>().ok().filter(|HttpUrl(url)| url.path() == "/");
        let uri = url.and_then(|url| url.to_string().parse().ok());
        uri.map(Self).ok_or_else(|| "it must be host:port, or https://host:port for TLS".to_owned())
    }
}

impl From<SocketAddr> for ServiceUrl {
    fn from(address: SocketAddr) -> Self {
        // Without an IPv6 zone, which a URL cannot hold.
        SocketAddr::new(address.ip(), address.port()).to_string().parse().expect("it is a host and a port")
    }
}

impl fmt::Display for ServiceUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.to_string().trim_end_matches('/'))
    }
}

/// One or more addresses of the same service, with commas between them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ServiceUrls(pub(crate) Vec<ServiceUrl>);

impl FromStr for ServiceUrls {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split(',').map(|url| url.trim().parse()).collect::<Result<_, _>>().map(Self)
    }
}

impl From<SocketAddr> for ServiceUrls {
    fn from(address: SocketAddr) -> Self {
        Self(vec![address.into()])
    }
}

impl fmt::Display for ServiceUrls {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
    }
}

/// Where the built-in models run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Device {
    #[default]
    Auto,
    Cpu,
    Cuda,
}

/// How a built-in decoder's weights are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Quantization {
    None,
    Q8,
    Q4,
}

/// How log lines are written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

choices!(Device: Auto, Cpu, Cuda);
choices!(Quantization: None, Q8, Q4);
choices!(LogFormat: Text, Json);

pub(super) fn one_of<T: Copy + fmt::Display>(choices: &[T], text: &str) -> Result<T, String> {
    let names: Vec<_> = choices.iter().map(T::to_string).collect();
    let index = names.iter().position(|name| name.eq_ignore_ascii_case(&text.replace('-', "_")));
    index.map(|index| choices[index]).ok_or_else(|| format!("it must be one of {}", names.join(", ")))
}

/// From 0 for unrelated to 1 for the same.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Similarity(pub f64);

impl TryFrom<f64> for Similarity {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        (0.0..=1.0).contains(&number).then_some(Self(number)).ok_or("it must be from 0 to 1")
    }
}

/// A key or token, fit for an HTTP header. It is never printed.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Secret {
    type Error = &'static str;

    /// A key that was pasted or read from a file often ends in a line feed.
    fn try_from(text: String) -> Result<Self, Self::Error> {
        let key = text.trim();
        key.bytes()
            .all(|byte| byte.is_ascii_graphic())
            .then(|| Self(key.to_owned()))
            .ok_or("it must be ASCII without spaces")
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("(secret)")
    }
}
