//! The analysis, tested from a change to its result.
#![cfg(test)]

mod binary;
mod commits;
mod digest;
mod encodings;
mod keys;
mod layers;
mod policy;
mod properties;
mod rules;
mod split;
mod structure;
mod support;
