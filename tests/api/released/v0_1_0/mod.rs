// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of version 0.1.0.

mod precedent_analysis;
mod precedent_chat;
mod precedent_context;
mod precedent_diff;
mod precedent_embedding;
mod precedent_eval;
mod precedent_forge;
mod precedent_gateway;
mod precedent_generation;
mod precedent_history;
mod precedent_kernels;
mod precedent_models;
mod precedent_platform;
mod precedent_proto;
mod precedent_refinement;
mod precedent_repair;
mod precedent_review;
mod precedent_search;
mod precedent_text;
mod precedent_wire;
