//! Past review comments.

use precedent_forge::Repo;
use precedent_history::{Fix, Outcome, ReviewComment, Thread};
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, Row};

use super::{Error, Store, storable};

/// Every column that a comment is read from, and then the rest of a query.
macro_rules! select {
    ($rest:literal) => {
        concat!(
            "SELECT id, in_reply_to, path, diff_hunk, body, author, url, created_at, updated_at, outcome, fix_old, \
             fix_new, pull_request, by_pull_request_author FROM comments WHERE repo = $1 AND ",
            $rest
        )
    };
}

const SAVE: &str = "
    INSERT INTO comments (repo, id, in_reply_to, path, diff_hunk, body, author, url, created_at, updated_at, outcome,
        fix_old, fix_new, pull_request, by_pull_request_author, recallable)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)
    ON CONFLICT (repo, id) DO UPDATE SET
        in_reply_to = $3, path = $4, diff_hunk = $5, body = $6, author = $7, url = $8, created_at = $9, updated_at = $10,
        outcome = $11, fix_old = $12, fix_new = $13, pull_request = $14, by_pull_request_author = $15, recallable = $16";
const REPORT_FIX: &str = "
    UPDATE comments SET outcome = 'reported_fixed'
    WHERE repo = $1 AND id = $2 AND outcome IN ('unknown', 'unchanged') AND (author <> $3 OR author = '')";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Saved {
    Added,
    Updated,
    Unchanged,
}

