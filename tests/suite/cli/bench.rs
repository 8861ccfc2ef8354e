use crate::support::*;

#[tokio::test]
async fn bench_counts_its_load_and_leaves_nothing_behind() {
    let daemon = TestDaemon::alone().await;
    let cli = daemon.cli();
    for (flags, steps_a_call) in [("", 1), ("--batch --record --samples 1", 3)] {
        let run =
            cli.json(&format!("bench --owners 2 --sessions 3 --frames 5 --duration 200ms {flags}"));
        let count = |key: &str| run[key].as_u64().unwrap();
        assert!(count("sessions") == 6 && count("steps") >= 6, "{run}");
        assert_eq!(count("steps"), count("calls") * steps_a_call);
        assert_eq!(count("frames"), count("steps") * 5);
        let latencies = ["p50_ms", "p95_ms", "p99_ms", "max_ms"];
        assert!(latencies.map(|key| run["latency"][key].as_f64().unwrap()).is_sorted(), "{run}");
    }
    assert_eq!(cli.json("ls --all")["sessions"], json!([]));
    assert_eq!(cli.json("recording ls")["recordings"], json!([]));
    assert_mentions(&cli.fails(2, "bench --duration 2h"), &["at most 1h"]);
}
