//! Reads folders and files one at a time, from a `git cat-file` process that stays alive between them.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdout};
use tokio::sync::Mutex;

use crate::blobs::take_until;
use crate::error::{Error, MAX_OUTPUT_BYTES};
use crate::repository::Repository;

/// A reader of one repository's objects. It follows no link, and runs no filter.
pub struct ObjectReader {
    repository: Repository,
    /// The process, while it waits for a request. One that is left in the middle of an answer is dropped.
    idle: Mutex<Option<(Child, BufReader<ChildStdout>)>>,
}

/// A name in a committed folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub kind: EntryKind,
    /// The name of the entry's object.
    pub id: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
    Link,
    Submodule,
}

struct Object {
    /// The size of an object id in this repository.
    id_bytes: usize,
    content: Vec<u8>,
}

impl ObjectReader {
    pub fn new(repository: Repository) -> Self {
        Self { repository, idle: Mutex::default() }
    }

    /// Returns what `revision`, an object id, has at `path`. The root's path is empty.
    pub async fn entry(&self, revision: &str, path: &str) -> Result<Option<Entry>, Error> {
        let mut entry = Entry { name: String::new(), kind: EntryKind::Folder, id: format!("{revision}^{{tree}}") };
        for name in path.split_terminator('/') {
            if entry.kind != EntryKind::Folder {
                return Ok(None);
            }
            let Some(tree) = self.read(&entry, MAX_OUTPUT_BYTES).await? else { return Err(Error::OutputTooLarge) };
            let Some(inner) = tree.entries().find(|inner| inner.name == name.as_bytes()) else { return Ok(None) };
            entry = inner.into();
        }
        Ok(Some(entry))
    }

    /// Lists a folder, in git's order. Bytes of a name that are not UTF-8 become U+FFFD.
    pub async fn list(&self, folder: &Entry) -> Result<Vec<Entry>, Error> {
        let tree = self.read(folder, MAX_OUTPUT_BYTES).await?.ok_or(Error::OutputTooLarge)?;
        Ok(tree.entries().map(Entry::from).collect())
    }

    /// Returns a file's content, or `None` if it has over `max_bytes`.
    pub async fn content(&self, file: &Entry, max_bytes: usize) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.read(file, max_bytes).await?.map(|blob| blob.content))
    }

    async fn read(&self, entry: &Entry, max_bytes: usize) -> Result<Option<Object>, Error> {
        let mut idle = self.idle.lock().await;
        let (mut child, mut output) = match idle.take() {
            Some(process) => process,
            None => self.repository.git(&["cat-file", "--batch"]).start()?,
        };
        let header = request(&mut child, &mut output, &entry.id).await.map_err(Error::Process)?;
        let Some((id_bytes, size)) = parse_header(&header) else {
            return Err(Error::MissingBlob { path: entry.name.clone() });
        };
        if size > max_bytes {
            return Ok(None);
        }
        // A line feed follows the content.
        let mut content = vec![0; size + 1];
        output.read_exact(&mut content).await.map_err(Error::Process)?;
        content.pop();
        *idle = Some((child, output));
        Ok(Some(Object { id_bytes, content }))
    }
}

/// Asks for an object, and returns the first line of the answer.
async fn request(child: &mut Child, output: &mut BufReader<ChildStdout>, id: &str) -> io::Result<String> {
    let input = child.stdin.as_mut().expect("standard input is piped");
    input.write_all(format!("{id}\n").as_bytes()).await?;
    let mut header = String::new();
    output.read_line(&mut header).await?;
    Ok(header)
}

/// Parses `ID TYPE SIZE` into the sizes of the id and the content. The line for a missing object has two words.
fn parse_header(header: &str) -> Option<(usize, usize)> {
    let [id, _type, size] = header.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    Some((id.len() / 2, size.parse().ok()?))
}

/// An entry as a tree stores it: the mode in octal, a space, the name, a NUL, and the id in binary.
struct RawEntry<'a> {
    mode: &'a [u8],
    name: &'a [u8],
    id: &'a [u8],
}

impl Object {
    fn entries(&self) -> impl Iterator<Item = RawEntry<'_>> {
        let mut unread = self.content.as_slice();
        std::iter::from_fn(move || {
            let mode = take_until(&mut unread, b' ')?;
            let name = take_until(&mut unread, 0)?;
            let id = unread.split_off(..self.id_bytes)?;
            Some(RawEntry { mode, name, id })
        })
    }
}

impl From<RawEntry<'_>> for Entry {
    fn from(RawEntry { mode, name, id }: RawEntry<'_>) -> Self {
        let kind = match mode {
            b"40000" | b"040000" => EntryKind::Folder,
            b"120000" => EntryKind::Link,
            b"160000" => EntryKind::Submodule,
            _ => EntryKind::File,
        };
        Self { name: String::from_utf8_lossy(name).into_owned(), kind, id: hex::encode(id) }
    }
}
