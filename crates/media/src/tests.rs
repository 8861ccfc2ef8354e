use framestep_types::{Buttons, Screen, game_seconds};

use crate::*;

/// A screen of exactly `colours` different colours, in no regular order.
fn screen_of(colours: usize) -> Screen {
    let mut screen = Screen::filled([0; 2]);
    for (at, pixel) in screen.pixels.iter_mut().enumerate() {
        *pixel = Screen::colour(((at + at * at / 9973) % colours * 7) as u16);
    }
    screen
}

fn shade(shade: u8) -> Screen {
    Screen::filled(Screen::shade(shade))
}

#[test]
fn a_png_holds_the_screen_at_every_depth_and_scale() {
    for (colours, depth, kind) in [(4, 2, 3), (5, 4, 3), (17, 8, 3), (256, 8, 3), (257, 8, 2)] {
        let screen = screen_of(colours);
        for scale in 1..=4 {
            let file = png(&screen, scale);
            assert_eq!((file[24], file[25]), (depth, kind), "{colours} colours");
            let picture = Picture::from_png(&file).unwrap();
            assert_eq!(picture, Picture::from_screen(&screen).scaled(scale));
            let expected = Screen::pixel_rgb(screen.pixels[160 * 9 + 5]);
            assert_eq!(picture.get(6 * scale - 1, 9 * scale), Some(expected));
        }
    }
}

#[test]
fn rows_that_end_inside_a_byte_survive() {
    for colours in [3, 9] {
        let rgb: Vec<u8> = (0..35).flat_map(|at| [at % colours, 0, 0]).collect();
        let picture = Picture::from_rgb(7, 5, &rgb).unwrap();
        assert_eq!(Picture::from_png(&picture.to_png()), Ok(picture));
    }
}

#[test]
fn every_kind_of_png_reads_as_rgb() {
    use ::png::{BitDepth::*, ColorType::*};
    let check = |colour, depth, data: &[u8], expected: [u8; 3]| {
        let mut file = Vec::new();
        let mut encoder = ::png::Encoder::new(&mut file, 1, 1);
        encoder.set_color(colour);
        encoder.set_depth(depth);
        encoder.write_header().unwrap().write_image_data(data).unwrap();
        assert_eq!(Picture::from_png(&file).unwrap().pixels(), [expected]);
    };
    check(Grayscale, Two, &[0b1000_0000], [0xAA; 3]);
    check(GrayscaleAlpha, Eight, &[9, 255], [9; 3]);
    check(Rgb, Sixteen, &[1, 1, 2, 2, 3, 3], [1, 2, 3]);
    check(Rgba, Eight, &[1, 2, 3, 255], [1, 2, 3]);
    check(Rgba, Eight, &[1, 2, 3, 0], [255; 3]);
}

#[test]
fn a_bad_png_is_named() {
    let good = png(&screen_of(9), 1);
    assert_eq!(Picture::from_png(b""), Err(PngError::NotPng));
    assert_eq!(
        Picture::from_png(b"version https://git-lfs.github.com/"),
        Err(PngError::LfsPointer)
    );
    assert_eq!(Picture::from_png(&good[..good.len() / 2]), Err(PngError::Cut));
    let mut edited = good;
    edited[18] ^= 1;
    assert!(matches!(Picture::from_png(&edited), Err(PngError::Damaged(_))));

    let mut huge = Vec::new();
    drop(::png::Encoder::new(&mut huge, 50_000, 50_000).write_header());
    assert_eq!(Picture::from_png(&huge), Err(PngError::TooLarge { width: 50_000, height: 50_000 }));
}

#[test]
fn a_whole_picture_of_either_console_has_every_pixel_in_its_place() {
    let colours = screen_of(4000);
    let mut shades = colours.clone();
    shades.pixels.iter_mut().for_each(|pixel| *pixel = Screen::shade(pixel[0] & 3));
    for screen in [colours, shades] {
        assert!(pixels(&screen, Channels::Rgb, 1) == screen.to_rgb());
    }
}

#[test]
fn downscaled_pixels_are_rounded_means() {
    let mut screen = screen_of(4000);
    screen.pixels[..1600].fill(Screen::shade(0));
    screen.pixels[1600..1700].fill(Screen::shade(2));
    for (channels, full) in [(Channels::Rgb, screen.to_rgb()), (Channels::Grey, screen.to_grey())] {
        let depth = full.len() / Screen::PIXELS;
        for side in DOWNSCALES.map(|side| side as usize) {
            let mean = |at: usize| {
                let (x, y) = (at / depth % (160 / side) * side, at / depth / (160 / side) * side);
                let value = |i| full[((y + i / side) * 160 + x + i % side) * depth + at % depth];
                let sum: f64 = (0..side * side).map(|i| f64::from(value(i))).sum();
                (sum / (side * side) as f64).round() as u8
            };
            let expected: Vec<_> = (0..full.len() / side / side).map(mean).collect();
            assert!(pixels(&screen, channels, side as u32) == expected, "{channels:?} by {side}");
        }
    }
}

#[test]
fn a_sheet_doubles_its_screens_in_up_to_three_columns() {
    let screen = shade(1);
    let tile = |frame| Tile { screen: &screen, frame, buttons: Buttons::ALL, caption: None };
    for (count, columns, rows) in [(0, 1, 1), (1, 1, 1), (3, 3, 1), (4, 2, 2), (8, 3, 3)] {
        let sheet = contact_sheet(&(0..count).map(tile).collect::<Vec<_>>());
        assert_eq!((sheet.width() / 320, sheet.height() / 306), (columns, rows));
        let shown = sheet.pixels().iter().filter(|&&pixel| pixel == [0xAA; 3]).count();
        assert_eq!(shown, count as usize * Screen::PIXELS * 4);
    }
    assert_ne!(contact_sheet(&[tile(1)]), contact_sheet(&[tile(2)]));
}

