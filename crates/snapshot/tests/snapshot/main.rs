//! A snapshot's queries, on real git repositories.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a failed step is a failed test")]

mod boundaries;
mod fixture;
mod queries;
