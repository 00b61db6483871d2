//! The findings of past reviews, and what the team thought of them.

use precedent_forge::Repo;
use precedent_proto::v1::{Feedback, FindingSource, RecordFeedbackResponse, Review};
use sqlx::AnyConnection;

use super::{Error, Store, storable};

const SAVE: &str = "
    INSERT INTO findings (repo, fingerprint, review_id, found_at, source, path, code, message, feedback)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, '') ON CONFLICT DO NOTHING";
const LATEST: &str = "
    SELECT review_id, path, message FROM findings WHERE repo = $1 AND fingerprint = $2 ORDER BY found_at DESC LIMIT 1";
const DECISIONS: &str = "
    SELECT fingerprint, code, message, feedback FROM findings
    WHERE repo = $1 AND feedback <> '' AND source = 'model' ORDER BY found_at DESC LIMIT $2";

/// A model's finding that got feedback.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Decision {
    pub(crate) fingerprint: String,
    pub(crate) code: String,
    pub(crate) message: String,
    pub(crate) is_accepted: bool,
}

pub(crate) fn feedback_name(feedback: Feedback) -> &'static str {
    if feedback == Feedback::Accepted { "accepted" } else { "dismissed" }
}

/// Also deletes those without feedback from before `expiry`. Both times are in microseconds.
pub(super) async fn save(connection: &mut AnyConnection, review: &Review, now: i64, expiry: i64) -> Result<(), Error> {
    for it in review.findings.iter().filter(|_| !review.repo.is_empty()) {
        let source = if it.source() == FindingSource::Rule { "rule" } else { "model" };
        let query = sqlx::query(SAVE).bind(&review.repo).bind(&it.fingerprint).bind(&review.id).bind(now).bind(source);
        let query = [&it.path, &it.code, &it.message].into_iter().fold(query, |query, text| query.bind(storable(text)));
        query.execute(&mut *connection).await?;
    }
    sqlx::query("DELETE FROM findings WHERE feedback = '' AND found_at < $1").bind(expiry).execute(connection).await?;
    Ok(())
}

impl Store {
    /// None if no review of the repository had the finding.
    pub(crate) async fn save_feedback(
        &self,
        repo: &Repo,
        fingerprint: &str,
        feedback: Feedback,
    ) -> Result<Option<RecordFeedbackResponse>, Error> {
        let (mut transaction, fingerprint) = (self.writer().await?, storable(fingerprint));
        let latest = sqlx::query_as(LATEST).bind(repo.as_str()).bind(&fingerprint).fetch_optional(&mut *transaction);
        let Some((review_id, path, message)) = latest.await? else { return Ok(None) };
        let query = |sql| sqlx::query(sql).bind(repo.as_str()).bind(&fingerprint);
        if feedback == Feedback::Accepted {
            let withdraw =
                "UPDATE findings SET feedback = '' WHERE repo = $1 AND fingerprint = $2 AND feedback = 'dismissed'";
            query(withdraw).execute(&mut *transaction).await?;
        }
        let update = query("UPDATE findings SET feedback = $4 WHERE repo = $1 AND fingerprint = $2 AND review_id = $3");
        update.bind(&review_id).bind(feedback_name(feedback)).execute(&mut *transaction).await?;
        let count = "SELECT COUNT(*) FROM findings WHERE repo = $1 AND fingerprint = $2 AND feedback = 'dismissed'";
        let dismissals: i64 =
            sqlx::query_scalar(count).bind(repo.as_str()).bind(&fingerprint).fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(Some(RecordFeedbackResponse {
            repo: repo.to_string(),
            review_id,
            path,
            message,
            dismissals: dismissals as u32,
        }))
    }

    /// Newest first.
    pub(crate) async fn decisions(&self, repo: &Repo, limit: usize) -> Result<Vec<Decision>, Error> {
        let query = sqlx::query_as(DECISIONS).bind(repo.as_str()).bind(limit as i64);
        let rows: Vec<(String, String, String, String)> = query.fetch_all(self.pool().await?).await?;
        let accepted = feedback_name(Feedback::Accepted);
        let decision = |(fingerprint, code, message, feedback)| Decision {
            fingerprint,
            code,
            message,
            is_accepted: feedback == accepted,
        };
        Ok(rows.into_iter().map(decision).collect())
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use precedent_proto::v1::Finding;

    use super::*;
    use crate::store::tests::store;

    #[tokio::test]
    async fn feedback_counts_once_for_each_review_and_outlasts_the_result() {
        let ((store, _folder), repo, start) = (store().await, "ours".parse::<Repo>().unwrap(), SystemTime::now());
        let review = async |id: &str, fingerprints: &[&str], later| {
            let findings =
                fingerprints.iter().map(|&it| Finding { fingerprint: it.into(), ..Finding::default() }).collect();
            let review = Review { id: id.into(), repo: repo.to_string(), findings, ..Review::default() };
            store.save_review(&review, "", start + later).await.unwrap();
        };
        let give = async |fingerprint, feedback| {
            store.save_feedback(&repo, fingerprint, feedback).await.unwrap().map(|it| it.dismissals)
        };
        review("1", &["f", "f", "expires"], Duration::ZERO).await;
        assert_eq!([give("f", Feedback::Dismissed).await, give("f", Feedback::Dismissed).await], [Some(1); 2]);
        review("2", &["f"], store.keep_results * 2).await;
        assert_eq!([give("f", Feedback::Dismissed).await, give("expires", Feedback::Dismissed).await], [Some(2), None]);
        assert_eq!(give("f", Feedback::Accepted).await, Some(0));
        assert!(matches!(store.decisions(&repo, 9).await.unwrap()[..], [Decision { is_accepted: true, .. }]));
        assert_eq!(store.save_feedback(&"theirs".parse().unwrap(), "f", Feedback::Accepted).await.unwrap(), None);
    }
}
