-- The table of ../sqlite/0003_answers.sql, which describes its columns.
CREATE TABLE answers (
    repo TEXT NOT NULL,
    key TEXT NOT NULL,
    used_at BIGINT NOT NULL,
    format BIGINT NOT NULL,
    line BIGINT NOT NULL,
    answer TEXT NOT NULL,
    PRIMARY KEY (repo, key)
);

CREATE INDEX answers_by_use ON answers (repo, used_at);
CREATE INDEX answers_by_age ON answers (used_at);
