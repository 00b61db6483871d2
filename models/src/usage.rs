//! The cost of a request to a model.

use std::ops::AddAssign;
use std::time::Duration;

/// The tokens and the time that a request took.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    pub input_tokens: u32,
    /// The part of `input_tokens` that the model had cached, and so did not read again.
    pub cached_tokens: u32,
    pub output_tokens: u32,
    /// The time that the model worked on the request, without loading and queueing. Requests in one batch share the
    /// batch's time.
    pub compute: Duration,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.compute += other.compute;
    }
}
