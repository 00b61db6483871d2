//! What both backends store, and what they are asked for, in a form that is neither's own.

use uuid::Uuid;

use crate::schema::{CODE_VECTOR, REPO_FIELD, THREAD_FIELD, VERSION_FIELD, WORDS_VECTOR, point_id};

/// One review thread in the index.
pub(crate) struct Point {
    pub(crate) repo: String,
    pub(crate) thread_id: String,
    /// A string that changes whenever the texts behind the vectors do.
    pub(crate) version: String,
    /// The embedding of the thread's first comment.
    pub(crate) words: Vec<f32>,
    /// The embedding of the code that the thread is about.
    pub(crate) code: Vec<f32>,
    pub(crate) terms: TermVector,
}

impl Point {
    /// Rebuilds a point from a backend's record, or returns `None` if a part is missing.
    ///
    /// `field` reads a payload field by its name, and `dense_vector` a vector.
    pub(crate) fn from_stored(
        field: impl Fn(&str) -> Option<String>,
        dense_vector: impl Fn(&str) -> Option<Vec<f32>>,
        terms: Vec<u32>,
    ) -> Option<Self> {
        Some(Self {
            repo: field(REPO_FIELD)?,
            thread_id: field(THREAD_FIELD)?,
            version: field(VERSION_FIELD)?,
            words: dense_vector(WORDS_VECTOR)?,
            code: dense_vector(CODE_VECTOR)?,
            terms: TermVector::new(terms),
        })
    }

    pub(crate) fn id(&self) -> Uuid {
        point_id(&self.repo, &self.thread_id)
    }

    /// Returns the name and value of each payload field.
    pub(crate) fn payload(&self) -> [(&'static str, String); 3] {
        [(REPO_FIELD, self.repo.clone()), (THREAD_FIELD, self.thread_id.clone()), (VERSION_FIELD, self.version.clone())]
    }
}

/// A set of terms as a sparse vector. Qdrant multiplies each value by its term's rarity in the collection.
pub(crate) struct TermVector {
    /// The terms' hashes, in ascending order.
    pub(crate) indices: Vec<u32>,
    pub(crate) values: Vec<f32>,
}

impl TermVector {
    /// Gives each distinct term the same weight, at unit length, so that a long line does not match everything.
    pub(crate) fn new(mut terms: Vec<u32>) -> Self {
        terms.sort_unstable();
        terms.dedup();
        let weight = (terms.len() as f32).sqrt().recip();
        Self { values: vec![weight; terms.len()], indices: terms }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.indices.is_empty()
    }
}

/// Up to three searches, one for each of a point's vectors, whose results are joined by reciprocal rank fusion.
///
/// A dense search may have several vectors. A point then scores by its best match among them, and not by the mean.
pub(crate) struct Query {
    /// The only repositories whose points may be found.
    pub(crate) repos: Vec<String>,
    pub(crate) words: Vec<Vec<f32>>,
    pub(crate) code: Vec<Vec<f32>>,
    pub(crate) terms: TermVector,
    /// The most points that each of the searches finds.
    pub(crate) limit: usize,
}

impl Query {
    /// Lists the dense searches, each as the name of a stored vector and the vectors to match it with.
    pub(crate) fn dense_searches(&self) -> impl Iterator<Item = (&'static str, &Vec<Vec<f32>>)> {
        [(WORDS_VECTOR, &self.words), (CODE_VECTOR, &self.code)].into_iter().filter(|(_, vectors)| !vectors.is_empty())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.words.is_empty() && self.code.is_empty() && self.terms.is_empty()
    }
}
