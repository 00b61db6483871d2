//! Finished reviews, kept for a while so that they can be fetched again.

use std::time::SystemTime;

use precedent_domain::Review;
use precedent_proto::v1;
use precedent_wire::{decode, encode};
use prost::Message;

use crate::columns::{expiry, storable, unix_seconds};
use crate::error::StoreError;
use crate::findings;
use crate::store::Store;

/// The version of a row. Version 1 is the API's own `Review` message, which later versions can always read.
pub(crate) const FORMAT: i64 = 1;
const SAVE: &str = "
    INSERT INTO reviews (id, repo, finished_at, format, result, owner) VALUES ($1, $2, $3, $4, $5, $6)
    ON CONFLICT (id) DO UPDATE SET finished_at = $3, format = $4, result = $5";
const OLDER_REVIEWS: &str = "
    SELECT finished_at, id, repo, format, result FROM reviews
    WHERE finished_at >= $1 AND finished_at <= $2 AND (finished_at < $2 OR id < $3)
    ORDER BY finished_at DESC, id DESC LIMIT 200";

#[derive(Debug, Clone, PartialEq)]
pub struct StoredReview {
    pub review: Review,
    /// The name of the token that asked for the review.
    pub owner: String,
}

impl Store {
    /// Saves a review and its findings, in place of any with its id, and deletes the reviews that have expired.
    pub async fn save_review(&self, review: &Review, owner: &str, now: SystemTime) -> Result<(), StoreError> {
        let expired_before = expiry(now, self.retention);
        let mut transaction = self.begin().await?;
        sqlx::query(SAVE)
            .bind(&review.id)
            .bind(&review.repo)
            .bind(unix_seconds(now))
            .bind(FORMAT)
            .bind(encode::review(review.clone()).encode_to_vec())
            .bind(storable(owner))
            .execute(&mut *transaction)
            .await?;
        sqlx::query("DELETE FROM reviews WHERE finished_at < $1")
            .bind(unix_seconds(expired_before))
            .execute(&mut *transaction)
            .await?;
        findings::save(&mut transaction, review, now).await?;
        findings::delete_expired(&mut transaction, expired_before).await?;
        Ok(transaction.commit().await?)
    }

    /// Returns the review with this id, unless it has expired.
    pub async fn review(&self, id: &str, now: SystemTime) -> Result<Option<StoredReview>, StoreError> {
        let row: Option<(i64, Vec<u8>, String)> =
            sqlx::query_as("SELECT format, result, owner FROM reviews WHERE id = $1 AND finished_at >= $2")
                .bind(storable(id))
                .bind(unix_seconds(expiry(now, self.retention)))
                .fetch_optional(self.pool().await?)
                .await?;
        row.map(|(format, bytes, owner)| Ok(StoredReview { review: decode_result(format, &bytes)?, owner })).transpose()
    }

    /// Passes each review of the repositories that are wanted to `visit`, from the latest back to `since`.
    ///
    /// The reviews are read a page at a time, so that neither memory nor a connection is held for long.
    pub async fn visit_reviews(
        &self,
        since: SystemTime,
        is_wanted: impl Fn(&str) -> bool,
        mut visit: impl FnMut(Review),
    ) -> Result<(), StoreError> {
        let mut last_read = (i64::MAX, String::new());
        loop {
            let query =
                sqlx::query_as(OLDER_REVIEWS).bind(unix_seconds(since)).bind(last_read.0).bind(last_read.1.clone());
            let page: Vec<(i64, String, String, i64, Vec<u8>)> = query.fetch_all(self.pool().await?).await?;
            if page.is_empty() {
                return Ok(());
            }
            for (finished_at, id, repo, format, bytes) in page {
                if is_wanted(&repo) {
                    visit(decode_result(format, &bytes)?);
                }
                last_read = (finished_at, id);
            }
        }
    }
}

fn decode_result(format: i64, bytes: &[u8]) -> Result<Review, StoreError> {
    if format != FORMAT {
        return Err(StoreError::NewerFormat("this result".to_owned()));
    }
    Ok(decode::review(v1::Review::decode(bytes)?))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::testing::{create_old_database, new_sqlite_store, new_store};

    #[tokio::test]
    async fn a_result_from_before_owners_were_stored_has_none() {
        let (store, _folder) = new_sqlite_store();
        create_old_database(&store, 1, "INSERT INTO reviews VALUES ('old', '', unixepoch(), 1, x'0a036f6c64')").await;
        let expected = StoredReview { review: Review { id: "old".into(), ..Review::default() }, owner: String::new() };
        assert_eq!(store.review("old", SystemTime::now()).await.unwrap(), Some(expected));
    }

    #[tokio::test]
    async fn every_review_of_a_period_is_visited_once_although_many_share_a_second() {
        let (store, _folder) = new_store().await;
        let now = SystemTime::now();
        for number in 0..300 {
            let review = Review { id: format!("{number:03}"), repo: (number % 10).to_string(), ..Review::default() };
            store.save_review(&review, "", now + Duration::from_secs(number / 30 % 3)).await.unwrap();
        }
        let ids_since = async |delay| {
            let mut ids = Vec::new();
            let since = now + Duration::from_secs(delay);
            store.visit_reviews(since, |repo| repo != "0", |review| ids.push(review.id)).await.unwrap();
            ids
        };
        assert_eq!(ids_since(0).await.len(), 270);
        let latest = ids_since(2).await;
        assert_eq!((latest.len(), latest[0].as_str()), (81, "269"));
    }

    #[tokio::test]
    async fn a_result_is_kept_until_it_expires() {
        let (store, _folder) = new_store().await;
        let now = SystemTime::now();
        let review = |id: &str| Review { id: id.into(), summary: "s".into(), ..Review::default() };
        store.save_review(&review("old"), "ci", now).await.unwrap();
        let expected = StoredReview { review: review("old"), owner: "ci".into() };
        assert_eq!(store.review("old", now + store.retention).await.unwrap(), Some(expected));

        let later = now + store.retention * 2;
        assert_eq!(store.review("old", later).await.unwrap(), None);
        store.save_review(&review("new"), "ci", later).await.unwrap();
        assert_eq!(store.review("old", now).await.unwrap(), None, "saving deletes what has expired");
    }
}
