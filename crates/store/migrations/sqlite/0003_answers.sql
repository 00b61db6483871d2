-- The models' answers, which a later review of the same code uses again.
CREATE TABLE answers (
    repo TEXT NOT NULL,
    -- A hash of the model and of what it was asked.
    key TEXT NOT NULL,
    -- Microseconds since 1970.
    used_at BIGINT NOT NULL,
    -- 1: `answer` is the model's text, and `line` is the first numbered line of its prompt, or 0.
    format INTEGER NOT NULL,
    line BIGINT NOT NULL,
    answer TEXT NOT NULL,
    PRIMARY KEY (repo, key)
);

CREATE INDEX answers_by_use ON answers (repo, used_at);
CREATE INDEX answers_by_age ON answers (used_at);
