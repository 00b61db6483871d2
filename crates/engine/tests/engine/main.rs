//! The engine, tested in this process through its ports, with the default settings unless a test says otherwise.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a failed step is a failed test")]

mod budget;
mod cache;
mod causes;
mod conversations;
mod discussing;
mod edits;
mod efforts;
mod failures;
mod fakes;
mod harness;
mod history;
mod pushes;
mod repository;
mod reviewing;
mod verifying;
