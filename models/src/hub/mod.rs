//! Finds a model's files: in a local folder, in the model cache, or on the hub.
//!
//! The cache has a folder `v1/OWNER/REPOSITORY@REVISION` for each hub model. A marker file is written there last, and
//! a model that has its marker never touches the network again. A filled cache may be read-only.

mod config;
mod download;
mod lock;
mod source;
#[cfg(test)]
mod tests;

pub(crate) use config::Hub;
pub(crate) use lock::lock_folder;
pub(crate) use source::ModelSource;
