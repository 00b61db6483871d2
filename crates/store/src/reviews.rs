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
        match row {
            None => Ok(None),
            Some((FORMAT, bytes, owner)) => {
                let review = decode::review(v1::Review::decode(bytes.as_slice())?);
                Ok(Some(StoredReview { review, owner }))
            }
            Some(_) => Err(StoreError::NewerFormat("this result".to_owned())),
        }
    }
}

#[cfg(test)]
mod tests {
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
