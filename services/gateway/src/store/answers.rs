//! The models' answers, kept for each repository up to a number and an age.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use precedent_forge::Repo;

use super::{Error, Store, microseconds, storable};

/// An answer in a format that this version does not know is only a miss.
const FORMAT: i64 = 1;
const SAVE: &str = "
    INSERT INTO answers (repo, key, used_at, format, line, answer) VALUES ($1, $2, $3, $4, $5, $6)
    ON CONFLICT (repo, key) DO UPDATE SET used_at = $3, format = $4, line = $5, answer = $6";

/// By key, each with the time of its use. They are written in that order, so two transactions cannot wait for each other.
pub(crate) type Answers = BTreeMap<String, (SystemTime, Option<Answer>)>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Answer {
    pub(crate) text: String,
    /// The first numbered line of the prompt that it answered, if that had any.
    pub(crate) line: u32,
}

impl Store {
    pub(crate) async fn answer(&self, repo: &Repo, key: &str) -> Result<Option<Answer>, Error> {
        let query = sqlx::query_as("SELECT answer, line FROM answers WHERE repo = $1 AND key = $2 AND format = $3");
        let row: Option<(String, i64)> =
            query.bind(repo.as_str()).bind(key).bind(FORMAT).fetch_optional(self.pool().await?).await?;
        Ok(row.map(|(text, line)| Answer { text, line: line as u32 }))
    }

    /// In one transaction. A key without an answer keeps the one that it has.
    pub(crate) async fn save_answers(&self, repo: &Repo, answers: Answers) -> Result<(), Error> {
        let mut transaction = self.pool().await?.begin().await?;
        for (key, (used, answer)) in answers {
            let query = |sql| sqlx::query(sql).bind(repo.as_str()).bind(key).bind(microseconds(used, Duration::ZERO));
            let query = match answer {
                None => query("UPDATE answers SET used_at = $3 WHERE repo = $1 AND key = $2"),
                Some(Answer { text, line }) => query(SAVE).bind(FORMAT).bind(i64::from(line)).bind(storable(&text)),
            };
            query.execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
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
            store.save_answers(repo, [(key.into(), (at(second), Some(answer.clone())))].into()).await.unwrap();
        }
        store.save_answers(&ours, ["a", "gone"].map(|it| (it.into(), (at(5), None))).into()).await.unwrap();
        assert_eq!(store.answer(&ours, "a").await.unwrap(), Some(answer));
        store.trim_answers(&ours, 2, at(6)).await.unwrap();
        for (repo, key, is_kept) in
            [(&ours, "a", true), (&ours, "b", false), (&ours, "c", true), (&ours, "t", false), (&theirs, "t", true)]
        {
            assert_eq!(store.answer(repo, key).await.unwrap().is_some(), is_kept, "{repo} {key}");
        }
        store.trim_answers(&ours, 2, at(8) + store.keep_results).await.unwrap();
        assert_eq!(store.answer(&theirs, "t").await.unwrap(), None);
    }
}
