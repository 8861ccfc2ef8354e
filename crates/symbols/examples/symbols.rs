//! Lists what symbol files hold: `cargo run -p framestep-symbols --example symbols -- FILE...`

use framestep_symbols::{SymbolFile, Symbols};

fn main() -> Result<(), String> {
    let read = |name: String| match std::fs::read(&name) {
        Ok(bytes) => Ok(SymbolFile { name, bytes }),
        Err(error) => Err(format!("{name}: {error}")),
    };
    let files: Vec<_> = std::env::args().skip(1).map(read).collect::<Result<_, _>>()?;
    let symbols = Symbols::parse(&files).map_err(|error| error.to_string())?;
    for file in symbols.files() {
        println!(
            "{}: {} symbols, {} skipped {:?}",
            file.format, file.symbols, file.skipped, file.warnings
        );
    }
    for variable in symbols.default_variables(usize::MAX) {
        println!("{} {} ({} bytes)", variable.location(), variable.name(), variable.size());
    }
    Ok(())
}
