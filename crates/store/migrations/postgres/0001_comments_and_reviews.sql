-- The tables of ../sqlite, which describes their columns. A released migration never changes.

CREATE TABLE comments (
    repo TEXT NOT NULL,
    -- Byte order, as in SQLite, and so the same whatever the server's locale.
    id TEXT COLLATE "C" NOT NULL,
    in_reply_to TEXT NOT NULL,
    path TEXT NOT NULL,
    diff_hunk TEXT NOT NULL,
    body TEXT NOT NULL,
    author TEXT NOT NULL,
    url TEXT NOT NULL,
    created_at TEXT NOT NULL,
    recallable BOOLEAN NOT NULL,
    PRIMARY KEY (repo, id)
);

CREATE TABLE reviews (
    id TEXT NOT NULL PRIMARY KEY,
    repo TEXT NOT NULL,
    finished_at BIGINT NOT NULL,
    format BIGINT NOT NULL,
    result BYTEA NOT NULL,
    owner TEXT NOT NULL
);

CREATE INDEX reviews_by_age ON reviews (finished_at);
