use framestep_foreign::{PatchError, apply_patch};

use super::*;

/// Writes 42 at 7FF0, where the demo has nothing.
const IPS: &[u8] = b"PATCH\0\x7F\xF0\0\x01\x2AEOF";
/// Keep 2 bytes, add "xy", copy 3 from the source's 4th, and copy 4 from the target's 6th.
const ACTIONS: &[u8] = b"\x84\x85xy\x8A\x86\x8F\x8A";

fn bps(source: &[u8], target: &[u8], actions: &[u8]) -> Vec<u8> {
    let sizes = [source.len(), target.len(), 0].map(|size| size as u8 | 0x80);
    let sums = [source, target].map(|bytes| crc32fast::hash(bytes).to_le_bytes());
    let body = [b"BPS1", &sizes[..], actions, sums.as_flattened()].concat();
    [&body[..], &crc32fast::hash(&body).to_le_bytes()].concat()
}

#[test]
fn ips_writes_repeats_grows_and_truncates() {
    let patch = b"PATCH\0\0\x01\0\x02XY\0\0\x05\0\0\0\x03ZEOF";
    assert_eq!(apply_patch(b"abcd", patch).unwrap(), b"aXYd\0ZZZ");
    assert_eq!(apply_patch(b"abcd", &[patch, &[0, 0, 2][..]].concat()).unwrap(), b"aX");
    assert_eq!(apply_patch(b"abcd", &patch[..patch.len() - 1]), Err(PatchError::Cut));
    assert_eq!(apply_patch(b"abcd", b"PATCH\xFF\0\0\0\x01XEOF"), Err(PatchError::TooLarge));
}

#[test]
fn bps_has_four_actions_and_knows_its_rom() {
    let (source, target) = (b"abcdef", b"abxydefefef");
    let patch = bps(source, target, ACTIONS);
    assert_eq!(apply_patch(source, &patch).unwrap(), target);
    assert_eq!(apply_patch(target, &patch), Err(PatchError::AlreadyApplied));
    assert!(matches!(apply_patch(b"other", &patch), Err(PatchError::OtherRom { .. })));

    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let mut actions = ACTIONS.to_vec();
        actions[random.usize(..ACTIONS.len())] = random.u8(..);
        let made = apply_patch(source, &bps(source, target, &actions));
        assert!(made.is_err() || made.unwrap() == target);
    }
}

#[tokio::test]
async fn a_patch_and_frozen_values_are_part_of_the_recording() {
    let daemon = TestDaemon::start().await;
    let cli = daemon.cli().with_build(demo::HEALTHY);
    cli.write("hack.ips", IPS);
    let id = cli.ok("run healthy.gb --record --patch hack.ips --freeze lives=7 --freeze 0105F0D0");

    let reads = "--read lives --read '$7FF0' --read '$D0F0'";
    let step = cli.json(&format!("step {id} start:2 right:600 {reads}"));

    assert_eq!(step["variables"], json!({"lives": 7, "$7FF0": 42, "$D0F0": 5}));
    cli.ok(&format!("close {id}"));
    cli.ok(&format!("recording export {} --out run.fsrec", step["recording"].as_str().unwrap()));
    let listed = cli.json("verify run.fsrec --rom healthy.gb")["interventions"].to_string();
    assert_mentions(&listed, &["hack.ips", "freezing 2"]);
    assert_eq!(cli.read("healthy.gb"), demo::ROM);
    assert_mentions(&cli.fails(2, "run healthy.gb --freeze livs=7"), &["livs", "lives"]);
    assert_mentions(&cli.fails(2, "run healthy.gb --patch healthy.noi"), &["not an IPS or BPS"]);
}

#[test]
fn scenarios_and_tasks_start_with_patches_and_frozen_values() {
    let cli = Cli::new().with_build(demo::HEALTHY);
    cli.write("hack.ips", IPS);
    let settings = "rom = 'healthy.gb'\npatches = ['hack.ips']\nfreeze = ['lives=7']";

    write_scenario(
        &cli,
        settings,
        "{ play = 'none:200' }, { expect = { lives = 7, '$7FF0' = 42 } }",
    );
    assert_eq!(cli.json("test")["passed"], 1);

    let task = format!("[[task]]\nname = 't'\nbudget = 99\nscore = 'lives + $7FF0:u8'\n{settings}");
    assert_eq!(evaluate(&cli, &task)["score"].as_f64(), Some(49.0));
}
