//! The settings of the hub and of the model cache.

use std::path::PathBuf;

use precedent_settings::{HttpUrl, Secret, Settings, Tls};

use crate::error::Error;

const DEFAULT_HUB_URL: &str = "https://huggingface.co";
/// The version of the cache's layout, which is the name of the cache's top folder.
const CACHE_VERSION: &str = "v1";

/// A Hugging Face hub or a mirror of one, and the folder in which its downloads are kept.
#[derive(Debug, Clone)]
pub(crate) struct Hub {
    pub(super) url: HttpUrl,
    pub(super) token: Option<Secret>,
    pub(super) tls: Tls,
    pub(super) offline: bool,
    pub(super) cache_dir: PathBuf,
}

impl Hub {
    pub(crate) fn new(Settings { models, tls, .. }: &Settings) -> Result<Self, Error> {
        let url = match &models.hub_url {
            Some(url) => url.clone(),
            None => DEFAULT_HUB_URL.parse().map_err(Error::Settings)?,
        };
        let cache_root = models.cache_dir().map_err(|error| Error::Settings(error.to_string()))?;
        Ok(Self {
            url,
            token: models.hub_token.clone(),
            tls: tls.clone(),
            offline: models.offline,
            cache_dir: cache_root.join(CACHE_VERSION),
        })
    }
}
