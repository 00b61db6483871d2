-- The name of the token that asked for the review. Empty if the gateway asked for none.
ALTER TABLE reviews ADD COLUMN owner TEXT NOT NULL DEFAULT '';
