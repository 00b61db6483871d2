//! Tests of the `precedent` program, run as its users run it.
#![cfg(test)]

mod access;
mod analysis;
mod backtest;
mod budget;
mod cache;
mod checkout;
mod context;
mod doctor;
mod encodings;
mod escaped;
mod eval;
mod failures;
mod fairness;
mod feedback;
mod five_processes;
mod fix;
mod from_git;
mod history;
mod past_fixes;
mod refine;
mod replicas;
mod reviewing;
mod selection;
mod serving;
mod settings_files;
mod support;
mod sync;
mod telemetry;
mod tls;
