//! TLS for gRPC. The files are read for each connection, so a renewed certificate needs no restart.

use std::fmt::Display;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{ClientConfig, RootCertStore, ServerConfig};

use crate::settings::Tls;

const HTTP2: &[u8] = b"h2";

type Identity = (Vec<CertificateDer<'static>>, PrivateKeyDer<'static>);

impl Tls {
    /// Says what is wrong with the files, before anything depends on them.
    pub fn check(&self) -> Result<(), String> {
        self.with_private_authorities(RootCertStore::empty())?;
        self.server().map(drop)
    }

    /// `None` for a service without a certificate.
    pub(super) fn server(&self) -> Result<Option<Arc<ServerConfig>>, String> {
        if self.cert_file.is_none() && self.key_file.is_none() && !self.mutual {
            return Ok(None);
        }
        let verifier = match (self.mutual, &self.ca_file) {
            (false, _) => WebPkiClientVerifier::no_client_auth(),
            // The system's authorities would let in anyone who owns a domain.
            (true, None) => return Err("`tls.mutual` needs `tls.ca_file`".to_owned()),
            (true, Some(path)) => {
                let ours = self.with_private_authorities(RootCertStore::empty())?;
                let verifier = WebPkiClientVerifier::builder_with_provider(ours.into(), provider()).build();
                verifier.map_err(unusable("tls.ca_file", path))?
            }
        };
        let (chain, key) = self.identity()?;
        let builder = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let config = builder.and_then(|it| it.with_client_cert_verifier(verifier).with_single_cert(chain, key));
        let mut config = config.map_err(mismatch)?;
        config.alpn_protocols = vec![HTTP2.to_vec()];
        Ok(Some(config.into()))
    }

    pub(super) fn client(&self) -> Result<Arc<ClientConfig>, String> {
        let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let builder = builder
            .map_err(|error| error.to_string())?
            .with_root_certificates(self.with_private_authorities(system_authorities())?);
        let mut config = match self.mutual.then(|| self.identity()).transpose()? {
            Some((chain, key)) => builder.with_client_auth_cert(chain, key).map_err(mismatch)?,
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = vec![HTTP2.to_vec()];
        Ok(config.into())
    }

    fn identity(&self) -> Result<Identity, String> {
        let (Some(chain), Some(key)) = (&self.cert_file, &self.key_file) else {
            return Err("TLS needs both `tls.cert_file` and `tls.key_file`".to_owned());
        };
        let chain = certificates("tls.cert_file", chain)?;
        // The parser's own errors may quote the file.
        let no_key = |_| unusable("tls.key_file", key)("it holds no unencrypted private key in PEM form");
        Ok((chain, PrivateKeyDer::from_pem_slice(&pem("tls.key_file", key)?).map_err(no_key)?))
    }

    /// For every call but the gateway's to the other roles, which alone are shown a certificate.
    pub fn without_identity(&self) -> Self {
        Self { ca_file: self.ca_file.clone(), ..Self::default() }
    }

    /// The authorities in `tls.ca_file`. Every client trusts them, besides the system's.
    pub fn private_authorities(&self) -> Result<Vec<CertificateDer<'static>>, String> {
        self.ca_file.as_ref().map_or(Ok(Vec::new()), |path| certificates("tls.ca_file", path))
    }

    fn with_private_authorities(&self, mut store: RootCertStore) -> Result<RootCertStore, String> {
        let added = self.private_authorities()?.into_iter().try_for_each(|certificate| store.add(certificate));
        added.map(|()| store).map_err(|error| format!("`tls.ca_file` holds a certificate that cannot be used: {error}"))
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

fn provider() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "qdrant-client brings this provider, and one is enough")]
    rustls::crypto::ring::default_provider().into()
}

fn certificates(key: &str, path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let found = CertificateDer::pem_slice_iter(&pem(key, path)?).collect::<Result<Vec<_>, _>>();
    found
        .ok()
        .filter(|it| !it.is_empty())
        .ok_or_else(|| unusable(key, path)("it holds no whole certificate in PEM form"))
}

/// The file's lines, without the indentation and trailing blanks that a paste leaves.
fn pem(key: &str, path: &Path) -> Result<Vec<u8>, String> {
    let text = precedent_text::decode(&std::fs::read(path).map_err(unusable(key, path))?);
    Ok(text.split(['\r', '\n']).map(str::trim).collect::<Vec<_>>().join("\n").into_bytes())
}

fn unusable<E: Display>(key: &str, path: &Path) -> impl Fn(E) -> String {
    move |cause| format!("cannot use {} as `{key}`: {cause}", path.display())
}

fn mismatch(error: rustls::Error) -> String {
    format!("`tls.cert_file` and `tls.key_file` are not a usable pair: {error}")
}
