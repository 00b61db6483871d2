-- The tables of ../sqlite/0005_delivery.sql, which describes the columns.
CREATE TABLE jobs (
    id TEXT NOT NULL PRIMARY KEY,
    kind TEXT NOT NULL,
    repo TEXT NOT NULL,
    pull_request TEXT NOT NULL,
    lane TEXT NOT NULL,
    pool TEXT NOT NULL,
    format BIGINT NOT NULL,
    task TEXT NOT NULL,
    state TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    holder TEXT NOT NULL,
    due_at BIGINT NOT NULL,
    note TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);

CREATE INDEX jobs_by_state ON jobs (state, due_at);
CREATE INDEX jobs_by_lane ON jobs (lane, state);
CREATE INDEX jobs_by_age ON jobs (created_at);

CREATE TABLE pull_requests (
    repo TEXT NOT NULL,
    number BIGINT NOT NULL,
    format BIGINT NOT NULL,
    seen BYTEA,
    record TEXT NOT NULL,
    feedback TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (repo, number)
);

CREATE INDEX pull_requests_by_age ON pull_requests (updated_at);
