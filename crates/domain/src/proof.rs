//! The test that reproduces a finding.

use serde::Serialize;

/// A test that a model wrote for a finding, and what came of running it. Only a reproduced finding has one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Proof {
    /// A patch that adds the test, for `git apply` at the repository's root.
    pub test: String,
    /// The file that the patch adds.
    pub path: String,
    /// Whether the test fails on the change, for the reason that the finding gives.
    pub fails_at_head: bool,
    /// Whether the test passes once the finding's patch is applied.
    pub passes_with_patch: bool,
    /// The end of what the command printed when it failed, with secrets redacted.
    pub output: String,
}

impl Proof {
    /// Returns the lines of the file that the patch adds.
    pub fn code_lines(&self) -> impl Iterator<Item = &str> {
        self.test.lines().skip_while(|line| !line.starts_with("@@")).filter_map(|line| line.strip_prefix('+'))
    }
}
