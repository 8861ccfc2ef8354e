/// Most of a step's memory is freed on another thread than took it, which this does without a lock.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    framestep_daemon::main()
}
