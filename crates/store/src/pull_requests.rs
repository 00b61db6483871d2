//! What is known of a pull request from its earlier reviews. Losing it costs model time, and repeats no comment.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use precedent_domain::Repo;
use precedent_proto::v1;
use precedent_review::{PostedFinding, ReviewedHunk};
use precedent_wire::{decode, encode};
use prost::Message;
use serde::{Deserialize, Serialize};

use crate::columns::{expiry, unix_micros};
use crate::error::StoreError;
use crate::store::Store;

/// The version of a row. A newer one is refused.
const FORMAT: i64 = 1;
const SAVE: &str = "
    INSERT INTO pull_requests (repo, number, format, seen, record, feedback, updated_at) VALUES ($1, $2, $3, $4, $5, '{}', $6)
    ON CONFLICT (repo, number) DO UPDATE SET seen = COALESCE($4, pull_requests.seen), record = $5, updated_at = $6";

/// What has been reviewed and posted on a pull request. It is stored as JSON, under the names that `serde` is given.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PullRequestRecord {
    #[serde(rename = "latest")]
    pub latest_review: Option<LatestReview>,
    /// The version of the change whose complete review has been posted, or the empty string.
    #[serde(rename = "posted")]
    pub posted_version: String,
    /// The findings that have a comment. The forge has them too, unless someone has deleted the comment.
    #[serde(rename = "said")]
    pub posted_findings: BTreeSet<PostedFinding>,
    /// The review that the summary shows, complete or not.
    #[serde(rename = "summary", skip_serializing_if = "Option::is_none")]
    pub posted_review: Option<PostedReview>,
    /// Whether `/precedent pause` keeps pushes from being reviewed.
    #[serde(rename = "paused", skip_serializing_if = "std::ops::Not::not")]
    pub is_paused: bool,
    /// Whether the last job has skipped the review, for a reason that the operator has set.
    #[serde(rename = "skipped", skip_serializing_if = "std::ops::Not::not")]
    pub is_skipped: bool,
    /// The version of the change that has had a complete review in shadow mode, or the empty string.
    #[serde(rename = "shadow", skip_serializing_if = "String::is_empty")]
    pub shadow_version: String,
}

/// What is needed to write a summary again when a finding is closed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PostedReview {
    pub id: String,
    pub head: String,
    /// Whether the review has followed the settings, and so decides the commit status.
    pub sets_status: bool,
    /// Whether the review has met an outage, and is going to be tried again.
    pub will_retry: bool,
    /// The ids of the comments whose findings the summary shows as dismissed.
    pub dismissed: BTreeSet<String>,
}

/// A pull request's last complete review.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LatestReview {
    pub id: String,
    pub head: String,
    pub finished_at: SystemTime,
}

/// The column `seen`.
#[derive(Message)]
struct StoredHunks {
    #[prost(message, repeated, tag = "1")]
    hunks: Vec<StoredHunk>,
}

#[derive(Message)]
struct StoredHunk {
    #[prost(string, tag = "1")]
    path: String,
    #[prost(fixed64, repeated, tag = "2")]
    digests: Vec<u64>,
    #[prost(sint64, repeated, tag = "3")]
    numbers: Vec<i64>,
    #[prost(message, repeated, tag = "4")]
    findings: Vec<v1::Finding>,
    #[prost(fixed64, repeated, tag = "5")]
    surroundings: Vec<u64>,
    #[prost(string, tag = "6")]
    method_key: String,
}

struct Row {
    hunks_protobuf: Vec<u8>,
    record_json: String,
    feedback_json: String,
}

impl Store {
    /// Returns a pull request's record, and the hunks that models have already reviewed. Both are empty for a new one.
    pub async fn pull_request(
        &self,
        repo: &Repo,
        number: u32,
    ) -> Result<(PullRequestRecord, Vec<ReviewedHunk>), StoreError> {
        let row = self.pull_request_row(repo, number).await?;
        let stored = StoredHunks::decode(row.hunks_protobuf.as_slice())?;
        let record = serde_json::from_str(&row.record_json)?;
        Ok((record, stored.hunks.into_iter().map(StoredHunk::into_reviewed).collect()))
    }