impl Store {
    /// Saves all of `comments` or none, and says what that meant for each.
    ///
    /// `fixed` has threads that a reply reports fixed, each with the reply's author. A reviewer's own report does not count.
    pub(crate) async fn save_comments(
        &self,
        repo: &Repo,
        comments: &[ReviewComment],
        fixed: &[(String, String)],
    ) -> Result<Vec<Saved>, Error> {
        let mut transaction = self.writer().await?;
        let mut outcomes = Vec::with_capacity(comments.len());
        for comment in comments {
            outcomes.push(save(&mut transaction, repo, comment.clone()).await?);
        }
        for (thread, author) in fixed {
            let query = sqlx::query(REPORT_FIX).bind(repo.as_str()).bind(storable(thread)).bind(storable(author));
            query.execute(&mut *transaction).await?;
        }
        if !comments.is_empty() {
            let query = sqlx::query("INSERT INTO histories (repo) VALUES ($1) ON CONFLICT DO NOTHING");
            query.bind(repo.as_str()).execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        Ok(outcomes)
    }

    /// None unless it can be recalled.
    pub(crate) async fn thread(&self, repo: &str, id: &str) -> Result<Option<Thread>, Error> {
        let (pool, query) =
            (self.pool().await?, |sql| sqlx::query(sql).bind(repo).bind(storable(id)).try_map(from_row));
        let Some(first) = query(select!("id = $2 AND recallable")).fetch_optional(pool).await? else { return Ok(None) };
        let mut replies = query(select!("in_reply_to = $2")).fetch_all(pool).await?;
        replies.sort_by(|a, b| (&a.created_at, &a.id).cmp(&(&b.created_at, &b.id)));
        Ok(Some(Thread { first, replies }))
    }

    /// A page of the comments that start threads on code, in the order of their ids.
    pub(crate) async fn threads(&self, repo: &Repo, after: &str, limit: usize) -> Result<Vec<ReviewComment>, Error> {
        self.page(select!("id > $2 AND recallable ORDER BY id LIMIT $3"), repo, after, limit).await
    }

    /// A page of all comments, in the order of their ids.
    pub(crate) async fn comments(&self, repo: &Repo, after: &str, limit: usize) -> Result<Vec<ReviewComment>, Error> {
        self.page(select!("id > $2 ORDER BY id LIMIT $3"), repo, after, limit).await
    }

    async fn page(
        &self,
        sql: &'static str,
        repo: &Repo,
        after: &str,
        limit: usize,
    ) -> Result<Vec<ReviewComment>, Error> {
        let query = sqlx::query(sql).bind(repo.as_str()).bind(storable(after)).bind(limit as i64);
        Ok(query.try_map(from_row).fetch_all(self.pool().await?).await?)
    }

    /// Those of `ids` that are stored.
    pub(crate) async fn existing(&self, repo: &Repo, ids: &[String]) -> Result<Vec<String>, Error> {
        let (mut connection, mut found) = (self.pool().await?.acquire().await?, Vec::new());
        for id in ids {
            let query = sqlx::query_scalar("SELECT id FROM comments WHERE repo = $1 AND id = $2");
            found.extend(
                query.bind(repo.as_str()).bind(storable(id)).fetch_optional(&mut *connection).await? as Option<String>,
            );
        }
        Ok(found)
    }

    /// The id and the link of each.
    pub(crate) async fn comments_of_pull_request(
        &self,
        repo: &Repo,
        number: u32,
    ) -> Result<Vec<(String, String)>, Error> {
        let query = sqlx::query_as("SELECT id, url FROM comments WHERE repo = $1 AND pull_request = $2");
        Ok(query.bind(repo.as_str()).bind(i64::from(number)).fetch_all(self.pool().await?).await?)
    }

    pub(crate) async fn delete_comments(&self, repo: &Repo, ids: &[String]) -> Result<(), Error> {
        let mut transaction = self.writer().await?;
        for id in ids {
            let query = sqlx::query("DELETE FROM comments WHERE repo = $1 AND id = $2").bind(repo.as_str()).bind(id);
            query.execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }
}

/// A file knows less than a sync does, and takes nothing away from what that found.
async fn save(connection: &mut AnyConnection, repo: &Repo, mut comment: ReviewComment) -> Result<Saved, Error> {
    let query = sqlx::query(select!("id = $2")).bind(repo.as_str()).bind(storable(&comment.id));
    let stored = query.try_map(from_row).fetch_optional(&mut *connection).await?;
    if let Some(stored) = &stored {
        comment.outcome = comment.outcome.max(stored.outcome);
        comment.fix = comment.fix.or_else(|| stored.fix.clone());
        comment.by_pull_request_author |= stored.by_pull_request_author;
    }
    let (texts, numbers) = columns(&comment);
    let saved = match stored {
        Some(stored) if columns(&stored) == (texts.clone(), numbers) => return Ok(Saved::Unchanged),
        Some(_) => Saved::Updated,
        None => Saved::Added,
    };
    let query = texts.into_iter().fold(sqlx::query(SAVE).bind(repo.as_str()), |query, text| query.bind(text));
    query.bind(numbers[0]).bind(numbers[1]).bind(comment.topic().is_some()).execute(connection).await?;
    Ok(saved)
}

/// In the order of [`SAVE`].
fn columns(comment: &ReviewComment) -> ([String; 12], [i64; 2]) {
    let ReviewComment { id, in_reply_to, path, diff_hunk, body, author, url, created_at, updated_at, .. } = comment;
    let (outcome, Fix { old, new }) = (&comment.outcome.name().to_owned(), &comment.fix.clone().unwrap_or_default());
    let texts = [id, in_reply_to, path, diff_hunk, body, author, url, created_at, updated_at, outcome, old, new];
    (texts.map(|text| storable(text)), [comment.pull_request.into(), comment.by_pull_request_author.into()])
}

fn from_row(row: AnyRow) -> sqlx::Result<ReviewComment> {
    let fix = Fix { old: row.try_get("fix_old")?, new: row.try_get("fix_new")? };
    Ok(ReviewComment {
        id: row.try_get("id")?,
        in_reply_to: row.try_get("in_reply_to")?,
        path: row.try_get("path")?,
        diff_hunk: row.try_get("diff_hunk")?,
        body: row.try_get("body")?,
        author: row.try_get("author")?,
        url: row.try_get("url")?,
        created_at: row.try_get("created_at")?,
        updated_at: row.try_get("updated_at")?,
        pull_request: row.try_get::<i64, _>("pull_request")? as u32,
        by_bot: false,
        by_pull_request_author: row.try_get::<i64, _>("by_pull_request_author")? != 0,
        outcome: Outcome::named(&row.try_get::<String, _>("outcome")?),
        fix: (fix != Fix::default()).then_some(fix),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::tests::{beside, migrated_to, on_sqlite, store};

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
            updated_at: "2024-01-02T00:00:00Z".into(),
            pull_request: u32::MAX,
            by_bot: false,
            by_pull_request_author: true,
            outcome: Outcome::Changed,
            fix: Some(Fix { old: "x".into(), new: String::new() }),
        };
        let reply = ReviewComment { id: "2".into(), in_reply_to: "1".into(), ..root.clone() };
        let edited = ReviewComment { body: "edited".into(), ..reply.clone() };
        let saved =
            store.save_comments(&ours, &[root.clone(), reply, root.clone(), edited.clone()], &[]).await.unwrap();
        assert_eq!(saved, [Saved::Added, Saved::Added, Saved::Unchanged, Saved::Updated]);

        assert_eq!(
            store.thread(ours.as_str(), "1").await.unwrap(),
            Some(Thread { first: root.clone(), replies: vec![edited] })
        );
        assert_eq!(store.threads(&ours, "", 9).await.unwrap(), [root]);
        assert_eq!(store.threads(&ours, "1", 9).await.unwrap(), []);
        assert_eq!(
            (store.thread(Repo::as_str(&theirs), "1").await.unwrap(), store.threads(&theirs, "", 9).await.unwrap()),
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
        store.save_comments(&repo, &comments, &[]).await.unwrap();
        assert_eq!(store.save_comments(&repo, &comments, &[]).await.unwrap(), [Saved::Unchanged; 4]);
        assert_eq!(store.threads(&repo, "", 9).await.unwrap(), ["B", "_", "a\u{fffd}", "b"].map(comment));
        assert!(store.thread(repo.as_str(), "a\0").await.unwrap().is_some());
    }

    #[tokio::test]
    async fn an_outcome_comes_from_another_persons_reply_and_is_never_lowered() {
        let ((store, _folder), repo) = (store().await, "ours".parse().unwrap());
        let by = |id, outcome| ReviewComment { author: "reviewer".into(), outcome, ..comment(id) };
        let comments = [by(1, Outcome::Unchanged), by(2, Outcome::Unknown), by(3, Outcome::Changed)];
        let fixed = [("1", "author"), ("2", "reviewer"), ("3", "author")].map(|(id, by)| (id.into(), by.into()));
        store.save_comments(&repo, &comments, &fixed).await.unwrap();
        let again = store.save_comments(&repo, &[1, 2, 3].map(|id| by(id, Outcome::Unknown)), &[]).await.unwrap();
        let outcomes: Vec<_> = store.comments(&repo, "", 9).await.unwrap().iter().map(|it| it.outcome).collect();
        assert_eq!(again, [Saved::Unchanged; 3]);
        assert_eq!(outcomes, [Outcome::ReportedFixed, Outcome::Unknown, Outcome::Changed]);
    }

    #[tokio::test]
    async fn comments_from_before_outcomes_were_stored_are_whole_and_have_a_history() {
        let ((store, _folder), repo) = (on_sqlite(), "ours".parse().unwrap());
        migrated_to(&store, 3, "INSERT INTO comments VALUES ('local/ours', '1', '', '', '+x', 'b', '', '', '', 1)")
            .await;
        assert_eq!(store.threads(&repo, "", 9).await.unwrap(), [comment(1)]);
        assert_eq!(store.histories(None).await.unwrap(), [("local/ours".to_owned(), String::new())]);
    }

    #[tokio::test]
    async fn imports_that_meet_add_each_comment_once() {
        let ((store, _folder), repo) = (store().await, "ours".parse().unwrap());
        let (up, down): (Vec<_>, Vec<_>) = ((0..50).map(comment).collect(), (0..50).rev().map(comment).collect());
        let other = beside(&store);
        tokio::try_join!(store.open(), other.open()).unwrap();
        let (ours, theirs) =
            tokio::try_join!(store.save_comments(&repo, &up, &[]), other.save_comments(&repo, &down, &[])).unwrap();
        assert_eq!(ours.iter().chain(&theirs).filter(|&&it| it == Saved::Added).count(), 50);
    }
}
