//! The snapshot from which the client answers a gateway's questions about the checkout.

use precedent_git::Repository;
use precedent_proto::v1::ReviewRequest;
use precedent_snapshot::{GitFiles, Head, SnapshotReader};

use super::base_files::read_policy;

/// Returns the snapshot of the change in `request`, which ends at `head`.
///
/// There is none if the base revision's policy cannot be read, because nothing then says which files are ignored.
pub(crate) async fn snapshot(
    checkout: &Repository,
    request: &ReviewRequest,
    head: Head,
    notes: &mut Vec<String>,
) -> Option<SnapshotReader> {
    let Ok(policy) = read_policy(&request.base_files) else {
        notes
            .push("The model was not shown the repository, because the base revision's settings are not valid.".into());
        return None;
    };
    Some(SnapshotReader::new(GitFiles::new(checkout.clone(), request.base.clone(), head).await, policy.into()))
}
