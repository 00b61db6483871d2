//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

use precedent_settings::Settings;

use crate::Peers;

impl Peers {
    #[deprecated(note = "renamed to `from_settings`")]
    pub fn at(settings: &Settings) -> Self {
        Self::from_settings(settings)
    }
}
