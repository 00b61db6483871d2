//! The lock that keeps two processes from filling one folder of the model cache at the same time.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::Duration;

use crate::error::LoadError;

const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// The number of polls after which the user is told of the wait.
const POLLS_BEFORE_NOTICE: u64 = 10;

/// Creates `folder` and waits for its lock, which is held until the returned file is dropped.
pub(crate) async fn lock_folder(folder: &Path) -> Result<File, LoadError> {
    fs::create_dir_all(folder).map_err(LoadError::in_file(folder))?;
    let file = File::create(folder.join(".lock")).map_err(LoadError::in_file(folder))?;
    let mut polls = 0;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(LoadError::in_file(folder)(error)),
            Err(TryLockError::WouldBlock) => {}
        }
        if polls == POLLS_BEFORE_NOTICE {
            tracing::info!("Waiting for another process to fill {}", folder.display());
        }
        polls += 1;
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}
