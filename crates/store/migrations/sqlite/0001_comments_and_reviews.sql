-- A released migration never changes: sqlx compares its checksum with the one that the database recorded.

CREATE TABLE comments (
    repo TEXT NOT NULL,
    id TEXT NOT NULL,
    -- Empty for the first comment of a thread, whose id is also the thread's.
    in_reply_to TEXT NOT NULL,
    path TEXT NOT NULL,
    diff_hunk TEXT NOT NULL,
    body TEXT NOT NULL,
    author TEXT NOT NULL,
    url TEXT NOT NULL,
    created_at TEXT NOT NULL,
    -- Whether this comment starts a thread on code, and so belongs in the search index.
    recallable BOOLEAN NOT NULL,
    PRIMARY KEY (repo, id)
);

CREATE TABLE reviews (
    id TEXT NOT NULL PRIMARY KEY,
    -- Empty if the request named no repository.
    repo TEXT NOT NULL,
    -- Seconds since 1970.
    finished_at BIGINT NOT NULL,
    -- 1: `result` is a precedent.v1.Review in protobuf's binary form.
    format INTEGER NOT NULL,
    result BLOB NOT NULL
);

CREATE INDEX reviews_by_age ON reviews (finished_at);
