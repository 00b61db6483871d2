//! Past review comments.

use precedent_forge::{Repo, ReviewComment};
use sqlx::Row;
use sqlx::any::AnyRow;

use super::{Error, Store, storable};

const BY_ID: &str = "
    SELECT id, in_reply_to, path, diff_hunk, body, author, url, created_at FROM comments WHERE repo = $1 AND id = $2";
const THREADS: &str = "
    SELECT id, in_reply_to, path, diff_hunk, body, author, url, created_at FROM comments
    WHERE repo = $1 AND id > $2 AND recallable ORDER BY id LIMIT $3";
const SAVE: &str = "
    INSERT INTO comments (repo, id, in_reply_to, path, diff_hunk, body, author, url, created_at, recallable)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
    ON CONFLICT (repo, id) DO UPDATE SET
        in_reply_to = $3, path = $4, diff_hunk = $5, body = $6, author = $7, url = $8, created_at = $9, recallable = $10";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Saved {
    Added,
    Updated,
    Unchanged,
}

impl Store {
    /// Saves all of `comments` or none, and says what that meant for each.
    pub(crate) async fn save_comments(&self, repo: &Repo, comments: &[ReviewComment]) -> Result<Vec<Saved>, Error> {
        let mut transaction = self.pool().await?.begin_with(self.database.begin_as_writer()).await?;
        let mut outcomes = Vec::with_capacity(comments.len());
        for comment in comments {
            let texts = texts(comment);
            let stored = sqlx::query(BY_ID).bind(repo.as_str()).bind(&texts[0]).try_map(from_row);
            let outcome = match stored.fetch_optional(&mut *transaction).await? {
                None => Saved::Added,
                Some(stored) if self::texts(&stored) == texts => Saved::Unchanged,
                Some(_) => Saved::Updated,
            };
            if outcome != Saved::Unchanged {
                let save =
                    texts.into_iter().fold(sqlx::query(SAVE).bind(repo.as_str()), |query, text| query.bind(text));
                save.bind(comment.subject().is_some()).execute(&mut *transaction).await?;
            }
            outcomes.push(outcome);
        }
        transaction.commit().await?;
        Ok(outcomes)
    }

    pub(crate) async fn comment(&self, repo: &Repo, id: &str) -> Result<Option<ReviewComment>, Error> {
        Ok(sqlx::query(BY_ID)
            .bind(repo.as_str())
            .bind(storable(id))
            .try_map(from_row)
            .fetch_optional(self.pool().await?)
            .await?)
    }

    /// A page of the comments that start threads on code, in the order of their ids.
    pub(crate) async fn threads(&self, repo: &Repo, after: &str, limit: usize) -> Result<Vec<ReviewComment>, Error> {
        let query = sqlx::query(THREADS).bind(repo.as_str()).bind(after).bind(limit as i64);
        Ok(query.try_map(from_row).fetch_all(self.pool().await?).await?)
    }
}

/// The columns that hold text, in the table's order.
fn texts(comment: &ReviewComment) -> [String; 8] {
    let ReviewComment { id, in_reply_to, path, diff_hunk, body, author, url, created_at } = comment;
    [id, in_reply_to, path, diff_hunk, body, author, url, created_at].map(|text| storable(text))
}

fn from_row(row: AnyRow) -> sqlx::Result<ReviewComment> {
    Ok(ReviewComment {
        id: row.try_get("id")?,
        in_reply_to: row.try_get("in_reply_to")?,
        path: row.try_get("path")?,
        diff_hunk: row.try_get("diff_hunk")?,
        body: row.try_get("body")?,
        author: row.try_get("author")?,
        url: row.try_get("url")?,
        created_at: row.try_get("created_at")?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::tests::{beside, store};

    #[tokio::test]
    async fn comments_come_back_whole_and_only_to_their_repository() {
        let ((store, _folder), ours, theirs) = (store().await, "ours".parse().unwrap(), "theirs".parse().unwrap());
        let root = ReviewComment {
            id: "1".into(),
            in_reply_to: String::new(),
            path: "a.go".into(),
            diff_hunk: "+x".into(),
            body: "'); DROP TABLE comments; --é".into(),
            author: "login".into(),
            url: "https://git.example.com/1".into(),
            created_at: "2024-01-01T00:00:00Z".into(),
        };
        let reply = ReviewComment { id: "2".into(), in_reply_to: "1".into(), ..root.clone() };
        let edited = ReviewComment { body: "edited".into(), ..reply.clone() };
        let saved = store.save_comments(&ours, &[root.clone(), reply, root.clone(), edited.clone()]).await.unwrap();
        assert_eq!(saved, [Saved::Added, Saved::Added, Saved::Unchanged, Saved::Updated]);

        assert_eq!(store.comment(&ours, "2").await.unwrap(), Some(edited));
        assert_eq!(store.threads(&ours, "", 9).await.unwrap(), [root]);
        assert_eq!(store.threads(&ours, "1", 9).await.unwrap(), []);
        assert_eq!(
            (store.comment(&theirs, "1").await.unwrap(), store.threads(&theirs, "", 9).await.unwrap()),
            (None, vec![])
        );
    }

    fn comment(id: impl ToString) -> ReviewComment {
        ReviewComment { id: id.to_string(), diff_hunk: "+x".into(), body: "b".into(), ..ReviewComment::default() }
    }

    #[tokio::test]
    async fn threads_are_in_byte_order_and_nul_is_replaced() {
        let ((store, _folder), repo) = (store().await, "ours".parse().unwrap());
        let comments = ["b", "a\0", "B", "_"].map(comment);
        store.save_comments(&repo, &comments).await.unwrap();
        assert_eq!(store.save_comments(&repo, &comments).await.unwrap(), [Saved::Unchanged; 4]);
        assert_eq!(store.threads(&repo, "", 9).await.unwrap(), ["B", "_", "a\u{fffd}", "b"].map(comment));
        assert!(store.comment(&repo, "a\0").await.unwrap().is_some());
    }

    #[tokio::test]
    async fn imports_that_meet_add_each_comment_once() {
        let ((store, _folder), repo) = (store().await, "ours".parse().unwrap());
        let (up, down): (Vec<_>, Vec<_>) = ((0..50).map(comment).collect(), (0..50).rev().map(comment).collect());
        let other = beside(&store);
        tokio::try_join!(store.open(), other.open()).unwrap();
        let (ours, theirs) =
            tokio::try_join!(store.save_comments(&repo, &up), other.save_comments(&repo, &down)).unwrap();
        assert_eq!(ours.iter().chain(&theirs).filter(|&&it| it == Saved::Added).count(), 50);
    }
}
