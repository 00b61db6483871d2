//! The limits on the size of a diff.

/// The size of the largest diff that is read.
pub const MAX_BYTES: usize = 64 << 20;

/// The most files that one diff may change.
pub const MAX_FILES: usize = 100_000;

/// The length of the longest path, which is also the longest that Linux can open.
pub(crate) const MAX_PATH_BYTES: usize = 4096;
