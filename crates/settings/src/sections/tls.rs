//! The `[tls]` section, and the rustls configurations that are built from its files.
//!
//! Nothing here is cached but the system's authorities. Callers build a configuration for each connection, so a
//! renewed certificate needs no restart.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use serde::{Deserialize, Serialize};

/// The ALPN name of HTTP/2, which gRPC requires.
const ALPN_HTTP2: &[u8] = b"h2";

/// The `[tls]` section.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tls {
    /// The PEM file with this role's certificate chain. Given this and `key_file`, the role listens with TLS.
    pub cert_file: Option<PathBuf>,
    /// The PEM file with the certificate's unencrypted private key.
    pub key_file: Option<PathBuf>,
    /// The PEM file with private certificate authorities, which every connection trusts besides the system's.
    pub ca_file: Option<PathBuf>,
    /// Whether the gateway presents its certificate to the other four roles, and they require one.
    pub mutual: bool,
}

/// A certificate chain and its private key.
struct Identity {
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
}

impl Tls {
    /// Reads the files and says what is wrong with them, before anything depends on them.
    pub fn check(&self) -> Result<(), String> {
        self.add_private_authorities(RootCertStore::empty())?;
        self.grpc_server_config()?;
        Ok(())
    }

    /// Builds the configuration of a gRPC server, or returns `None` if the server is not to use TLS.
    pub fn grpc_server_config(&self) -> Result<Option<Arc<ServerConfig>>, String> {
        if self.cert_file.is_none() && self.key_file.is_none() && !self.mutual {
            return Ok(None);
        }
        let verifier = self.client_verifier()?;
        let Identity { chain, key } = self.identity()?;
        let mut config = ServerConfig::builder_with_provider(crypto_provider())
            .with_safe_default_protocol_versions()
            .map_err(unusable_pair)?
            .with_client_cert_verifier(verifier)
            .with_single_cert(chain, key)
            .map_err(unusable_pair)?;
        config.alpn_protocols = vec![ALPN_HTTP2.to_vec()];
        Ok(Some(config.into()))
    }

    /// Builds the configuration of a gRPC client, which presents the certificate if `mutual` is set.
    pub fn grpc_client_config(&self) -> Result<Arc<ClientConfig>, String> {
        let builder = ClientConfig::builder_with_provider(crypto_provider())
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .with_root_certificates(self.add_private_authorities(system_authorities())?);
        let mut config = if self.mutual {
            let Identity { chain, key } = self.identity()?;
            builder.with_client_auth_cert(chain, key).map_err(unusable_pair)?
        } else {
            builder.with_no_client_auth()
        };
        config.alpn_protocols = vec![ALPN_HTTP2.to_vec()];
        Ok(config.into())
    }

    /// Returns settings that trust the same authorities, but have no certificate to present.
    ///
    /// Every connection uses these, except the gateway's to the other roles.
    pub fn without_identity(&self) -> Self {
        Self { ca_file: self.ca_file.clone(), ..Self::default() }
    }

    /// Reads the authorities in `tls.ca_file`. Every client trusts them, besides the system's.
    pub fn private_authorities(&self) -> Result<Vec<CertificateDer<'static>>, String> {
        match &self.ca_file {
            Some(path) => PemFile { setting: "tls.ca_file", path }.certificates(),
            None => Ok(Vec::new()),
        }
    }

    fn add_private_authorities(&self, mut store: RootCertStore) -> Result<RootCertStore, String> {
        for certificate in self.private_authorities()? {
            store
                .add(certificate)
                .map_err(|error| format!("`tls.ca_file` holds a certificate that cannot be used: {error}"))?;
        }
        Ok(store)
    }

    fn client_verifier(&self) -> Result<Arc<dyn ClientCertVerifier>, String> {
        if !self.mutual {
            return Ok(WebPkiClientVerifier::no_client_auth());
        }
        // The system's authorities would let in anyone who owns a domain.
        let Some(path) = &self.ca_file else {
            return Err("`tls.mutual` needs `tls.ca_file`".to_owned());
        };
        let authorities = self.add_private_authorities(RootCertStore::empty())?;
        WebPkiClientVerifier::builder_with_provider(authorities.into(), crypto_provider())
            .build()
            .map_err(|error| PemFile { setting: "tls.ca_file", path }.unusable(error))
    }

    fn identity(&self) -> Result<Identity, String> {
        let (Some(cert_file), Some(key_file)) = (&self.cert_file, &self.key_file) else {
            return Err("TLS needs both `tls.cert_file` and `tls.key_file`".to_owned());
        };
        Ok(Identity {
            chain: PemFile { setting: "tls.cert_file", path: cert_file }.certificates()?,
            key: PemFile { setting: "tls.key_file", path: key_file }.private_key()?,
        })
    }
}

