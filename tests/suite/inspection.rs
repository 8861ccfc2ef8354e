//! Hardware views, named variables and pokes.

use v1::{inspect_request, inspect_response};

use crate::support::*;

const WHOLE: inspect_request::Whole = inspect_request::Whole {};

async fn view(session: &Session, view: inspect_request::View) -> inspect_response::View {
    session.inspect(view).await.unwrap().view.unwrap()
}

#[tokio::test]
async fn registers_at_frame_zero_are_those_that_the_boot_rom_leaves() {
    let daemon = TestDaemon::start().await;
    for (model, a) in [(Model::Dmg, 0x01), (Model::Cgb, 0x11)] {
        let session =
            daemon.new_owner().run(tiny::boot(tiny::ticker()).model(model)).await.unwrap();

        let inspect_response::View::Registers(cpu) =
            view(&session, inspect_request::View::Registers(WHOLE)).await
        else {
            panic!()
        };

        assert_eq!((cpu.a, cpu.sp, cpu.pc), (a, 0xFFFE, 0x100));
    }
}

#[tokio::test]
async fn objects_are_in_screen_coordinates_with_the_crowded_lines() {
    let daemon = TestDaemon::start().await;
    let session =
        daemon.new_owner().run(tiny::boot(tiny::ticker()).initial_frames(2)).await.unwrap();
    let mut oam = [16 + 20, 8 + 30, 5, 0x20].repeat(11);
    oam.resize(160, 0);
    session.poke_bytes("$FE00", oam).await.unwrap();
    session.poke("$FF40", 0x93).await.unwrap();

    let ask =
        inspect_request::View::Objects(inspect_request::Objects { visible_only: true, limit: 2 });
    let inspect_response::View::Objects(table) = view(&session, ask).await else { panic!() };

    let second = v1::Object {
        index: 1,
        x: 30,
        y: 20,
        tile: 5,
        attributes: 0x20,
        width: 8,
        height: 8,
        visible: true,
    };
    assert_eq!((table.objects.len(), table.objects[1]), (2, second));
    assert_eq!((table.peak_per_line, table.lines_over_limit), (11, Vec::from_iter(20..28)));
}

#[tokio::test]
async fn the_tile_map_shows_the_window_over_the_background_and_palettes_give_colours() {
    let daemon = TestDaemon::start().await;
    let session =
        daemon.new_owner().run(tiny::boot(tiny::window()).initial_frames(3)).await.unwrap();
    session.poke("$FF4B", 47).await.unwrap();
    session.poke("$FF47", 0b0001_1011).await.unwrap();

    let inspect_response::View::TileMap(map) =
        view(&session, inspect_request::View::TileMap(WHOLE)).await
    else {
        panic!()
    };
    let inspect_response::View::Palettes(palettes) =
        view(&session, inspect_request::View::Palettes(WHOLE)).await
    else {
        panic!()
    };

    assert_eq!(
        (map.columns, map.rows, map.tiles.iter().position(|&tile| tile == 0xFF)),
        (20, 18, Some(5 * 20 + 5))
    );
    assert_eq!(palettes.background[0].colours, [0x000000, 0x555555, 0xAAAAAA, 0xFFFFFF]);
}

#[tokio::test]
async fn every_region_reads_whole_and_a_byte_past_it_is_refused() {
    use Region::*;
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(demo::ROM).await.unwrap();
    let sizes = [
        (Rom, 32 << 10),
        (Vram, 16 << 10),
        (CartridgeRam, 8 << 10),
        (Wram, 32 << 10),
        (Oam, 160),
        (Io, 128),
        (Hram, 128),
        (BackgroundPalettes, 64),
        (ObjectPalettes, 64),
    ];

    for (region, size) in sizes {
        assert_eq!(
            session.memory(region, None, 0, size).await.unwrap().len(),
            size as usize,
            "{region}"
        );
        for (offset, length) in [(1, size), (u32::MAX, 2)] {
            assert_mentions(
                &refused(
                    session.memory(region, None, offset, length).await,
                    Reason::InvalidArgument,
                ),
                &[region.name()],
            );
        }
    }
    assert_eq!(session.memory(Rom, Some(1), 4, 8).await.unwrap(), demo::ROM[0x4004..0x400C]);
    refused(session.memory(Wram, Some(8), 0, 1).await, Reason::InvalidArgument);
}

