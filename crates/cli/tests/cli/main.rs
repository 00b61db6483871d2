//! The `precedent` program, run as its users run it.
#![cfg(test)]

mod access;
mod analysis;
mod budget;
mod cache;
mod context;
mod doctor;
mod eval;
mod failures;
mod fairness;
mod five_processes;
mod from_git;
mod history;
mod model_server;
mod refine;
mod replicas;
mod reviewing;
mod sandbox;
mod serving;
mod telemetry;
mod tls;
