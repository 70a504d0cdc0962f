//! PNG and SVG.

use std::io::Cursor;

use base64::{Engine as _, engine::general_purpose::STANDARD};
use roxmltree::Document;
use warpweft_viz::*;

use crate::ways::*;

on_every_path!(an_svg_has_vectors_for_sparse_layers_and_images_for_dense_ones);

/// The size of a PNG, and its pixels as RGBA.
pub(crate) fn decode(file: &[u8]) -> ([u32; 2], Vec<u8>) {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::ALPHA);
    let mut reader = decoder.read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    ([frame.width, frame.height], pixels)
}

fn svg<'a>(figure: impl Into<Figure<'a>>) -> Result<String> {
    Ok(String::from_utf8(figure.into().encode(Format::Svg)?.bytes().to_vec()).unwrap())
}

fn texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    document
        .descendants()
        .filter(|node| node.has_tag_name("text"))
        .map(|node| node.text().unwrap_or("").to_owned())
        .collect()
}

#[test]
fn a_png_holds_the_pixels() -> Result<()> {
    let values: Vec<f32> = (0..90_000).map(|cell| (cell as f32).sqrt().sin()).collect();
    for (background, [width, height]) in
        [(Color::WHITE, [1, 1]), (Color::WHITE, [801, 603]), (Color::TRANSPARENT, [333, 777])]
    {
        let image =
            Heatmap::new(&values, 300, 300).background(background).size(width, height).build().render()?;
        let (size, pixels) = decode(image.png().bytes());
        assert!(size == [width, height] && pixels == image.rgba());
    }
    Ok(())
}

#[test]
fn the_extension_chooses_the_format_and_a_failure_leaves_the_old_file() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let (data, path) = (vec![0.5f32; 2000 * 2000], |name| folder.path().join(name));
    Heatmap::new(&data, 2000, 2000).gpu(true).build().render_to_file(path("h.png"))?;
    Line::new(&[1, 2]).build().render_to_file(path("l.SVG"))?;
    let old = std::fs::read(path("h.png")).unwrap();
    assert_eq!(decode(&old).0, [800, 600]);
    assert!(std::fs::read(path("l.SVG")).unwrap().starts_with(b"<svg "));

    assert!(Heatmap::new(&data, 3, 3).build().render_to_file(path("h.png")).is_err());
    assert!(Figure::new().render_to_file(path("h.jpg")).unwrap_err().to_string().contains(".png or .svg"));
    assert!(matches!(Figure::new().render_to_file(path("no/h.png")), Err(Error::File { .. })));
    assert_eq!(std::fs::read(path("h.png")).unwrap(), old);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
    Ok(())
}

#[test]
fn text_stays_text() -> Result<()> {
    let words = ["a < b & \"c\" </svg><script>", "]]> &amp;", "<!-- x", "tab\there\0"];
    let plot = Scatter::new(&[1], &[1])
        .categories(&[0], [words[3]])
        .title(words[0])
        .x_label(words[1])
        .y_label(words[2]);
    let found = texts(&svg(plot.clone())?);
    assert!(
        words[..3]
            .iter()
            .chain(&["tab here "])
            .all(|word| found.iter().any(|text| text.trim() == word.trim())),
        "{found:?}"
    );
    let image = plot.build().render()?;
    assert!((0..800).filter(|&column| inked_rows(&image, column).iter().any(|&row| row < 30)).count() > 150);
    assert!(image.report().remarks.is_empty());
    assert!(Figure::new().title("漢").render()?.report().remarks[0].contains('漢'));
    Ok(())
}

#[test]
fn short_log_axes_and_times_have_labels() -> Result<()> {
    let found = texts(&svg(Figure::new().x_limits(2.0, 8.0).x_scale(AxisScale::Log).y_limits(10.0, 20.0))?);
    assert!(["2", "4", "8"].iter().all(|label| found.iter().any(|text| text == label)), "{found:?}");
    let days =
        Figure::new().x_limits(1_709_078_400.0, 1_709_424_000.0).x_scale(AxisScale::Time(TimeUnit::Seconds));
    let found = texts(&svg(days)?);
    assert!(
        ["Feb 29", "2024"].iter().all(|label| found.iter().any(|text| text.contains(label))),
        "{found:?}"
    );
    Ok(())
}

fn an_svg_has_vectors_for_sparse_layers_and_images_for_dense_ones(way: Way) -> Result<()> {
    let under = Heatmap::new(&[0.0, 1.0, 2.0, 3.0], 2, 2)
        .extent(0.0, 40.0, 0.0, 20.0)
        .build()
        .bare(true)
        .size(40, 20);
    let figure =
        (under.clone().layer(Line::new(&[5, 15, 10]).x(&[0, 10, 30])).layer(Scatter::new(&[8, 99], &[4, 4])))
            .layer(Line::new(&[1, 2, 3]).x(&[1, 3, 2]))
            .layer(Contours::new(&[0, 2, 0, 2], 2, 2).extent(0.0, 40.0, 0.0, 20.0).levels([0.5]));
    let text = svg(figure.x_limits(0.0, 40.0).gpu(way.0).fallback(false))?;
    let document = Document::parse(&text).unwrap();
    let all = |tag: &str, name: &str| -> Vec<&str> {
        let nodes = document.descendants().filter(|node| node.has_tag_name(tag));
        nodes
            .map(|node| node.attributes().find(|attribute| attribute.name() == name).unwrap().value())
            .collect()
    };
    assert_eq!(all("path", "d"), ["M0 15 0 15 10 5 30 10", "M1 19 1 19 3 18 2 17", "M15 5 15 15"]);
    assert_eq!((all("circle", "cx"), all("circle", "cy")), (vec!["8"], vec!["16"]));
    let embedded =
        STANDARD.decode(all("image", "href")[0].strip_prefix("data:image/png;base64,").unwrap()).unwrap();
    assert_eq!(decode(&embedded).1, way.render(under)?.rgba());
    Ok(())
}
