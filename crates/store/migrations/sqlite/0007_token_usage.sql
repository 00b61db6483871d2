-- The tokens that each repository's reviews have used on one day, for `review.daily_tokens`. Only the last day is kept.
CREATE TABLE token_usage (
    repo TEXT NOT NULL PRIMARY KEY,
    -- Whole days since 1970, by UTC.
    day BIGINT NOT NULL,
    tokens BIGINT NOT NULL
);
