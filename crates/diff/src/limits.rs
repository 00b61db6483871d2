//! The limits on the size of a diff.

/// The size of the largest diff that is read.
pub const MAX_BYTES: usize = 64 << 20;

/// The most files that one diff may change.
pub const MAX_FILES: usize = 100_000;
