fn main() -> std::process::ExitCode {
    framestep_daemon::main()
}
