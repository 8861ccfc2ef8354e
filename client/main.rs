fn main() -> std::process::ExitCode {
    framestep_cli::main(|data_dir| {
        let daemon = framestep_daemon::PrivateDaemon::start(data_dir)?;
        let (address, token) = (daemon.address.clone(), daemon.token.clone());
        Ok(framestep_cli::PrivateDaemon { address, token, guard: Box::new(daemon) })
    })
}
