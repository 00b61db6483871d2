ALTER TABLE comments ADD COLUMN updated_at TEXT NOT NULL DEFAULT '';
-- 0 if it is not known.
ALTER TABLE comments ADD COLUMN pull_request BIGINT NOT NULL DEFAULT 0;
-- 1 or 0.
ALTER TABLE comments ADD COLUMN by_pull_request_author BIGINT NOT NULL DEFAULT 0;
-- unknown, unchanged, reported_fixed or changed.
ALTER TABLE comments ADD COLUMN outcome TEXT NOT NULL DEFAULT 'unknown';
-- Both are empty if the fix is not known.
ALTER TABLE comments ADD COLUMN fix_old TEXT NOT NULL DEFAULT '';
ALTER TABLE comments ADD COLUMN fix_new TEXT NOT NULL DEFAULT '';

CREATE INDEX comments_by_thread ON comments (repo, in_reply_to);
CREATE INDEX comments_by_pull_request ON comments (repo, pull_request);

-- Every repository that has comments, or has been synced.
CREATE TABLE histories (
    repo TEXT NOT NULL PRIMARY KEY,
    -- The embedding model whose index it uses. Empty until something is indexed.
    model TEXT NOT NULL DEFAULT '',
    -- Of the last sync that was finished. The client gives the cursor its form, and the time is in RFC 3339.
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

-- What must not be imported.
CREATE TABLE forgotten (
    -- A repository, a prefix that ends in /*, or *.
    repos TEXT NOT NULL,
    -- The SHA-256 of a login in lower case, in hexadecimal. Empty for everyone.
    author TEXT NOT NULL,
    PRIMARY KEY (repos, author)
);

-- The findings of reviews. Those without feedback expire with their results.
CREATE TABLE findings (
    repo TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    review_id TEXT NOT NULL,
    -- Microseconds since 1970.
    found_at BIGINT NOT NULL,
    -- rule or model.
    source TEXT NOT NULL,
    path TEXT NOT NULL,
    code TEXT NOT NULL,
    message TEXT NOT NULL,
    -- accepted, dismissed or empty.
    feedback TEXT NOT NULL,
    PRIMARY KEY (repo, fingerprint, review_id)
);

CREATE INDEX findings_by_age ON findings (found_at) WHERE feedback = '';
CREATE INDEX findings_with_feedback ON findings (repo, found_at) WHERE feedback <> '';
