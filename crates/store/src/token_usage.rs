//! The tokens that each repository has used today, which all gateways count together.

use std::time::SystemTime;

use precedent_domain::Repo;

use crate::columns::unix_seconds;
use crate::error::StoreError;
use crate::store::Store;

const SECONDS_PER_DAY: i64 = 24 * 60 * 60;
const ADD: &str = "
    INSERT INTO token_usage (repo, day, tokens) VALUES ($1, $2, $3)
    ON CONFLICT (repo) DO UPDATE
    SET tokens = $3 + CASE WHEN token_usage.day = $2 THEN token_usage.tokens ELSE 0 END, day = $2";

impl Store {
    pub async fn add_used_tokens(&self, repo: &Repo, tokens: u32, now: SystemTime) -> Result<(), StoreError> {
        let query = sqlx::query(ADD).bind(repo.as_str()).bind(day(now)).bind(i64::from(tokens));
        query.execute(self.pool().await?).await?;
        Ok(())
    }

    /// Returns the tokens that have been added since midnight, by UTC.
    pub async fn used_tokens(&self, repo: &Repo, now: SystemTime) -> Result<u64, StoreError> {
        let query = sqlx::query_scalar::<_, i64>("SELECT tokens FROM token_usage WHERE repo = $1 AND day = $2");
        let tokens = query.bind(repo.as_str()).bind(day(now)).fetch_optional(self.pool().await?).await?;
        Ok(tokens.map_or(0, i64::cast_unsigned))
    }
}

fn day(time: SystemTime) -> i64 {
    unix_seconds(time) / SECONDS_PER_DAY
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::testing::new_store;

    #[tokio::test]
    async fn tokens_add_up_for_one_repository_until_midnight() {
        let (store, _folder) = new_store().await;
        let repo: Repo = "example.com/a/app".parse().unwrap();
        let at_hour = |hour| SystemTime::UNIX_EPOCH + Duration::from_hours(hour);
        store.add_used_tokens(&repo, 5, at_hour(24)).await.unwrap();
        store.add_used_tokens(&repo, 7, at_hour(47)).await.unwrap();
        assert_eq!(store.used_tokens(&repo, at_hour(47)).await.unwrap(), 12);
        assert_eq!(store.used_tokens(&"example.com/a/other".parse().unwrap(), at_hour(47)).await.unwrap(), 0);

        assert_eq!(store.used_tokens(&repo, at_hour(48)).await.unwrap(), 0);
        store.add_used_tokens(&repo, 1, at_hour(48)).await.unwrap();
        assert_eq!(store.used_tokens(&repo, at_hour(48)).await.unwrap(), 1);
    }
}
