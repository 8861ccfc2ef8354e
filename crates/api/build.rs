use std::{env, error::Error, fs, path::PathBuf};

const PROTO_ROOT: &str = "../../proto";
const FILES: [&str; 10] = [
    "access",
    "checkpoint",
    "debug",
    "exploration",
    "file",
    "game",
    "node",
    "operator",
    "recording",
    "session",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed={PROTO_ROOT}");
    let mut compiler = protox::Compiler::new([PROTO_ROOT])?;
    compiler.include_imports(true).include_source_info(true);
    compiler.open_files(FILES.map(|name| format!("framestep/v1/{name}.proto")))?;

    // Encoded by protox, because prost's own descriptor types drop the `access` and `grant` options.
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptor.bin"), compiler.encode_file_descriptor_set())?;
    let mut messages = tonic_prost_build::Config::new();
    messages.enable_type_names();
    tonic_prost_build::configure()
        .bytes(".")
        .btree_map(".")
        .compile_fds_with_config(compiler.file_descriptor_set(), messages)?;
    Ok(())
}
