//! Models on an OpenAI-compatible server: vLLM, SGLang, llama.cpp, Ollama, LiteLLM, OpenAI or Azure OpenAI.
//!
//! These servers agree on little beyond the path, so the client finds out as it goes:
//!
//! | Module | Finds out |
//! |---|---|
//! | [`endpoint`], [`outage`] | whether a failure will pass, and how long to wait for that |
//! | [`discovery`] | the kind of server, and the model's window |
//! | [`dialect`] | which fields of a request the server takes |
//! | [`tokens`] | how many tokens a prompt has, and whether the server has cut it |
//! | [`generator`] | whether the model reasons, and so needs more room |

mod advice;
mod client;
mod dialect;
mod discovery;
mod doctor;
mod embedder;
mod endpoint;
mod failure;
mod generator;
mod outage;
mod request;
mod response;
mod stream;
mod tokens;

pub(crate) use client::{GeneratorOptions, GeneratorRole, RemoteGenerator};
pub(crate) use embedder::RemoteEmbedder;
pub(crate) use endpoint::Endpoint;
