-- Work that has been acknowledged. Times are microseconds since 1970.
CREATE TABLE jobs (
    -- Made from the webhook, comment or message, so that a second delivery adds nothing.
    id TEXT NOT NULL PRIMARY KEY,
    kind TEXT NOT NULL,
    -- Both are empty if it is about no pull request.
    repo TEXT NOT NULL,
    pull_request TEXT NOT NULL,
    -- Jobs of one lane run one at a time.
    lane TEXT NOT NULL,
    -- `model` if it gives the models work, else `quick`. Each has workers of its own. `call` has none: it only holds a lane.
    pool TEXT NOT NULL,
    -- Format 1 is the task as JSON.
    format BIGINT NOT NULL,
    task TEXT NOT NULL,
    -- `waiting`, `running`, `done` or `failed`.
    state TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    -- New for every try. Only a worker that knows it can change the job.
    holder TEXT NOT NULL,
    -- When a waiting job may start, or a running one's lease ends.
    due_at BIGINT NOT NULL,
    note TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);

CREATE INDEX jobs_by_state ON jobs (state, due_at);
CREATE INDEX jobs_by_lane ON jobs (lane, state);
CREATE INDEX jobs_by_age ON jobs (created_at);

-- What is known of a pull request from earlier reviews.
CREATE TABLE pull_requests (
    repo TEXT NOT NULL,
    number BIGINT NOT NULL,
    -- Format 1 is a protobuf message in `seen`, and JSON in `record` and `feedback`.
    format BIGINT NOT NULL,
    -- The lines that models have read, and their findings.
    seen BLOB,
    -- The latest review, and what has been posted.
    record TEXT NOT NULL,
    -- What people's reactions have been counted as.
    feedback TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (repo, number)
);

CREATE INDEX pull_requests_by_age ON pull_requests (updated_at);
