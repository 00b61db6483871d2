//! Tests of `precedent-git` against real repositories in temporary folders.
#![cfg(test)]

mod changes;
mod files;
mod fixture;
mod opening;
