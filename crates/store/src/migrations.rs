//! The migrations of each database, which are compiled in from the folder `migrations`.
//!
//! They are listed by hand, because `sqlx::migrate!` would build a second copy of sqlx and of both its drivers.

use std::sync::LazyLock;

use sqlx::SqlStr;
use sqlx::migrate::{Migration, MigrationType, Migrator};

/// Builds a migrator from a folder's name and the names of its files.
macro_rules! migrator {
    ($folder:literal, [$($name:literal),* $(,)?]) => {
        Migrator::with_migrations(vec![
            $(migration($name, include_str!(concat!("../migrations/", $folder, "/", $name, ".sql")))),*
        ])
    };
}

pub(crate) static SQLITE_MIGRATIONS: LazyLock<Migrator> = LazyLock::new(|| {
    migrator!(
        "sqlite",
        [
            "0001_comments_and_reviews",
            "0002_review_owner",
            "0003_answers",
            "0004_history",
            "0005_delivery",
            "0006_index_state_and_outsiders",
            "0007_token_usage",
            "0008_watched_repos",
        ]
    )
});

pub(crate) static POSTGRES_MIGRATIONS: LazyLock<Migrator> = LazyLock::new(|| {
    migrator!(
        "postgres",
        [
            "0001_comments_and_reviews",
            "0002_answers",
            "0003_history",
            "0004_delivery",
            "0005_index_state_and_outsiders",
            "0006_token_usage",
            "0007_watched_repos",
        ]
    )
});

fn migration(name: &str, sql: &'static str) -> Migration {
    let (version, description) = name.split_once('_').expect("a name has a version and a description");
    let version = version.parse().expect("a version is a number");
    Migration::new(
        version,
        description.replace('_', " ").into(),
        MigrationType::Simple,
        SqlStr::from_static(sql),
        false,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checksums(migrations: &Migrator) -> Vec<String> {
        let describe =
            |migration: &Migration| format!("{} {}", migration.version, hex::encode(&migration.checksum[..6]));
        migrations.iter().map(describe).collect()
    }

    #[test]
    fn every_file_is_listed() {
        for (folder, migrations) in [("sqlite", &SQLITE_MIGRATIONS), ("postgres", &POSTGRES_MIGRATIONS)] {
            let files = std::fs::read_dir(format!("{}/migrations/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap();
            assert_eq!(migrations.iter().count(), files.count(), "in {folder}");
        }
    }

    #[test]
    fn released_migrations_are_unchanged() {
        assert_eq!(
            checksums(&SQLITE_MIGRATIONS)[..5],
            ["1 de9ac145b9b7", "2 d54b7a73034e", "3 a335d29f0ca5", "4 5b26e9f95764", "5 789f481ef42d"]
        );
        assert_eq!(
            checksums(&POSTGRES_MIGRATIONS)[..4],
            ["1 d0973cdd9bbd", "2 213886a583d4", "3 b6404ecdf831", "4 ade06c41d495"]
        );
    }
}
