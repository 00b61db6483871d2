//! The client for one repository on GitHub. The files beside this one implement its traits.

use serde::de::DeserializeOwned;

use crate::api::Api;
use crate::error::Error;

/// The query parameter for the largest page that GitHub gives.
pub(super) const FULL_PAGES: (&str, &str) = ("per_page", "100");
const SMALL_PAGES: (&str, &str) = ("per_page", "20");

pub(super) struct GitHub {
    pub(super) api: Api,
}

impl GitHub {
    /// Lists a pull request's comments. GitHub gives up on a page of many long ones, so smaller pages are tried then.
    pub(super) async fn get_comments<T: DeserializeOwned + Send>(&self, path: &[&str]) -> Result<Vec<T>, Error> {
        match self.api.get_all(path, &[FULL_PAGES]).await {
            Err(Error::Failed(_)) => self.api.get_all(path, &[SMALL_PAGES]).await,
            listed => listed,
        }
    }
}
