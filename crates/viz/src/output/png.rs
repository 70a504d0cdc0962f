//! Writing PNG.

use png::{BitDepth, ColorType, Compression, Encoder, PixelDimensions, SrgbRenderingIntent, Unit};

/// 96 pixels to the inch.
const PIXELS_PER_METRE: f32 = 3779.53;

/// An opaque picture is written without alpha.
pub(super) fn encode(pixels: &[u32], [width, height]: [u32; 2], pixel_scale: f32) -> Vec<u8> {
    let is_opaque = pixels.iter().fold(u32::MAX, |all, pixel| all & pixel) >= 0xff00_0000;
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, width, height);
    encoder.set_color(if is_opaque { ColorType::Rgb } else { ColorType::Rgba });
    encoder.set_depth(BitDepth::Eight);
    encoder.set_compression(Compression::Fast);
    encoder.set_source_srgb(SrgbRenderingIntent::Perceptual);
    let density = (PIXELS_PER_METRE * pixel_scale).round() as u32;
    encoder.set_pixel_dims(Some(PixelDimensions { xppu: density, yppu: density, unit: Unit::Meter }));
    let rgb: Vec<[u8; 3]> = match is_opaque {
        true => pixels.iter().map(|pixel| pixel.to_le_bytes()).map(|[r, g, b, _]| [r, g, b]).collect(),
        false => Vec::new(),
    };
    let write = || {
        let mut writer = encoder.write_header()?;
        writer.write_image_data(if is_opaque { rgb.as_flattened() } else { bytemuck::cast_slice(pixels) })?;
        writer.finish()
    };
    write().expect("a picture has a size that PNG allows, and a vector takes any write");
    file
}
