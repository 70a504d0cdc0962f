use super::*;

#[test]
fn widths_are_the_fonts_own() {
    // From fontTools, in units of which 2048 make an em.
    let font = Font::default();
    assert_eq!(font.width("00", 512.0) * 4.0, 2.0 * 1303.0);
    assert_eq!(font.width("A\u{200d}V", 512.0) * 4.0, 1401.0 + 1401.0 - 131.0);
    assert_eq!(font.lacks("−×⁻⁰¹⁹₂…–∞ ℃ΩÅℏ€→≤√ βЖệő\n中🙂中"), ['中', '🙂']);
}

#[test]
fn level_strokes_fill_whole_rows() {
    for size in [11.0, 12.0, 13.0, 15.0] {
        let bitmap = Font::default().raster("E", size, 0.0);
        assert_eq!(bitmap.top + bitmap.height as i32, 0);
        let middle = bitmap.coverage.chunks(bitmap.width as usize).map(|row| row[row.len() / 2]);
        assert_eq!(middle.filter(|&ink| ink > 0).collect::<Vec<_>>(), [255; 3], "{size}");
    }
}

#[test]
fn upright_turns_about_the_pen() {
    let flat = Bitmap { left: 1, top: -2, width: 3, height: 2, coverage: vec![1, 2, 3, 4, 5, 6] };
    let turned = Bitmap { left: -2, top: -4, width: 2, height: 3, coverage: vec![3, 6, 2, 5, 1, 4] };
    assert_eq!(flat.upright(), turned);
    assert_eq!(Font::default().raster(" ", 12.0, 0.0).upright(), Bitmap::default());
}

#[test]
fn lines_break_and_are_cut() {
    // At this size a digit is 6.4 wide, a space 3.2 and the dots 10.
    let font = Font::default();
    assert_eq!([40.0, 30.0, 9.0].map(|width| font.fit("123456", 10.0, width)), ["123456", "123…", ""]);
    assert_eq!(font.wrap("12 34 5678901\r\n\n2", 10.0, 30.0, 9), ["12 34", "5678", "901", "", "2"]);
    assert_eq!(font.wrap("12\n3\n4", 10.0, 30.0, 2), ["12", "3…"]);
    assert_eq!(font.fit(&"1".repeat(1 << 20), 10.0, 30.0), "111…");
    assert_eq!(clean("a\tb\0\n\u{85}\u{ffff}é"), "a b \n  é");
}

#[test]
fn any_text_keeps_to_its_room_and_the_cache_to_its_bound() {
    let (font, mut rng) = (Font::new(EMBEDDED.0.faces.clone()), fastrand::Rng::with_seed(1));
    let letters: Vec<_> = "AVTy.ệ中\u{301}\u{200d}\t\n   ".chars().collect();
    for _ in 0..500 {
        let text: String = (0..rng.usize(..30)).map(|_| letters[rng.usize(..letters.len())]).collect();
        let (size, width, most) = (2f32.powf(7.0 * rng.f32()), 200.0 * rng.f32(), rng.usize(..5));
        let lines = font.wrap(&text, size, width, most);
        assert!(lines.len() <= most);
        assert!(lines.iter().chain([&font.fit(&text, size, width)]).all(|l| font.width(l, size) <= width));
        assert_eq!(font.raster(&text, size, 0.3), font.raster(&text, size, 0.3));
        assert!(font.0.cache.read().unwrap().1 <= CACHE_BYTES);
    }
}

#[test]
fn a_damaged_font_is_refused_or_drawn() {
    assert!(Font::from_bytes(b"not a font".to_vec()).is_err());
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let mut bytes = EMBEDDED.0.faces[0].font.font_data().to_vec();
        for _ in 0..200 {
            let index = rng.usize(..bytes.len());
            bytes[index] = rng.u8(..);
        }
        if let Ok(font) = Font::from_bytes(bytes) {
            assert!(font.lacks("Any text").is_empty());
            font.raster("Any text, 0123456789 ệ", 12.0, 0.5);
        }
    }
}
