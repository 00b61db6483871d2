//! The models' cached answers, which each repository keeps up to a number and an age.

use std::time::SystemTime;

use precedent_domain::{AnswerBatch, CachedAnswer, Repo};

use crate::columns::{expiry, storable, unix_micros};
use crate::error::StoreError;
use crate::store::Store;

/// The version of a row. An answer in any other is treated as a miss.
const FORMAT: i64 = 1;
const SAVE: &str = "
    INSERT INTO answers (repo, key, used_at, format, line, answer) VALUES ($1, $2, $3, $4, $5, $6)
    ON CONFLICT (repo, key) DO UPDATE SET used_at = $3, format = $4, line = $5, answer = $6";
const TOUCH: &str = "UPDATE answers SET used_at = $3 WHERE repo = $1 AND key = $2";
const DELETE_LEAST_RECENT: &str = "
    DELETE FROM answers WHERE repo = $1 AND used_at <=
        (SELECT used_at FROM answers WHERE repo = $1 ORDER BY used_at DESC LIMIT 1 OFFSET $2)";

impl Store {
    pub async fn answer(&self, repo: &Repo, key: &str) -> Result<Option<CachedAnswer>, StoreError> {
        let row: Option<(String, i64)> =
            sqlx::query_as("SELECT answer, line FROM answers WHERE repo = $1 AND key = $2 AND format = $3")
                .bind(repo.as_str())
                .bind(key)
                .bind(FORMAT)
                .fetch_optional(self.pool().await?)
                .await?;
        Ok(row.map(|(text, line)| CachedAnswer { text, first_line: line as u32 }))
    }

    /// Writes the batch in one transaction. Its keys are in order, so two transactions cannot deadlock.
    pub async fn save_answers(&self, repo: &Repo, answers: AnswerBatch) -> Result<(), StoreError> {
        let mut transaction = self.begin().await?;
        for (key, usage) in answers {
            let query_for_key = |sql| sqlx::query(sql).bind(repo.as_str()).bind(key).bind(unix_micros(usage.used_at));
            let query = match usage.new_answer {
                None => query_for_key(TOUCH),
                Some(CachedAnswer { text, first_line }) => {
                    query_for_key(SAVE).bind(FORMAT).bind(i64::from(first_line)).bind(storable(&text))
                }
            };
            query.execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Keeps the `limit` answers that the repository used last, and deletes every repository's expired ones.
    pub async fn trim_answers(&self, repo: &Repo, limit: u32, now: SystemTime) -> Result<(), StoreError> {
        let pool = self.pool().await?;
        let expired_before = unix_micros(expiry(now, self.retention));
        sqlx::query("DELETE FROM answers WHERE used_at < $1").bind(expired_before).execute(pool).await?;
        sqlx::query(DELETE_LEAST_RECENT).bind(repo.as_str()).bind(i64::from(limit)).execute(pool).await?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use precedent_domain::AnswerUse;

    use super::*;
    use crate::testing::new_store;

    #[tokio::test]
    async fn each_repository_keeps_its_own_most_recently_used_answers_until_they_expire() {
        let (store, _folder) = new_store().await;
        let ours: Repo = "example.com/ours".parse().unwrap();
        let theirs: Repo = "example.com/theirs".parse().unwrap();
        let start = SystemTime::now();
        let at = |second| start + Duration::from_secs(second);
        let answer = CachedAnswer { text: "a".into(), first_line: 7 };

        let writes = [(0, &theirs, "t"), (1, &ours, "a"), (2, &ours, "b"), (3, &ours, "c"), (4, &ours, "c")];
        for (second, repo, key) in writes {
            let usage = AnswerUse { used_at: at(second), new_answer: Some(answer.clone()) };
            store.save_answers(repo, [(key.into(), usage)].into()).await.unwrap();
        }
        let hits = ["a", "gone"].map(|key| (key.into(), AnswerUse { used_at: at(5), new_answer: None }));
        store.save_answers(&ours, hits.into()).await.unwrap();
        assert_eq!(store.answer(&ours, "a").await.unwrap(), Some(answer));

        store.trim_answers(&ours, 2, at(6)).await.unwrap();
        let expected =
            [(&ours, "a", true), (&ours, "b", false), (&ours, "c", true), (&ours, "t", false), (&theirs, "t", true)];
        for (repo, key, is_kept) in expected {
            assert_eq!(store.answer(repo, key).await.unwrap().is_some(), is_kept, "{repo} {key}");
        }

        store.trim_answers(&ours, 2, at(8) + store.retention).await.unwrap();
        assert_eq!(store.answer(&theirs, "t").await.unwrap(), None);
    }
}
