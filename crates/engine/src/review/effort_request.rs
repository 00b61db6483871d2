//! The effort that is asked of a review, and what the review has to work with.

use std::sync::Arc;

use precedent_analysis::PolicyEffort;
use precedent_domain::Effort;
use precedent_settings::{self as settings, PromptStyle, Settings};

use crate::ports::Snapshot;

const NO_REPOSITORY: &str =
    "`standard` needs the repository: review in a checkout with a current client, or give a pull request's address.";

pub(super) struct EffortRequest {
    /// The effort that is asked for by name, or `None` for `auto`.
    pub(super) named: Option<Effort>,
    /// Whether the request or the settings choose something that only the reading of single hunks has.
    pub(super) chooses_method: bool,
    /// The repository, or the sentence that says what would give the review one.
    pub(super) snapshot: Result<Arc<dyn Snapshot>, &'static str>,
    /// The note that says why the review must be `quick` in any case.
    pub(super) limit: Option<String>,
}

impl EffortRequest {
    /// Takes the effort that the request has `asked` for, or else the repository's, or else that of the settings.
    pub(super) fn new(
        settings: &Settings,
        asked: Option<settings::Effort>,
        of_repo: Option<PolicyEffort>,
        request_chooses_method: bool,
    ) -> Self {
        let review = &settings.review;
        let of_repo = of_repo.map(|effort| match effort {
            PolicyEffort::Auto => settings::Effort::Auto,
            PolicyEffort::Quick => settings::Effort::Quick,
            PolicyEffort::Standard => settings::Effort::Standard,
            PolicyEffort::Deep => settings::Effort::Deep,
        });
        let named = match asked.or(of_repo).unwrap_or(review.effort) {
            settings::Effort::Auto => None,
            settings::Effort::Quick => Some(Effort::Quick),
            settings::Effort::Standard => Some(Effort::Standard),
            settings::Effort::Deep => Some(Effort::Deep),
        };
        let settings_choose_method =
            review.prompt != PromptStyle::IssueList || !review.two_passes || review.strict_pruning;
        let chooses_method = request_chooses_method || settings_choose_method;
        Self { named, chooses_method, snapshot: Err(NO_REPOSITORY), limit: None }
    }
}