#[tokio::test]
async fn variables_are_read_by_name_wherever_a_build_keeps_them() {
    let daemon = TestDaemon::start().await;
    let mut read = Vec::new();
    for build in [demo::HEALTHY, demo::MOVED] {
        let session = daemon.new_owner().run(demo_build(build)).await.unwrap();
        session.step(demo::WINNING_ROUTE).await.unwrap();
        read.push(session.variable("player_x").await.unwrap());
    }

    assert_eq!((&read[0].value_json, &*read[0].r#type), (&read[1].value_json, "u16"));
    assert!(read[0].unsigned_value > Some(255) && read[0].location != read[1].location, "{read:?}");
}

#[tokio::test]
async fn an_untyped_name_is_one_byte_and_says_so() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(tiny::boot(tiny::ticker())).await.unwrap();
    session.poke("count:i16", -2).await.unwrap();

    let read = session.variables(&["count", "count:i16", "$C000:u16"]).await.unwrap().variables;

    let seen: Vec<_> =
        read.iter().map(|variable| (&*variable.value_json, variable.type_is_default)).collect();
    assert_eq!(seen, [("254", true), ("-2", false), ("65534", false)]);
}

#[tokio::test]
async fn a_poke_is_seen_by_the_game_and_listed_by_verify() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(demo_game().record()).await.unwrap();

    session.poke("lives", 9).await.unwrap();
    refused(session.poke("lives", 256).await, Reason::InvalidArgument);
    session.step(demo::LOSING_ROUTE).await.unwrap();

    assert_eq!(number(&session, "lives").await, 8);
    let verification = verify_archive(
        owner.export_recording(&session.close().await.unwrap().recording_id, true).await.unwrap(),
    );
    assert_eq!(
        verification
            .interventions
            .iter()
            .map(|listed| (listed.op, listed.frame))
            .collect::<Vec<_>>(),
        [("poke", 120)]
    );
}

#[tokio::test]
async fn an_unknown_or_ambiguous_name_and_a_deep_condition_are_explained() {
    let daemon = TestDaemon::start().await;
    let symbols = SymbolFile::new("more.sym", "00:c010 twin\n00:c020 twin\n");
    let session =
        daemon.new_owner().run(tiny::boot(tiny::ticker()).symbols(symbols)).await.unwrap();
    let until = async |condition: &str| {
        refused(session.step(Step::new("a:1").until(condition)).await, Reason::InvalidExpression)
    };

    assert_mentions(
        &refused(session.variable("cuont").await, Reason::InvalidExpression),
        &["cuont", "count"],
    );
    assert_mentions(
        &refused(session.variable("twin").await, Reason::InvalidExpression),
        &["C010", "C020"],
    );
    assert_mentions(&until("held > 0 && cuont > 1").await, &["column 13", "count"]);
    assert_mentions(
        &until(&format!("{}1{}", "(".repeat(33), ")".repeat(33))).await,
        &["limit of 32"],
    );
}

#[tokio::test]
async fn a_symbol_file_of_another_format_is_refused_by_name_and_a_cut_one_does_not_pass_in_silence()
{
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let with =
        |name: &str, bytes: &[u8]| Boot::new(demo::ROM).symbols(SymbolFile::new(name, bytes));

    for (name, bytes) in
        [("notes.sym", &b"Remember the milk.\n"[..]), ("game.gb", demo::ROM), ("empty.noi", b"")]
    {
        assert_mentions(
            &refused(owner.run(with(name, bytes)).await, Reason::InvalidSymbols),
            &[name],
        );
    }
    let cut = match owner.run(with("cut.sym", b"00:0150 main\n00:c0")).await {
        Ok(session) => session.created().warnings.join("\n"),
        Err(error) => error.to_string(),
    };
    assert_mentions(&cut, &["cut.sym"]);
}
