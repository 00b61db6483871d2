//! The command lines of `precedent serve` and `precedent models`, which a client-only build lacks.

use std::net::SocketAddr;

use clap::{Subcommand, ValueEnum};

use super::shared::{OutputOptions, ProfileOption, SettingFlag};

#[derive(Debug, clap::Args)]
pub(crate) struct Serve {
    /// The service to run
    pub(crate) role: Role,
    /// The address to listen on [default: 127.0.0.1, and a port from 7320 to 7324 in the order of the roles]
    #[arg(long, value_name = "IP:PORT")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    profile: ProfileOption,
}

impl Serve {
    pub(super) fn setting_flags(&self) -> Vec<SettingFlag> {
        let listen_key = match self.role {
            Role::Gateway | Role::All => "gateway.listen",
            Role::Embedding => "embedding.listen",
            Role::Search => "search.listen",
            Role::Generation => "generation.listen",
            Role::Refinement => "refinement.listen",
        };
        vec![(listen_key, self.listen.map(|address| address.to_string())), self.profile.setting_flag()]
    }
}

/// The service that a process runs, or all five at once.
#[derive(Debug, Clone, Copy, ValueEnum, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Role {
    Gateway,
    Embedding,
    Search,
    Generation,
    Refinement,
    All,
}

impl Role {
    pub(crate) fn name(self) -> &'static str {
        self.into()
    }

    /// Returns whether the service that callers reach in this role is the gateway.
    pub(crate) fn is_gateway(self) -> bool {
        matches!(self, Self::Gateway | Self::All)
    }
}

#[derive(Debug, Subcommand)]
pub(crate) enum Models {
    /// Show each profile's models, and which are downloaded
    List(ModelOptions),
    /// Download and quantise the models that the settings choose
    Pull(ModelOptions),
    /// Call the models directly, for benchmarks. This is not a stable interface
    #[command(hide = true)]
    Probe(ModelOptions),
}

#[derive(Debug, clap::Args)]
pub(crate) struct ModelOptions {
    #[command(flatten)]
    profile: ProfileOption,
    #[command(flatten)]
    pub(crate) output: OutputOptions,
}

impl Models {
    pub(super) fn setting_flags(&self) -> Vec<SettingFlag> {
        let (Self::List(options) | Self::Pull(options) | Self::Probe(options)) = self;
        vec![options.profile.setting_flag()]
    }
}
