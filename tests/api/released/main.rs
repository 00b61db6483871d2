//! Every public Rust path of every release, used as an outside program would use it. The test is that this compiles.
//!
//! An error names the check that failed after its item, such as `settings__Jobs__field_lease`. Mend it by keeping the
//! old name in the crate's `compat.rs`, and never by editing a release's folder.
#![allow(deprecated, reason = "old names are what is checked")]
#![allow(unused, non_snake_case, clippy::all, reason = "the checks are generated, and never run")]
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks, reason = "the checks call unsafe functions, but never run")]

#[rustfmt::skip]
mod v0_1_0;
