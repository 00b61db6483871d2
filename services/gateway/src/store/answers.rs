//! The models' answers, kept for each repository up to a number and an age.

use std::time::{Duration, SystemTime};

use precedent_forge::Repo;

use super::{Error, Store, microseconds, storable};

/// An answer in a format that this version does not know is only a miss.
const FORMAT: i64 = 1;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Answer {
    pub(crate) text: String,
    /// The first numbered line of the prompt that it answered, if that had any.
    pub(crate) line: u32,
}

impl Store {
    /// Finding an answer makes it the newest.
    pub(crate) async fn answer(&self, repo: &Repo, key: &str, now: SystemTime) -> Result<Option<Answer>, Error> {
        let query = sqlx::query_as(
            "UPDATE answers SET used_at = $1 WHERE repo = $2 AND key = $3 AND format = $4 RETURNING answer, line",
        );
        let query = query.bind(microseconds(now, Duration::ZERO)).bind(repo.to_string()).bind(key).bind(FORMAT);
        let rows: Vec<(String, i64)> = query.fetch_all(self.pool().await?).await?;
        Ok(rows.into_iter().next().map(|(text, line)| Answer { text, line: line as u32 }))
    }

    pub(crate) async fn save_answer(
        &self,
        repo: &Repo,
        key: &str,
        answer: &Answer,
        now: SystemTime,
    ) -> Result<(), Error> {
        let query = sqlx::query(
            "INSERT INTO answers (repo, key, used_at, format, line, answer) VALUES ($1, $2, $3, $4, $5, $6) \
             ON CONFLICT (repo, key) DO UPDATE SET used_at = $3, format = $4, line = $5, answer = $6",
        );
        let query = query.bind(repo.to_string()).bind(key).bind(microseconds(now, Duration::ZERO)).bind(FORMAT);
        query.bind(i64::from(answer.line)).bind(storable(&answer.text)).execute(self.pool().await?).await?;
        Ok(())
    }

    /// Keeps the `most` that the repository used last, and nothing of any repository that has expired.
    pub(crate) async fn trim_answers(&self, repo: &Repo, most: u32, now: SystemTime) -> Result<(), Error> {
        let pool = self.pool().await?;
        sqlx::query("DELETE FROM answers WHERE used_at < $1")
            .bind(microseconds(now, self.keep_results))
            .execute(pool)
            .await?;
        let query = sqlx::query(
            "DELETE FROM answers WHERE repo = $1 AND used_at <= \
             (SELECT used_at FROM answers WHERE repo = $1 ORDER BY used_at DESC LIMIT 1 OFFSET $2)",
        );
        query.bind(repo.to_string()).bind(i64::from(most)).execute(pool).await?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::tests::store;

    #[tokio::test]
    async fn each_repository_keeps_its_own_most_recently_used_answers_until_they_expire() {
        let ((store, _folder), start) = (store().await, SystemTime::now());
        let [ours, theirs]: [Repo; 2] = ["example.com/ours", "example.com/theirs"].map(|it| it.parse().unwrap());
        let (at, answer) = (|seconds| start + Duration::from_secs(seconds), Answer { text: "a".into(), line: 7 });
        for (second, repo, key) in
            [(0, &theirs, "t"), (1, &ours, "a"), (2, &ours, "b"), (3, &ours, "c"), (4, &ours, "c")]
        {
            store.save_answer(repo, key, &answer, at(second)).await.unwrap();
        }
        assert_eq!(store.answer(&ours, "a", at(5)).await.unwrap(), Some(answer));
        store.trim_answers(&ours, 2, at(6)).await.unwrap();
        for (repo, key, is_kept) in
            [(&ours, "a", true), (&ours, "b", false), (&ours, "c", true), (&ours, "t", false), (&theirs, "t", true)]
        {
            assert_eq!(store.answer(repo, key, at(7)).await.unwrap().is_some(), is_kept, "{repo} {key}");
        }
        store.trim_answers(&ours, 2, at(8) + store.keep_results).await.unwrap();
        assert_eq!(store.answer(&theirs, "t", at(9)).await.unwrap(), None);
    }
}
