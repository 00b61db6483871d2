-- The changes of ../sqlite/0004_history.sql, which describes the columns.
ALTER TABLE comments ADD COLUMN updated_at TEXT NOT NULL DEFAULT '';
ALTER TABLE comments ADD COLUMN pull_request BIGINT NOT NULL DEFAULT 0;
ALTER TABLE comments ADD COLUMN by_pull_request_author BIGINT NOT NULL DEFAULT 0;
ALTER TABLE comments ADD COLUMN outcome TEXT NOT NULL DEFAULT 'unknown';
ALTER TABLE comments ADD COLUMN fix_old TEXT NOT NULL DEFAULT '';
ALTER TABLE comments ADD COLUMN fix_new TEXT NOT NULL DEFAULT '';

CREATE INDEX comments_by_thread ON comments (repo, in_reply_to);
CREATE INDEX comments_by_pull_request ON comments (repo, pull_request);

CREATE TABLE histories (
    repo TEXT NOT NULL PRIMARY KEY,
    model TEXT NOT NULL DEFAULT '',
    sync_cursor TEXT NOT NULL DEFAULT '',
    synced_at TEXT NOT NULL DEFAULT ''
);

INSERT INTO histories (repo) SELECT DISTINCT repo FROM comments;

CREATE TABLE synced_pull_requests (
    repo TEXT NOT NULL,
    number BIGINT NOT NULL,
    version TEXT NOT NULL,
    PRIMARY KEY (repo, number)
);

CREATE TABLE forgotten (
    repos TEXT NOT NULL,
    author TEXT NOT NULL,
    PRIMARY KEY (repos, author)
);

CREATE TABLE findings (
    repo TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    review_id TEXT NOT NULL,
    found_at BIGINT NOT NULL,
    source TEXT NOT NULL,
    path TEXT NOT NULL,
    code TEXT NOT NULL,
    message TEXT NOT NULL,
    feedback TEXT NOT NULL,
    PRIMARY KEY (repo, fingerprint, review_id)
);

CREATE INDEX findings_by_age ON findings (found_at) WHERE feedback = '';
CREATE INDEX findings_with_feedback ON findings (repo, found_at) WHERE feedback <> '';
