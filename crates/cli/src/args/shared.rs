//! The options that several commands share.

use clap::ValueEnum;
use precedent_settings::{ServiceUrl, TimeSpan};

/// The key of a setting that a flag can override, and the flag's value if it was given.
pub(super) type SettingFlag = (&'static str, Option<String>);

/// The options of a command that calls the gateway and prints its result as text or JSON.
#[derive(Debug, clap::Args)]
pub(crate) struct CommonOptions {
    #[command(flatten)]
    pub(super) client: ClientOptions,
    #[command(flatten)]
    pub(crate) output: OutputOptions,
}

/// The options of every command that calls the gateway.
#[derive(Debug, clap::Args)]
pub(super) struct ClientOptions {
    /// Stop after this long, such as 90s or 10m, and keep what is finished [default: 30m]
    #[arg(long, value_name = "DURATION")]
    timeout: Option<TimeSpan>,
    /// Call the gateway at this address, instead of starting the services privately
    #[arg(long, value_name = "URL", conflicts_with = "profile")]
    server: Option<ServiceUrl>,
    #[command(flatten)]
    profile: ProfileOption,
}

impl ClientOptions {
    pub(super) fn setting_flags(&self) -> Vec<SettingFlag> {
        vec![
            ("review.timeout", self.timeout.map(String::from)),
            ("server", self.server.clone().map(String::from)),
            self.profile.setting_flag(),
        ]
    }
}

/// The option that chooses a profile of models.
#[derive(Debug, clap::Args)]
#[group(skip)]
pub(super) struct ProfileOption {
    /// The models to use: tiny, demo, cpu, gpu-small or gpu [default: the largest that the GPU holds, else cpu]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
}

impl ProfileOption {
    pub(super) fn setting_flag(&self) -> SettingFlag {
        ("profile", self.profile.clone())
    }
}

/// The options of every command that prints its result as text or JSON.
#[derive(Debug, Clone, Copy, clap::Args)]
pub(crate) struct OutputOptions {
    /// The format of the result on standard output
    #[arg(long, default_value = "text", ignore_case = true)]
    pub(crate) format: Format,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

/// Reads the name of an environment variable.
pub(super) fn variable_name(name: &str) -> Result<String, &'static str> {
    if name.contains('=') {
        Err("give only the name, and set the variable before the command")
    } else {
        Ok(name.to_owned())
    }
}
