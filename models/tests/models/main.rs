//! Tests the crate's public interface: the built-in models on real weights, and the remote ones on a mock server.

mod built_in;
mod conversations;
mod mock_server;
mod remote;
mod servers;

use precedent_models::{CodeSnippet, Models, Prompt, ResponseFormat};
use precedent_settings::Sources;

/// Returns the `tiny` profile's models with `settings` applied. They use the machine's own model cache and mirror.
fn models(settings: &[(&'static str, &str)]) -> Models {
    let mut sources = Sources { file: None, ..Sources::from_process(None) };
    sources.environment.retain(|(name, _)| name.starts_with("HF_") || name.starts_with("PRECEDENT_MODELS__"));
    sources.flags = [("profile", "tiny")].iter().chain(settings).map(|&(key, value)| (key, value.to_owned())).collect();
    Models::new(&sources.load().expect("the settings are valid")).expect("the profile exists")
}

fn prompt(input: &str, shape: ResponseFormat, max_tokens: u32) -> Prompt {
    Prompt {
        instructions: "Answer in one short sentence.".to_owned(),
        input: input.to_owned(),
        shape,
        max_tokens,
        ..Prompt::default()
    }
}

fn code(text: &str) -> CodeSnippet<'_> {
    CodeSnippet { path: "example.py", text, cache_scope: "" }
}
