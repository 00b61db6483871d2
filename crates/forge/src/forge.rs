//! What a forge's folder must provide. The crate's documentation says how to add one.

use std::sync::Arc;

use precedent_settings::{HttpUrl, Settings};

use crate::api::{Api, App};
use crate::changes::Changes;
use crate::comments::Comments;
use crate::error::Error;
use crate::history::History;
use crate::listings::Listings;
use crate::owners::OwnerRoutes;
use crate::setup::{LeastVersion, Setup};
use crate::statuses::Statuses;
use crate::webhook_spec::WebhookSpec;

/// A client for one repository on one forge.
pub(crate) trait Forge: Changes + Comments + History + Listings + Statuses + Setup {}

impl<T: Changes + Comments + History + Listings + Statuses + Setup> Forge for T {}

/// Loads the app that the settings name, if they name one.
type AppLoader = fn(&Settings) -> Result<Option<Arc<dyn App>>, Error>;

/// Everything that the rest of the crate knows about one kind of forge.
pub(crate) struct ForgeSpec {
    /// Picks the forge's section of the settings.
    pub(crate) settings: fn(&Settings) -> &precedent_settings::Forge,
    /// Loads the app that replaces a fixed token, on a forge that has apps.
    pub(crate) load_app: Option<AppLoader>,
    /// The public instance, which is used when the settings give no URL.
    pub(crate) public_url: Option<&'static str>,
    /// Returns the root of the API for the instance at a URL, if that is not at `api_prefix` below it.
    pub(crate) api_url: fn(&Settings, &HttpUrl) -> Option<HttpUrl>,
    pub(crate) least_version: LeastVersion,
    /// The path from an instance's URL to the root of its API.
    pub(crate) api_prefix: &'static [&'static str],
    /// Whether a repository's path may be longer than `owner/name`.
    pub(crate) has_subgroups: bool,
    /// Turns a repository's path, such as `acme/widgets`, into its segments below the root of the API.
    pub(crate) repo_segments: fn(&str) -> Vec<String>,
    pub(crate) owners: OwnerRoutes,
    /// The part of a pull request's address between the repository and the number.
    pub(crate) pull_request_path: &'static str,
    /// The part of an issue's address between the repository and the number.
    pub(crate) issue_path: &'static str,
    /// The part of a commit's address between the repository and the id.
    pub(crate) commit_path: &'static str,
    /// The part of a file's address between the repository and the commit.
    pub(crate) file_path: &'static str,
    /// The text between the first and the last number in the fragment that marks some lines, as in `#L4-L6`.
    pub(crate) line_range_separator: &'static str,
    /// Wraps an [`Api`] in the forge's client.
    pub(crate) client: fn(Api) -> Box<dyn Forge>,
    pub(crate) webhook: WebhookSpec,
}
