//! Finished reviews, kept for a while so that they can be fetched again.

use std::time::{Duration, SystemTime};

use precedent_proto::v1::Review;
use prost::Message;

use super::{Error, Store, findings, microseconds, since_1970, storable};

/// The API's own message, which later versions can always read.
pub(super) const FORMAT: i64 = 1;

impl Store {
    /// Saves a result with its findings, in place of any with its id, and deletes those that have expired.
    pub(crate) async fn save_review(&self, review: &Review, owner: &str, now: SystemTime) -> Result<(), Error> {
        let mut transaction = self.pool().await?.begin().await?;
        sqlx::query(
            "INSERT INTO reviews (id, repo, finished_at, format, result, owner) VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (id) DO UPDATE SET finished_at = $3, format = $4, result = $5",
        )
        .bind(&review.id)
        .bind(&review.repo)
        .bind(seconds(now, Duration::ZERO))
        .bind(FORMAT)
        .bind(review.encode_to_vec())
        .bind(storable(owner))
        .execute(&mut *transaction)
        .await?;
        sqlx::query("DELETE FROM reviews WHERE finished_at < $1")
            .bind(seconds(now, self.keep_results))
            .execute(&mut *transaction)
            .await?;
        let [now, expiry] = [Duration::ZERO, self.keep_results].map(|earlier| microseconds(now, earlier));
        findings::save(&mut transaction, review, now, expiry).await?;
        Ok(transaction.commit().await?)
    }

    /// A result, and the name of the token that asked for it.
    pub(crate) async fn review(&self, id: &str, now: SystemTime) -> Result<Option<(Review, String)>, Error> {
        let query = sqlx::query_as("SELECT format, result, owner FROM reviews WHERE id = $1 AND finished_at >= $2");
        let row: Option<(i64, Vec<u8>, String)> =
            query.bind(storable(id)).bind(seconds(now, self.keep_results)).fetch_optional(self.pool().await?).await?;
        match row {
            None => Ok(None),
            Some((FORMAT, bytes, owner)) => Ok(Some((Review::decode(bytes.as_slice())?, owner))),
            Some(_) => Err(Error::Newer("this result".to_owned())),
        }
    }
}

fn seconds(now: SystemTime, earlier: Duration) -> i64 {
    since_1970(now, earlier).as_secs() as i64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::tests::{migrated_to, on_sqlite, store};

    #[tokio::test]
    async fn a_result_from_before_owners_were_stored_has_none() {
        let ((store, _folder), now) = (on_sqlite(), SystemTime::now());
        migrated_to(&store, 1, "INSERT INTO reviews VALUES ('old', '', unixepoch(), 1, x'0a036f6c64')").await;
        let expected = Review { id: "old".into(), ..Review::default() };
        assert_eq!(store.review("old", now).await.unwrap(), Some((expected, String::new())));
    }

    #[tokio::test]
    async fn a_result_is_kept_until_it_expires() {
        let ((store, _folder), now) = (store().await, SystemTime::now());
        let review = |id: &str| Review { id: id.into(), summary: "s".into(), ..Review::default() };
        store.save_review(&review("old"), "ci", now).await.unwrap();
        assert_eq!(store.review("old", now + store.keep_results).await.unwrap(), Some((review("old"), "ci".into())));

        let later = now + store.keep_results * 2;
        assert_eq!(store.review("old", later).await.unwrap(), None);
        store.save_review(&review("new"), "ci", later).await.unwrap();
        assert_eq!(store.review("old", now).await.unwrap(), None, "saving deletes what has expired");
    }
}
