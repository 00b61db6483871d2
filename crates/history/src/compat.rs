//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

pub use precedent_domain::{Evidence, Exclusion, Fix, Outcome, ReviewComment, Terms, Thread, Topic, prose};

use crate::{SimilarityScale, TopicEmbedding};

#[deprecated(note = "renamed to `SimilarityScale`")]
pub type Scale = crate::SimilarityScale;

#[deprecated(note = "renamed to `TopicEmbedding`")]
pub type Signature = crate::TopicEmbedding;

#[deprecated(note = "renamed to `FileVersions`")]
pub type Versions<'a> = crate::FileVersions<'a>;

#[deprecated(note = "renamed to `precedent_domain::MARKER_PREFIX`")]
pub const OWN_MARK: &str = precedent_domain::MARKER_PREFIX;

#[deprecated(note = "renamed to `precedent_domain::parse_command`")]
pub fn command_in(body: &str) -> Option<&str> {
    precedent_domain::parse_command(body)
}

impl SimilarityScale {
    #[deprecated(note = "renamed to `text_similarity`")]
    pub fn agreement(self, a: &TopicEmbedding, b: &TopicEmbedding) -> f32 {
        self.text_similarity(a, b)
    }

    #[deprecated(note = "renamed to `max_similarity`")]
    pub fn best(self, queries: &[TopicEmbedding], past: &TopicEmbedding) -> f32 {
        self.max_similarity(queries, past)
    }
}

impl TopicEmbedding {
    #[deprecated(note = "renamed to `new`")]
    pub fn of(topic: &Topic, embed: impl Fn(&str) -> Vec<f32>) -> Self {
        Self::new(topic, embed)
    }
}
