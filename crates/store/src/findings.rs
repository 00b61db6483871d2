//! The findings of past reviews, and the team's feedback on them.

use std::collections::HashMap;
use std::time::SystemTime;

use precedent_domain::{Repo, Review, Source};
use sqlx::AnyConnection;

use crate::columns::{storable, unix_micros, unix_seconds};
use crate::error::StoreError;
use crate::store::Store;

const SAVE: &str = "
    INSERT INTO findings (repo, fingerprint, review_id, found_at, source, path, code, message, feedback)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, '') ON CONFLICT DO NOTHING";
const LATEST: &str = "
    SELECT review_id, path, message FROM findings WHERE repo = $1 AND fingerprint = $2 ORDER BY found_at DESC LIMIT 1";
const WITHDRAW_DISMISSALS: &str = "
    UPDATE findings SET feedback = '' WHERE repo = $1 AND fingerprint = $2 AND feedback = 'dismissed'";
const SET_FEEDBACK: &str = "UPDATE findings SET feedback = $4 WHERE repo = $1 AND fingerprint = $2 AND review_id = $3";
const COUNT_DISMISSALS: &str = "
    SELECT COUNT(*) FROM findings WHERE repo = $1 AND fingerprint = $2 AND feedback = 'dismissed'";
const DECISIONS: &str = "
    SELECT fingerprint, code, message, feedback FROM findings
    WHERE repo = $1 AND feedback <> '' AND source = 'model' ORDER BY found_at DESC LIMIT $2";
const FEEDBACK_SINCE: &str =
    "SELECT review_id, fingerprint, feedback FROM findings WHERE feedback <> '' AND found_at >= $1";

/// What the team made of a finding. The names are stored, and label a metric.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Feedback {
    Accepted,
    Dismissed,
}

/// A model's finding that got feedback.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decision {
    pub fingerprint: String,
    pub code: String,
    pub message: String,
    pub feedback: Feedback,
}

/// The finding that feedback was recorded for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SavedFeedback {
    /// The latest review that had the finding.
    pub review_id: String,
    pub path: String,
    pub message: String,
    /// The number of reviews in which the finding stands dismissed.
    pub dismissals: u32,
}

impl Feedback {
    pub fn name(self) -> &'static str {
        self.into()
    }

    fn from_stored(name: &str) -> Self {
        if name == Self::Accepted.name() { Self::Accepted } else { Self::Dismissed }
    }
}

/// Saves a review's findings, so that feedback can name them. A review without a repository gets no feedback.
pub(crate) async fn save(connection: &mut AnyConnection, review: &Review, now: SystemTime) -> Result<(), StoreError> {
    if review.repo.is_empty() {
        return Ok(());
    }
    for finding in &review.findings {
        let source = match finding.source {
            Source::Rule => "rule",
            Source::Model => "model",
        };
        sqlx::query(SAVE)
            .bind(&review.repo)
            .bind(&finding.fingerprint)
            .bind(&review.id)
            .bind(unix_micros(now))
            .bind(source)
            .bind(storable(&finding.path))
            .bind(storable(&finding.code))
            .bind(storable(&finding.message))
            .execute(&mut *connection)
            .await?;
    }
    Ok(())
}

/// Deletes old findings, except those that have feedback.
pub(crate) async fn delete_expired(connection: &mut AnyConnection, before: SystemTime) -> Result<(), StoreError> {
    let query = sqlx::query("DELETE FROM findings WHERE feedback = '' AND found_at < $1");
    query.bind(unix_micros(before)).execute(connection).await?;
    Ok(())
}

