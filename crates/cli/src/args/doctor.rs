//! The command line of `precedent doctor`.

use precedent_settings::ServiceUrl;

#[cfg(feature = "server")]
use super::server::Role;
use super::shared::{OutputOptions, ProfileOption, SettingFlag};

#[derive(Debug, clap::Args)]
pub(crate) struct Doctor {
    /// Check what `serve ROLE` would need on this host [default: whatever `review` would use]
    #[cfg(feature = "server")]
    #[arg(conflicts_with = "server")]
    pub(crate) role: Option<Role>,
    /// Check the gateway at this address, and everything behind it
    #[arg(long, value_name = "URL", conflicts_with = "profile")]
    server: Option<ServiceUrl>,
    #[command(flatten)]
    profile: ProfileOption,
    #[command(flatten)]
    pub(crate) output: OutputOptions,
}

impl Doctor {
    pub(super) fn setting_flags(&self) -> Vec<SettingFlag> {
        vec![("server", self.server.clone().map(String::from)), self.profile.setting_flag()]
    }
}
