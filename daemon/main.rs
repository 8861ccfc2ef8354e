/// Most of a step's memory is freed on another thread than took it, which this does without a lock.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // The allocator gives freed memory back only as it is used, and sleeping sessions never use it.
    std::thread::spawn(|| {
        loop {
            std::thread::sleep(std::time::Duration::from_secs(2));
            mimalloc::collect(true);
        }
    });
    framestep_daemon::main()
}
