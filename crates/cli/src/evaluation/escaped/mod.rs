//! The work behind `precedent eval escaped`: finding the rows in a history or a file, and reviewing them again.

mod confirmer;
mod controls;
mod from_file;
mod history;
mod leads;
mod miner;
mod replayer;
mod source;

pub(crate) use confirmer::Confirmer;
pub(crate) use from_file::resolve_rows;
pub(crate) use miner::{MiningOptions, mine};
pub(crate) use replayer::Replayer;
pub(crate) use source::{Source, SourcedRow};
