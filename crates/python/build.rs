fn main() {
    // macOS refuses the symbols that Python supplies at run time unless it is told.
    pyo3_build_config::add_extension_module_link_args();
}