#[test]
fn a_long_caption_stays_over_its_own_tile() {
    let screen = shade(1);
    let sheet = |caption: String| {
        let tile = |caption| Tile { screen: &screen, frame: 0, buttons: Buttons::NONE, caption };
        contact_sheet(&[tile(Some(caption)), tile(None)])
    };
    let bounds = diff(&sheet(String::new()), &sheet("é\n日".repeat(99)), &[]).bounds.unwrap();
    assert!(bounds.x + bounds.width <= 328 && bounds.height <= 13, "{bounds:?}");
}

#[test]
fn a_diff_counts_and_bounds_what_no_mask_hides() {
    let expected = Picture::filled(20, 10, [0; 3]);
    let mut actual = expected.clone();
    [(2, 7), (11, 3), (19, 9)].into_iter().for_each(|(x, y)| actual.set(x, y, [0, 0, 1]));
    let corner = Rect { x: 12, y: 0, width: u32::MAX, height: u32::MAX };

    let found = diff(&expected, &actual, &[corner]);
    assert_eq!((found.pixels, found.bounds), (2, Some(Rect { x: 2, y: 3, width: 10, height: 5 })));
    assert_eq!(diff(&actual, &actual, &[]).bounds, None);
    assert_eq!(diff(&expected, &Picture::filled(21, 9, [0; 3]), &[]).pixels, 20 + 9);
}

/// Each picture as a viewer would show it, and its delay.
fn play_gif(screens: impl IntoIterator<Item = (Screen, u32)>, scale: u32) -> Vec<(Picture, u16)> {
    let mut writer = GifWriter::new(Vec::new(), scale).unwrap();
    screens.into_iter().for_each(|(screen, frames)| writer.add(&screen, frames).unwrap());
    let file = writer.finish().unwrap();
    let mut decoder = gif::Decoder::new(&file[..]).unwrap();
    let mut canvas = Picture::filled(decoder.width().into(), decoder.height().into(), [1; 3]);
    let mut shown = Vec::new();
    while let Some(frame) = decoder.read_next_frame().unwrap() {
        let palette = frame.palette.as_ref().unwrap().as_chunks::<3>().0;
        let rgb: Vec<u8> = frame.buffer.iter().flat_map(|&i| palette[usize::from(i)]).collect();
        let part = Picture::from_rgb(frame.width.into(), frame.height.into(), &rgb).unwrap();
        canvas.paste(&part, frame.left.into(), frame.top.into());
        shown.push((canvas.clone(), frame.delay));
    }
    assert_eq!(decoder.repeat(), gif::Repeat::Infinite);
    shown
}

#[test]
fn a_gif_keeps_game_time_with_no_delay_that_browsers_stretch() {
    for (count, frames) in [(180, 1), (45, 4), (2, 40_000)] {
        let screen = |n| {
            let mut screen = shade(0);
            screen.pixels[n] = Screen::shade(3);
            (screen, frames)
        };
        let delays = play_gif((0..count).map(screen), 1).into_iter().map(|(_, delay)| delay);
        let total: f64 = delays.inspect(|&delay| assert!(delay >= 2)).map(f64::from).sum();
        let due = 100.0 * game_seconds(count as u64 * u64::from(frames));
        assert!((-0.5..=1.5).contains(&(total - due)), "{total} for {due}");
    }
}

#[test]
fn a_gif_shows_each_screen_exactly_and_joins_repeats() {
    let (first, mut second) = (screen_of(200), screen_of(200));
    second.pixels[5000..5400].fill(Screen::shade(1));
    let large = |screen| Picture::from_screen(screen).scaled(3);
    let expected = [(large(&first), 10), (large(&second), 7)];
    assert_eq!(play_gif([(first.clone(), 3), (first, 3), (second, 4)], 3), expected);
    assert!(GifWriter::new(Vec::new(), 1).unwrap().finish().is_err());
}

#[test]
fn a_gif_of_too_many_colours_comes_close() {
    let screen = screen_of(4000);
    let shown = play_gif([(screen.clone(), 4)], 1).remove(0).0;
    let pairs = shown.pixels().as_flattened().iter().zip(screen.to_rgb());
    let error: usize = pairs.map(|(a, b)| usize::from(a.abs_diff(b))).sum();
    assert!(error / (Screen::PIXELS * 3) < 16, "{error}");
}

#[test]
fn a_wav_is_stereo_pcm() {
    let file = wav(&[1, -2, 3], 48_000);
    let format = b"fmt \x10\0\0\0\x01\0\x02\0\x80\xBB\0\0\0\xEE\x02\0\x04\0\x10\0";
    assert_eq!(
        file,
        [&b"RIFF\x28\0\0\0WAVE"[..], format, b"data\x04\0\0\0\x01\0\xFE\xFF"].concat()
    );
}

#[test]
fn the_terminal_gets_two_pixels_a_character_within_its_width() {
    let mut picture = Picture::filled(2, 3, [1, 2, 3]);
    picture.set(1, 1, [9, 9, 9]);
    assert_eq!(
        terminal(&picture, 80).replace('\x1B', ""),
        "[38;2;1;2;3m[48;2;1;2;3m▀[48;2;9;9;9m▀[0m\n[38;2;1;2;3m▀▀[0m\n"
    );
    let shrunk = terminal(&Picture::from_screen(&shade(0)), 100);
    assert_eq!((shrunk.lines().count(), shrunk.matches('▀').count()), (36, 36 * 80));
}
