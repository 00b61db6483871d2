//! The stored format of the index: the names of its collections, vectors and fields, and the ids of its points.
//!
//! Each embedding model has a collection of its own, because vectors of different models cannot be compared. All
//! repositories share it, and the repository is its tenant index.

use sha2::{Digest, Sha256};
use uuid::Uuid;

/// The version of everything in this module. It is part of each collection's name, so a new one starts afresh.
const FORMAT_VERSION: u32 = 2;
/// The start of every collection's name, whatever its format.
pub(crate) const COLLECTION_PREFIX: &str = "precedent_v";
const MAX_SLUG_CHARS: usize = 40;
const MODEL_HASH_BYTES: usize = 6;

/// The name of the dense vector of a thread's first comment.
pub(crate) const WORDS_VECTOR: &str = "words";
/// The name of the dense vector of the code that a thread is about.
pub(crate) const CODE_VECTOR: &str = "code";
/// The name of the sparse vector of that code's terms.
pub(crate) const TERMS_VECTOR: &str = "terms";

pub(crate) const REPO_FIELD: &str = "repo";
pub(crate) const THREAD_FIELD: &str = "thread_id";
pub(crate) const VERSION_FIELD: &str = "version";

/// Returns the name of a model's collection, which is readable, safe as a folder's name, and unique to the model.
pub(crate) fn collection_name(model: &str) -> String {
    let last_segment = model.rsplit('/').find(|segment| !segment.is_empty()).unwrap_or_default();
    let safe_char = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
    let slug: String = last_segment.chars().take(MAX_SLUG_CHARS).map(safe_char).collect();
    let hash = hex::encode(&Sha256::digest(model)[..MODEL_HASH_BYTES]);
    format!("{COLLECTION_PREFIX}{FORMAT_VERSION}_{slug}_{hash}")
}

/// Tells whether a collection's name shows that a later version of Precedent wrote it.
pub(crate) fn has_newer_format(collection: &str) -> bool {
    format_version(collection).is_some_and(|version| version > FORMAT_VERSION)
}

fn format_version(collection: &str) -> Option<u32> {
    collection.strip_prefix(COLLECTION_PREFIX)?.split('_').next()?.parse().ok()
}

/// Returns the id of a thread's point. It is derived, so that storing a thread again replaces its point.
pub(crate) fn point_id(repo: &str, thread_id: &str) -> Uuid {
    let repo_namespace = Uuid::new_v5(&Uuid::NAMESPACE_URL, repo.as_bytes());
    Uuid::new_v5(&repo_namespace, thread_id.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_names_are_fixed() {
        let collection = collection_name("sentence-transformers/all-MiniLM-L6-v2");
        assert_eq!(collection, "precedent_v2_all-minilm-l6-v2_e9e2c8815f70");
        assert_eq!(point_id("github.com/acme/widgets", "42").to_string(), "4d702ada-35c3-5719-baf9-ebeae5af34b1");
    }

    #[test]
    fn only_a_higher_version_is_a_newer_format() {
        assert!(has_newer_format("precedent_v10_model_0123"));
        assert!(!has_newer_format(&collection_name("model")));
        assert!(!has_newer_format("precedent_v1_model_0123"));
        assert!(!has_newer_format("precedent_vectors"));
    }
}