    /// Saves a pull request's record, and deletes the expired ones. Without `hunks`, the stored hunks stay.
    pub async fn save_pull_request(
        &self,
        repo: &Repo,
        number: u32,
        record: &PullRequestRecord,
        hunks: Option<Vec<ReviewedHunk>>,
        now: SystemTime,
    ) -> Result<(), StoreError> {
        let hunks = hunks.map(|hunks| StoredHunks { hunks: hunks.into_iter().map(StoredHunk::new).collect() });
        let pool = self.pool().await?;
        sqlx::query(SAVE)
            .bind(repo.as_str())
            .bind(i64::from(number))
            .bind(FORMAT)
            .bind(hunks.as_ref().map(StoredHunks::encode_to_vec))
            .bind(serde_json::to_string(record)?)
            .bind(unix_micros(now))
            .execute(pool)
            .await?;
        let expired_before = unix_micros(expiry(now, self.retention));
        sqlx::query("DELETE FROM pull_requests WHERE updated_at < $1").bind(expired_before).execute(pool).await?;
        Ok(())
    }

    /// Returns the feedback that has been taken from a pull request: for each fingerprint, whether it was accepted.
    pub async fn counted_feedback(&self, repo: &Repo, number: u32) -> Result<BTreeMap<String, bool>, StoreError> {
        let row = self.pull_request_row(repo, number).await?;
        Ok(serde_json::from_str(&row.feedback_json)?)
    }

    pub async fn save_counted_feedback(
        &self,
        repo: &Repo,
        number: u32,
        counted: &BTreeMap<String, bool>,
    ) -> Result<(), StoreError> {
        sqlx::query("UPDATE pull_requests SET feedback = $3 WHERE repo = $1 AND number = $2")
            .bind(repo.as_str())
            .bind(i64::from(number))
            .bind(serde_json::to_string(counted)?)
            .execute(self.pool().await?)
            .await?;
        Ok(())
    }

    async fn pull_request_row(&self, repo: &Repo, number: u32) -> Result<Row, StoreError> {
        let row: Option<(i64, Option<Vec<u8>>, String, String)> =
            sqlx::query_as("SELECT format, seen, record, feedback FROM pull_requests WHERE repo = $1 AND number = $2")
                .bind(repo.as_str())
                .bind(i64::from(number))
                .fetch_optional(self.pool().await?)
                .await?;
        match row {
            None => Ok(Row { hunks_protobuf: Vec::new(), record_json: "{}".into(), feedback_json: "{}".into() }),
            Some((FORMAT, hunks, record_json, feedback_json)) => {
                Ok(Row { hunks_protobuf: hunks.unwrap_or_default(), record_json, feedback_json })
            }
            Some(_) => Err(StoreError::NewerFormat("what is known of this pull request".to_owned())),
        }
    }
}

impl StoredHunk {
    fn new(ReviewedHunk { path, digests, numbers, surroundings, method_key, findings }: ReviewedHunk) -> Self {
        let findings = findings.into_iter().map(encode::finding).collect();
        Self { path, digests, numbers, findings, surroundings, method_key }
    }

    fn into_reviewed(self) -> ReviewedHunk {
        let Self { path, digests, numbers, findings, surroundings, method_key } = self;
        let findings = findings.into_iter().map(decode::finding).collect();
        ReviewedHunk { path, digests, numbers, surroundings, method_key, findings }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{finding, new_store};

    #[tokio::test]
    async fn reviewed_hunks_stay_until_they_are_replaced_or_their_history_is_forgotten() {
        let (store, _folder) = new_store().await;
        let repo: Repo = "ours".parse().unwrap();
        let now = SystemTime::now();
        let hunk = ReviewedHunk {
            path: "a".into(),
            digests: vec![u64::MAX],
            numbers: vec![-1],
            surroundings: vec![7],
            method_key: "key".into(),
            findings: vec![finding()],
        };
        let record = PullRequestRecord { posted_version: "v".into(), ..PullRequestRecord::default() };

        store.save_pull_request(&repo, 1, &PullRequestRecord::default(), Some(vec![hunk.clone()]), now).await.unwrap();
        store.save_pull_request(&repo, 1, &record, None, now).await.unwrap();
        assert_eq!(store.pull_request(&repo, 1).await.unwrap(), (record.clone(), vec![hunk]));

        store.erase_answers(|_| true).await.unwrap();
        assert_eq!(store.pull_request(&repo, 1).await.unwrap(), (record.clone(), Vec::new()));

        store.save_pull_request(&repo, 2, &record, None, now + store.retention * 2).await.unwrap();
        assert_eq!(store.pull_request(&repo, 1).await.unwrap().0, PullRequestRecord::default());
    }

    #[test]
    fn a_record_keeps_its_released_form() {
        let record = PullRequestRecord { posted_version: "v".into(), ..PullRequestRecord::default() };
        assert_eq!(serde_json::to_string(&record).unwrap(), r#"{"latest":null,"posted":"v","said":[]}"#);
    }
}
