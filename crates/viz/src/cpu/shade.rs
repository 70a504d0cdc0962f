//! From values to colours, as `viz/paint/shade.wgsl` goes.

use warpweft_shaders::viz::FAINTEST;

use super::{
    Canvas,
    canvas::{blend, pack, unpack},
    doubles, simd, summarize, view_of,
};
use crate::{
    ColorScale, Data, Result,
    bins::floor,
    data::{BLOCK, Column, on_host},
    painter::{Mapping, Mark, Shading, Spread, Summary},
    scale::Norm,
    view::Area,
};

pub(super) fn spread(values: &Data, scale: ColorScale, limits: [Option<f64>; 2]) -> Result<Spread> {
    let mut summary = Summary::default();
    on_host(&[values], |_, columns| {
        summary = summary.then(&summarize(&columns[0], 0..columns[0].len, scale == ColorScale::Log, false));
        Ok(())
    })?;
    let mut steps = Vec::new();
    if let (ColorScale::Equalized, Some(norm)) = (scale, Norm::new(scale, limits, summary.range(), &[])) {
        let mut sorted = doubles(values)?;
        sorted.retain(|value| value.is_finite());
        #[cfg(not(target_family = "wasm"))]
        rayon::slice::ParallelSliceMut::par_sort_unstable_by(sorted.as_mut_slice(), f64::total_cmp);
        #[cfg(target_family = "wasm")]
        sorted.sort_unstable_by(f64::total_cmp);
        steps = norm.steps(&sorted);
    }
    Ok(Spread { scale, limits, summary: vec![summary].into(), steps: steps.into() })
}

struct Shader {
    /// Nothing if no value is valid.
    norm: Option<Norm>,
    floor: f64,
    /// The map's colours, and from 256 on the missing one.
    table: [u32; 512],
    categories: usize,
    /// The values in a plane of the grid.
    plane: usize,
}

impl Shader {
    fn new(shading: &Shading, plane: usize) -> Result<Self> {
        let Shading { spread, missing, .. } = shading;
        let norm = spread.norm(&view_of(&spread.summary)?[0], &view_of(&spread.steps)?);
        let table = std::array::from_fn(|index| shading.table.get(index).copied().unwrap_or(missing.word()));
        Ok(Self {
            norm,
            floor: floor(spread.scale == ColorScale::Log),
            table,
            categories: shading.categories as usize,
            plane,
        })
    }

    /// Fills `colors` with those of the values from `first` on.
    fn colors(&self, values: &Column, first: usize, colors: &mut [u32]) {
        let Some(norm) = &self.norm else { return colors.fill(self.table[256]) };
        simd(
            #[inline(always)]
            || {
                let (mut block, mut shares) = ([0.0; BLOCK], [0.0; BLOCK]);
                for (colors, start) in colors.chunks_mut(BLOCK).zip((first..).step_by(BLOCK)) {
                    let (block, shares) = (&mut block[..colors.len()], &mut shares[..colors.len()]);
                    if self.categories > 0 {
                        self.mix(norm, values, start, colors, block);
                        continue;
                    }
                    values.load(start, block);
                    shares.copy_from_slice(block);
                    norm.shares(shares);
                    for ((color, &value), &share) in colors.iter_mut().zip(&*block).zip(&*shares) {
                        // Adding 2^52 leaves a whole number in the low bits.
                        let index = if share < 1.0 {
                            if share > 0.0 { (share * 256.0).floor() } else { 0.0 }
                        } else {
                            255.0
                        };
                        let index = if (value >= self.floor) & (value <= f64::MAX) { index } else { 256.0 };
                        *color = (index + (1u64 << 52) as f64).to_bits() as u32;
                    }
                    colors.iter_mut().for_each(|color| *color = self.table[*color as usize % 512]);
                }
            },
        );
    }

    /// The categories' colours mix by their counts, and the total sets the opacity.
    #[inline(always)]
    fn mix(&self, norm: &Norm, values: &Column, start: usize, colors: &mut [u32], block: &mut [f64]) {
        let mut mixed = [[0f32; 4]; BLOCK];
        for category in 0..self.categories {
            let [r, g, b, _] = unpack(self.table[category]);
            values.load(category * self.plane + start, block);
            for (mixed, &count) in mixed.iter_mut().zip(&*block).filter(|(_, count)| count.is_finite()) {
                mixed.iter_mut().zip([r, g, b, 1.0]).for_each(|(sum, level)| *sum += count as f32 * level);
            }
        }
        block.iter_mut().zip(&mixed).for_each(|(total, mixed)| *total = mixed[3].into());
        norm.shares(block);
        for ((color, &[r, g, b, total]), share) in colors.iter_mut().zip(&mixed).zip(&*block) {
            let alpha = FAINTEST + (1.0 - FAINTEST) * share.clamp(0.0, 1.0) as f32;
            *color =
                if total > 0.0 { pack([r / total, g / total, b / total, alpha]) } else { self.table[256] };
        }
    }
}

pub(super) fn shade(
    canvas: &mut Canvas,
    area: Area,
    values: &Data,
    mapping: &Mapping,
    shading: &Shading,
) -> Result<()> {
    let (&Mapping { columns, rows, size: [across, down] }, opacity) = (mapping, shading.opacity);
    let (shader, pitch) = (Shader::new(shading, across * down)?, canvas.width);
    let is_opaque =
        opacity == 1.0 && shader.categories == 0 && shader.table.iter().all(|&color| color >= 0xff00_0000);
    let is_direct = is_opaque && columns.iter().copied().eq(0..area.width);
    on_host(&[values], |_, values| {
        canvas.for_each_band(area, 4, |first, band| {
            let (mut colors, mut colored) = (vec![0; across], None);
            for (pixels, &row) in band.chunks_mut(pitch).zip(&rows[first..]) {
                let pixels = &mut pixels[area.left as usize..][..area.width as usize];
                if is_direct {
                    shader.colors(&values[0], row as usize * across, pixels);
                    continue;
                }
                if colored.replace(row) != Some(row) {
                    shader.colors(&values[0], row as usize * across, &mut colors);
                }
                for (pixel, &column) in pixels.iter_mut().zip(columns) {
                    *pixel = blend(*pixel, colors[column as usize], opacity);
                }
            }
        });
        Ok(())
    })
    .map(drop)
}

pub(super) fn tint(marks: &[Mark], values: &Data, shading: &Shading) -> Result<Vec<Mark>> {
    let mut colors = vec![0; marks.len()];
    Shader::new(shading, 0)?.colors(&Column::of(&doubles(values)?), 0, &mut colors);
    Ok(marks.iter().zip(colors).map(|(mark, color)| Mark { color, ..*mark }).collect())
}
