//! Each backend through the crate's public interface: the built-in one on real weights, the remote one on a mock.

mod built_in;
mod remote;

use precedent_models::{Code, Models, Prompt, Shape};
use precedent_platform::settings::Sources;

/// The `tiny` profile, from this machine's own cache and mirror.
fn models(settings: &[(&'static str, &str)]) -> Models {
    let mut sources = Sources { file: None, ..Sources::of_process(None) };
    sources.environment.retain(|(name, _)| name.starts_with("HF_") || name.starts_with("PRECEDENT_MODELS__"));
    sources.flags = [("profile", "tiny")].iter().chain(settings).map(|&(key, value)| (key, value.to_owned())).collect();
    Models::new(&sources.load().expect("the settings are valid")).expect("the profile exists")
}

fn prompt(input: &str, shape: Shape, max_tokens: u32) -> Prompt {
    Prompt {
        instructions: "Answer in one short sentence.".to_owned(),
        input: input.to_owned(),
        shape,
        max_tokens,
        ..Prompt::default()
    }
}

fn code(text: &str) -> Code<'_> {
    Code { path: "example.py", text, cache_scope: "" }
}
