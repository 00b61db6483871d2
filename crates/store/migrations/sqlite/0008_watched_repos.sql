-- The repositories in which the gateway looks for pull requests whose webhooks it has missed.
-- Times are microseconds since 1970.
CREATE TABLE watched_repos (
    repo TEXT NOT NULL PRIMARY KEY,
    -- A pull request that is older than this is left alone until it changes.
    watched_since BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    swept_at BIGINT NOT NULL,
    -- Format 1 is JSON in `seen`.
    format BIGINT NOT NULL,
    -- The open pull requests as they were last listed.
    seen TEXT NOT NULL
);

-- A repository that has sent webhooks is watched from its last one on, for 30 days.
INSERT INTO watched_repos (repo, watched_since, expires_at, swept_at, format, seen)
SELECT repo, MAX(created_at), MAX(created_at) + 2592000000000, 0, 1, '{}' FROM jobs WHERE kind = 'review' GROUP BY repo;