/// A PEM file, with the key of the setting that names it.
struct PemFile<'a> {
    setting: &'static str,
    path: &'a Path,
}

impl PemFile<'_> {
    fn certificates(&self) -> Result<Vec<CertificateDer<'static>>, String> {
        let pem = self.read()?;
        let parsed: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
        match parsed {
            Ok(certificates) if !certificates.is_empty() => Ok(certificates),
            _ => Err(self.unusable("it holds no whole certificate in PEM form")),
        }
    }

    fn private_key(&self) -> Result<PrivateKeyDer<'static>, String> {
        // The parser's own error is left out, because it may quote the key.
        PrivateKeyDer::from_pem_slice(self.read()?.as_bytes())
            .map_err(|_| self.unusable("it holds no unencrypted private key in PEM form"))
    }

    /// Reads the file's lines, without the indentation and trailing blanks that a paste leaves.
    fn read(&self) -> Result<String, String> {
        let bytes = std::fs::read(self.path).map_err(|error| self.unusable(error))?;
        // Invalid bytes need no warning: around a PEM block they are ignored, and inside one they make it an error.
        let text = precedent_text::decode_text(&bytes).text;
        let lines: Vec<_> = text.split(['\r', '\n']).map(str::trim).collect();
        Ok(lines.join("\n"))
    }

    fn unusable(&self, cause: impl Display) -> String {
        format!("cannot use {} as `{}`: {cause}", self.path.display(), self.setting)
    }
}

fn system_authorities() -> RootCertStore {
    static STORE: LazyLock<RootCertStore> = LazyLock::new(|| {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        store
    });
    STORE.clone()
}

fn crypto_provider() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "qdrant-client brings this provider, and one is enough")]
    rustls::crypto::ring::default_provider().into()
}

fn unusable_pair(error: rustls::Error) -> String {
    format!("`tls.cert_file` and `tls.key_file` are not a usable pair: {error}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn authorities_in(bytes: &[u8]) -> Result<Vec<CertificateDer<'static>>, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        Tls { ca_file: Some(file.path().to_owned()), ..Tls::default() }.private_authorities()
    }

    #[test]
    fn a_pem_file_may_have_a_byte_order_mark_indentation_and_invalid_bytes_in_a_comment() {
        let pem = "  -----BEGIN CERTIFICATE----- \r\n  AQID\r\n  -----END CERTIFICATE-----\r\n";
        let marked = format!("\u{feff}{pem}");
        let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let with_comment = [b"Caf\xe9 CA\n", pem.as_bytes()].concat();
        for bytes in [marked.into_bytes(), utf16, with_comment] {
            assert_eq!(authorities_in(&bytes).unwrap(), [CertificateDer::from(vec![1, 2, 3])]);
        }
    }

    #[test]
    fn the_error_for_a_truncated_certificate_names_the_setting() {
        let error = authorities_in(b"-----BEGIN CERTIFICATE-----\nAQID\n").unwrap_err();
        assert!(error.ends_with("as `tls.ca_file`: it holds no whole certificate in PEM form"), "{error}");
    }
}
