//! What is known of a pull request from its earlier reviews. Losing it costs model time, and repeats no comment.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use precedent_forge::Repo;
use precedent_proto::v1;
use precedent_review::{Piece, Said};
use precedent_wire::{decode, encode};
use prost::Message;
use serde::{Deserialize, Serialize};

use super::{Error, Store, microseconds};

const FORMAT: i64 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    pub(crate) latest: Option<Latest>,
    /// The version of the change whose complete review has been posted.
    pub(crate) posted: String,
    /// The forge has these too, unless someone has deleted the comment.
    pub(crate) said: BTreeSet<Said>,
}

/// The last complete review.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Latest {
    pub(crate) id: String,
    pub(crate) head: String,
    pub(crate) finished_at: SystemTime,
}

#[derive(Message)]
struct Seen {
    #[prost(message, repeated, tag = "1")]
    pieces: Vec<StoredPiece>,
}

#[derive(Message)]
struct StoredPiece {
    #[prost(string, tag = "1")]
    path: String,
    #[prost(fixed64, repeated, tag = "2")]
    digests: Vec<u64>,
    #[prost(sint64, repeated, tag = "3")]
    numbers: Vec<i64>,
    #[prost(message, repeated, tag = "4")]
    findings: Vec<v1::Finding>,
}

impl Store {
    async fn pull_request_row(&self, repo: &Repo, number: u32) -> Result<(Vec<u8>, String, String), Error> {
        let query =
            sqlx::query_as("SELECT format, seen, record, feedback FROM pull_requests WHERE repo = $1 AND number = $2");
        let row: Option<(i64, Option<Vec<u8>>, String, String)> =
            query.bind(repo.as_str()).bind(i64::from(number)).fetch_optional(self.pool().await?).await?;
        match row {
            None => Ok((Vec::new(), "{}".to_owned(), "{}".to_owned())),
            Some((FORMAT, seen, record, feedback)) => Ok((seen.unwrap_or_default(), record, feedback)),
            Some(_) => Err(Error::Newer("what is known of this pull request".to_owned())),
        }
    }

    pub(crate) async fn pull_request(&self, repo: &Repo, number: u32) -> Result<(Record, Vec<Piece>), Error> {
        let (seen, record, _) = self.pull_request_row(repo, number).await?;
        let pieces = Seen::decode(seen.as_slice())?.pieces.into_iter().map(|it| {
            let StoredPiece { path, digests, numbers, findings } = it;
            Piece { path, digests, numbers, findings: findings.into_iter().map(decode::finding).collect() }
        });
        Ok((serde_json::from_str(&record)?, pieces.collect()))
    }

    /// Without `seen`, what is stored of that stays. Also deletes those that have not been reviewed for long.
    pub(crate) async fn save_pull_request(
        &self,
        (repo, number): (&Repo, u32),
        record: &Record,
        seen: Option<Vec<Piece>>,
        now: SystemTime,
    ) -> Result<(), Error> {
        let stored = |Piece { path, digests, numbers, findings }| StoredPiece {
            path,
            digests,
            numbers,
            findings: findings.into_iter().map(encode::finding).collect(),
        };
        let seen = seen.map(|it| Seen { pieces: it.into_iter().map(stored).collect() }.encode_to_vec());
        let save = "INSERT INTO pull_requests (repo, number, format, seen, record, feedback, updated_at)
                    VALUES ($1, $2, $3, $4, $5, '{}', $6) ON CONFLICT (repo, number)
                    DO UPDATE SET seen = COALESCE($4, pull_requests.seen), record = $5, updated_at = $6";
        let query = sqlx::query(save).bind(repo.as_str()).bind(i64::from(number)).bind(FORMAT).bind(seen);
        let pool = self.pool().await?;
        query.bind(serde_json::to_string(record)?).bind(microseconds(now, Duration::ZERO)).execute(pool).await?;
        let expire = sqlx::query("DELETE FROM pull_requests WHERE updated_at < $1");
        expire.bind(microseconds(now, self.keep_results)).execute(pool).await?;
        Ok(())
    }

    /// Whether each finding, by its fingerprint, has been counted as accepted.
    pub(crate) async fn counted_feedback(&self, repo: &Repo, number: u32) -> Result<BTreeMap<String, bool>, Error> {
        Ok(serde_json::from_str(&self.pull_request_row(repo, number).await?.2)?)
    }

    pub(crate) async fn save_counted_feedback(
        &self,
        repo: &Repo,
        number: u32,
        counted: &BTreeMap<String, bool>,
    ) -> Result<(), Error> {
        let query = sqlx::query("UPDATE pull_requests SET feedback = $3 WHERE repo = $1 AND number = $2");
        let query = query.bind(repo.as_str()).bind(i64::from(number)).bind(serde_json::to_string(counted)?);
        query.execute(self.pool().await?).await?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use precedent_review::{Finding, Severity};

    use super::*;
    use crate::store::tests::store;

    #[tokio::test]
    async fn what_was_read_stays_until_it_is_replaced_or_its_history_is_forgotten() {
        let ((store, _folder), repo, now) = (store().await, "ours".parse::<Repo>().unwrap(), SystemTime::now());
        let findings = vec![Finding::of_rule("r", Severity::Info, "m".into(), "a", 1, "x")];
        let seen = vec![Piece { path: "a".into(), digests: vec![u64::MAX], numbers: vec![-1], findings }];
        let record = Record { posted: "v".into(), ..Record::default() };
        store.save_pull_request((&repo, 1), &Record::default(), Some(seen.clone()), now).await.unwrap();
        store.save_pull_request((&repo, 1), &record, None, now).await.unwrap();
        assert_eq!(store.pull_request(&repo, 1).await.unwrap(), (record.clone(), seen));
        store.erase_answers(|_| true).await.unwrap();
        assert_eq!(store.pull_request(&repo, 1).await.unwrap(), (record.clone(), Vec::new()));
        store.save_pull_request((&repo, 2), &record, None, now + store.keep_results * 2).await.unwrap();
        assert_eq!(store.pull_request(&repo, 1).await.unwrap().0, Record::default());
    }
}
