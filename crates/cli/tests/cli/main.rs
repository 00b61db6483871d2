//! The `precedent` program, run as its users run it.
#![cfg(test)]

mod access;
mod analysis;
mod backtest;
mod budget;
mod cache;
mod context;
mod doctor;
mod eval;
mod failures;
mod fairness;
mod feedback;
mod five_processes;
mod fix;
mod forges;
mod from_git;
mod history;
mod model_server;
mod refine;
mod replicas;
mod reviewing;
mod sandbox;
mod serving;
mod sync;
mod telemetry;
mod tls;