impl Store {
    /// Records feedback on the latest finding with this fingerprint. Returns `None` if no review had one.
    ///
    /// Accepting a finding withdraws its earlier dismissals.
    pub async fn save_feedback(
        &self,
        repo: &Repo,
        fingerprint: &str,
        feedback: Feedback,
    ) -> Result<Option<SavedFeedback>, StoreError> {
        let repo = repo.as_str();
        let fingerprint = storable(fingerprint);
        let mut transaction = self.begin_exclusive().await?;

        let latest = sqlx::query_as(LATEST).bind(repo).bind(&fingerprint).fetch_optional(&mut *transaction).await?;
        let Some((review_id, path, message)) = latest else { return Ok(None) };
        if feedback == Feedback::Accepted {
            sqlx::query(WITHDRAW_DISMISSALS).bind(repo).bind(&fingerprint).execute(&mut *transaction).await?;
        }
        sqlx::query(SET_FEEDBACK)
            .bind(repo)
            .bind(&fingerprint)
            .bind(&review_id)
            .bind(feedback.name())
            .execute(&mut *transaction)
            .await?;
        let dismissals: i64 =
            sqlx::query_scalar(COUNT_DISMISSALS).bind(repo).bind(&fingerprint).fetch_one(&mut *transaction).await?;

        transaction.commit().await?;
        Ok(Some(SavedFeedback { review_id, path, message, dismissals: dismissals as u32 }))
    }

    /// Returns the feedback on what reviews have found since some time, by the review's id and the fingerprint.
    pub async fn feedback_since(&self, since: SystemTime) -> Result<HashMap<(String, String), Feedback>, StoreError> {
        // A review's time is stored in whole seconds.
        let query = sqlx::query_as(FEEDBACK_SINCE).bind(unix_seconds(since) * 1_000_000);
        let rows: Vec<(String, String, String)> = query.fetch_all(self.pool().await?).await?;
        Ok(rows.into_iter().map(|(id, fingerprint, name)| ((id, fingerprint), Feedback::from_stored(&name))).collect())
    }

    /// Returns the repository's latest decisions, newest first.
    pub async fn decisions(&self, repo: &Repo, limit: usize) -> Result<Vec<Decision>, StoreError> {
        let rows: Vec<(String, String, String, String)> =
            sqlx::query_as(DECISIONS).bind(repo.as_str()).bind(limit as i64).fetch_all(self.pool().await?).await?;
        let decisions = rows.into_iter().map(|(fingerprint, code, message, name)| Decision {
            fingerprint,
            code,
            message,
            feedback: Feedback::from_stored(&name),
        });
        Ok(decisions.collect())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use precedent_domain::Finding;

    use super::*;
    use crate::testing::{finding, new_store};

    #[tokio::test]
    async fn feedback_counts_once_for_each_review_and_outlasts_the_result() {
        let (store, _folder) = new_store().await;
        let repo: Repo = "ours".parse().unwrap();
        let start = SystemTime::now();
        let save_review = async |id: &str, fingerprints: &[&str], delay| {
            let with_fingerprint =
                |&fingerprint: &&str| Finding { fingerprint: fingerprint.into(), source: Source::Model, ..finding() };
            let findings = fingerprints.iter().map(with_fingerprint).collect();
            let review = Review { id: id.into(), repo: repo.to_string(), findings, ..Review::default() };
            store.save_review(&review, "", start + delay).await.unwrap();
        };
        let dismissals_after = async |fingerprint, feedback| {
            let saved = store.save_feedback(&repo, fingerprint, feedback).await.unwrap();
            saved.map(|saved| saved.dismissals)
        };

        save_review("1", &["f", "f", "expires"], Duration::ZERO).await;
        assert_eq!(dismissals_after("f", Feedback::Dismissed).await, Some(1));
        assert_eq!(dismissals_after("f", Feedback::Dismissed).await, Some(1));

        save_review("2", &["f"], store.retention * 2).await;
        assert_eq!(dismissals_after("f", Feedback::Dismissed).await, Some(2));
        assert_eq!(dismissals_after("expires", Feedback::Dismissed).await, None);
        assert_eq!(dismissals_after("f", Feedback::Accepted).await, Some(0));

        let decisions = store.decisions(&repo, 9).await.unwrap();
        assert!(matches!(decisions[..], [Decision { feedback: Feedback::Accepted, .. }]));
        let theirs = "theirs".parse().unwrap();
        assert_eq!(store.save_feedback(&theirs, "f", Feedback::Accepted).await.unwrap(), None);
    }
}
