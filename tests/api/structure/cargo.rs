//! What cargo knows of the workspace: its targets, and each package's dependencies.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use serde::Deserialize;

/// One crate of a package.
pub(crate) struct Target {
    pub(crate) package: String,
    /// The crate's name, as paths spell it.
    pub(crate) name: String,
    pub(crate) kind: TargetKind,
    pub(crate) root_file: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TargetKind {
    Library,
    Test,
    /// A binary, an example or a build script.
    Program,
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<PackageMetadata>,
}

#[derive(Deserialize)]
struct PackageMetadata {
    name: String,
    targets: Vec<TargetMetadata>,
}

#[derive(Deserialize)]
struct TargetMetadata {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
}

fn run(arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO")).args(arguments).arg("--offline").output().unwrap();
    assert!(output.status.success(), "cargo {arguments:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub(crate) fn targets() -> Vec<Target> {
    let metadata: Metadata = serde_json::from_str(&run(&["metadata", "--format-version=1", "--no-deps"])).unwrap();
    let mut targets = Vec::new();
    for package in metadata.packages {
        for target in package.targets {
            let kind = match target.kind[0].as_str() {
                "lib" => TargetKind::Library,
                "test" => TargetKind::Test,
                _ => TargetKind::Program,
            };
            targets.push(Target { package: package.name.clone(), name: target.name, kind, root_file: target.src_path });
        }
    }
    targets
}

/// Returns every package that is linked into `package`, each with one chain of dependencies that leads to it.
pub(crate) fn dependency_chains(package: &str) -> BTreeMap<String, Vec<String>> {
    let tree = run(&["tree", "--package", package, "--edges=normal", "--prefix=depth", "--format= {p}"]);
    let mut chains = BTreeMap::new();
    let mut chain = Vec::new();
    for line in tree.lines() {
        let mut words = line.split(' ');
        let depth = words.next().unwrap().parse().unwrap();
        let name = words.next().unwrap().to_owned();
        chain.truncate(depth);
        chain.push(name.clone());
        chains.entry(name).or_insert_with(|| chain.clone());
    }
    chains
}
