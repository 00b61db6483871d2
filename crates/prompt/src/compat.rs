//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

use precedent_domain::{Excerpt, Snippet};
use serde_json::Value;

use crate::{Prompt, PromptOptions};

impl Prompt {
    #[deprecated(note = "renamed to `issue_list`")]
    pub fn new(excerpt: &Excerpt, options: PromptOptions<'_>, snippets: &[Snippet]) -> Self {
        Self::issue_list(excerpt, options, snippets)
    }

    #[deprecated(note = "renamed to `from_parts`")]
    pub fn of(instructions: String, input: String, schema: &Value, max_tokens: usize) -> Self {
        Self::from_parts(instructions, input, schema, max_tokens)
    }

    #[deprecated(note = "renamed to `for_retry`")]
    pub fn insist(self) -> Self {
        self.for_retry()
    }
}

impl PromptOptions<'_> {
    #[deprecated(note = "use `truncates_guidance`")]
    pub fn cuts_guidance(guidance: &[&str]) -> bool {
        PromptOptions { guidance, ..PromptOptions::default() }.truncates_guidance()
    }
}
