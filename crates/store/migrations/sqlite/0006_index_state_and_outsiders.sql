-- 1 once the index is known to have the comment as it is now, else 0. A comment is stored before it is indexed.
ALTER TABLE comments ADD COLUMN is_indexed BIGINT NOT NULL DEFAULT 0;

CREATE INDEX comments_to_index ON comments (repo, id) WHERE recallable AND is_indexed = 0;

-- The comments that were left out because their authors were outside the team. Later on, a forge can no longer tell those
-- authors from former staff.
CREATE TABLE outsider_comments (
    repo TEXT NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (repo, id)
);
