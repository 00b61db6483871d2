//! Generates the API's code with protox, so that no `protoc` has to be installed.

use std::path::PathBuf;
use std::{env, fs};

use prost_build::{Config, Service, ServiceGenerator};

/// Gives a service's trait default methods, so that a new RPC does not break a program that implements it.
///
/// A service that streams cannot have them, because they would change the types of its released methods.
struct Generator {
    plain: Box<dyn ServiceGenerator>,
    with_default_methods: Box<dyn ServiceGenerator>,
}

impl ServiceGenerator for Generator {
    fn generate(&mut self, service: Service, code: &mut String) {
        let streams = service.methods.iter().any(|method| method.server_streaming);
        let generator = if streams { &mut self.plain } else { &mut self.with_default_methods };
        generator.generate(service, code);
    }

    fn finalize(&mut self, code: &mut String) {
        self.plain.finalize(code);
        self.with_default_methods.finalize(code);
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=precedent");
    let mut files =
        fs::read_dir("precedent/v1")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|path| path.extension().is_some_and(|extension| extension == "proto"));
    files.sort();

    let mut compiler = protox::Compiler::new(["."])?;
    compiler.include_source_info(true).include_imports(true).open_files(files)?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptors.bin"), compiler.encode_file_descriptor_set())?;
    let generator = Generator {
        plain: tonic_prost_build::configure().service_generator(),
        with_default_methods: tonic_prost_build::configure().generate_default_stubs(true).service_generator(),
    };
    Config::new()
        .btree_map(["."])
        .service_generator(Box::new(generator))
        .compile_fds(compiler.file_descriptor_set())?;
    Ok(())
}
