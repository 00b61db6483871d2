//! The files that are sent with a diff. They are context: a changed file that is left out is still reviewed.

use precedent_diff::{Change, ChangeSet, Content};
use precedent_proto::v1::{self, FileVersions};
use precedent_review::BaseFile;

use super::Checkout;
use crate::exit::Failure;

const MAX_FILES: usize = 2000;
const MAX_FILE_BYTES: usize = 1 << 20;
/// For each of the two versions.
const MAX_TOTAL_BYTES: usize = 16 << 20;

impl Checkout {
    /// `head` is `None` for the working tree.
    pub(super) async fn contents(
        &self,
        change: &ChangeSet,
        base: &str,
        head: Option<&str>,
    ) -> Result<Vec<FileVersions>, Failure> {
        let files = change.files.iter().filter(|file| file.content == Content::Text && !file.hunks.is_empty());
        // git reads the names one to a line.
        let files = files.filter(|file| !file.old_path.iter().chain([&file.path]).any(|path| path.contains('\n')));
        let files: Vec<_> = files.take(MAX_FILES).collect();

        let before = self
            .blobs(files.iter().map(|file| format!("{base}:{}", file.old_path.as_ref().unwrap_or(&file.path))))
            .await?;
        let after = match head {
            Some(head) => self.blobs(files.iter().map(|file| format!("{head}:{}", file.path))).await?,
            None => {
                let mut budget = Budget(MAX_TOTAL_BYTES);
                let paths = files.iter().map(|file| (file.change != Change::Deleted).then_some(&file.path));
                paths.map(|path| self.working_file(path?, &mut budget)).collect()
            }
        };
        let versions = files.iter().zip(before).zip(after);
        Ok(versions.map(|((file, base), head)| FileVersions { path: file.path.clone(), base, head }).collect())
    }

    /// The settings and guidance that the revision `base` has for these files.
    pub(super) async fn base_files(
        &self,
        changed: impl Iterator<Item = &str>,
        base: &str,
    ) -> Result<Vec<v1::BaseFile>, Failure> {
        let paths = BaseFile::candidates(changed.filter(|it| !it.contains('\n') && !it.contains("./")));
        let contents = self.blobs(paths.iter().map(|path| format!("{base}:{path}"))).await?;
        let found = paths
            .into_iter()
            .zip(contents)
            .filter_map(|(path, content)| Some(v1::BaseFile { path, content: content? }));
        Ok(found.take(BaseFile::MOST).collect())
    }

    /// For work that does not say what it starts from. The checkout may be the change itself, so the default branch stands in.
    pub(crate) async fn default_base_files(
        &self,
        paths: impl Iterator<Item = &str>,
    ) -> Result<Vec<v1::BaseFile>, Failure> {
        match self.default_branch().await {
            Ok(branch) => self.base_files(paths, &branch).await,
            Err(_) => Ok(Vec::new()),
        }
    }

    fn working_file(&self, path: &str, budget: &mut Budget) -> Option<Vec<u8>> {
        let path = self.root.join(path);
        path.symlink_metadata().ok().filter(|it| it.is_file() && budget.take(it.len() as usize))?;
        std::fs::read(path).ok()
    }

    /// The content for each name, unless there is none or it is too large.
    async fn blobs(&self, names: impl Iterator<Item = String>) -> Result<Vec<Option<Vec<u8>>>, Failure> {
        let names = names.map(|name| name + "\n").collect::<String>().into_bytes();
        let listing =
            self.output(&["cat-file", "--batch-check=%(objectsize) %(objecttype) %(objectname)"], names).await?;
        let listing = String::from_utf8_lossy(&listing);
        let mut budget = Budget(MAX_TOTAL_BYTES);
        let wanted = listing.lines().map(|line| {
            let (size, id) = line.split_once(" blob ")?;
            Some((size.parse().ok().filter(|&size| budget.take(size))?, id))
        });
        let wanted: Vec<Option<(usize, &str)>> = wanted.collect();

        let ids = wanted.iter().flatten().flat_map(|(_, id)| [id, "\n"]).collect::<String>().into_bytes();
        let batch = self.output(&["cat-file", "--batch=-"], ids).await?;
        let mut rest = batch.as_slice();
        let contents = wanted.into_iter().map(|blob| {
            let (content, after) = rest.strip_prefix(b"-\n")?.split_at_checked(blob?.0)?;
            rest = after.get(1..)?;
            Some(content.to_vec())
        });
        Ok(contents.collect())
    }
}

struct Budget(usize);

impl Budget {
    fn take(&mut self, size: usize) -> bool {
        let fits = size <= MAX_FILE_BYTES.min(self.0);
        self.0 -= if fits { size } else { 0 };
        fits
    }
}
