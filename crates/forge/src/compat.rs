//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

pub use precedent_domain::{InvalidRepo, Repo};
