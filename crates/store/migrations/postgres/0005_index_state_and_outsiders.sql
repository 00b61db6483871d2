-- The changes of ../sqlite/0006_index_state_and_outsiders.sql, which describes them.
ALTER TABLE comments ADD COLUMN is_indexed BIGINT NOT NULL DEFAULT 0;

CREATE INDEX comments_to_index ON comments (repo, id) WHERE recallable AND is_indexed = 0;

CREATE TABLE outsider_comments (
    repo TEXT NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (repo, id)
);
