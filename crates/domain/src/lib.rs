//! The types that every part of Precedent shares. This crate does no I/O.

mod repo;

pub use repo::{InvalidRepo, Repo};
