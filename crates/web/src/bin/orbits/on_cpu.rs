//! Painting a scene as `scene.wgsl` does, for a browser with no WebGPU.

use warpweft_runtime::{Buffer, HostView};
use warpweft_web::failure::{Failure, Result};

use crate::scene::{Frame, LEVEL, Scene, Sprite, TONES, TRAIL};

type Pixel = [u8; 4];

fn on_host(buffer: &Buffer<f32>) -> Result<HostView<f32>> {
    buffer.host_view()?.ok_or_else(|| Failure::new("the canvas has a context other than WebGPU's"))
}

fn blend(under: Pixel, over: Pixel, share: f32) -> Pixel {
    let [r, g, b] =
        [0, 1, 2].map(|at| (f32::from(under[at]) * (1.0 - share) + f32::from(over[at]) * share + 0.5) as u8);
    [r, g, b, 255]
}

pub(crate) fn paint(scene: &Scene) -> Result<Vec<u8>> {
    let (mut pixels, places) = (paint_field(scene)?, on_host(&scene.places)?);
    for sprite in &scene.sprites {
        paint_sprite(&mut pixels, &scene.frame, sprite, sprite.place.map(|at| places[at as usize]));
    }
    Ok(pixels.into_flattened())
}

fn paint_field(scene: &Scene) -> Result<Vec<Pixel>> {
    let tone = |value: &f32| {
        let size = value.abs().clamp(0.0, 1e6);
        (size + (size * size + 1.0).sqrt()).ln().copysign(*value)
    };
    let (tones, width): (Vec<_>, _) =
        (on_host(&scene.field)?.iter().map(tone).collect(), scene.frame.size[0] as usize);
    let color = |(index, &tone): (usize, &f32)| {
        if tone.is_nan() {
            let grey = if (index % width + index / width) % 12 < 3 { 41 } else { 26 };
            return [grey, grey, grey, 255];
        }
        let [across, down] = [1, width].map(|step| tones.get(index + step).map_or(0.0, |next| next - tone));
        let levels_a_pixel = (across * across + down * down).sqrt() / LEVEL;
        let pixels_away = (tone / LEVEL - (tone / LEVEL).floor() - 0.5).abs() / levels_a_pixel.max(1e-6);
        let line = (1.1 - pixels_away).clamp(0.0, 1.0) * (1.0 - 4.0 * levels_a_pixel).max(0.0);
        let at = (0.5 + 0.5 * tone / TONES).clamp(0.0, 1.0) * 255.0;
        blend(scene.palette[(at + 0.5) as usize], [255; 4], 0.14 * line)
    };
    Ok(tones.iter().enumerate().map(color).collect())
}

fn paint_sprite(pixels: &mut [Pixel], frame: &Frame, sprite: &Sprite, [x, y]: [f32; 2]) {
    let ([width, height], scale) = (frame.size, frame.pixels_per_unit);
    let (x, y, radius) =
        (width as f32 / 2.0 + x * scale, height as f32 / 2.0 - y * scale, sprite.radius * scale);
    let age = if sprite.slot < TRAIL { (frame.newest + TRAIL - sprite.slot) % TRAIL } else { 0 };
    let alpha = f32::from(sprite.color[3]) / 255.0 * (1.0 - age as f32 / TRAIL as f32);
    let near =
        |centre: f32, end: u32| (centre - radius - 1.0) as u32..((centre + radius + 2.0) as u32).min(end);
    for (row, column) in near(y, height).flat_map(|row| near(x, width).map(move |column| (row, column))) {
        let away = ((column as f32 + 0.5 - x).powi(2) + (row as f32 + 0.5 - y).powi(2)).sqrt();
        let inside = ((radius + 0.7 - away) / (sprite.blur * radius).max(1.0)).clamp(0.0, 1.0);
        let pixel = &mut pixels[(row * width + column) as usize];
        *pixel = blend(*pixel, sprite.color, alpha * inside * inside);
    }
}
