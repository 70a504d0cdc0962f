//! Rounding weights to Q4_0 and Q8_0, to the same bits as GGUF's own quantiser.

use half::f16;
use warpweft_shaders::kernels::Quantization;

use super::planes::Group;

/// Writes `values`, which are finite, as planes into `row`, which begins as zeros. `quantization` is Q4_0 or Q8_0.
#[inline(always)]
pub fn quantize_row(quantization: Quantization, values: &[f32], row: &mut [u32]) {
    let is_four_bits = quantization == Quantization::Q4_0;
    for (index, group) in values.as_chunks::<32>().0.iter().enumerate() {
        let peak = f32::from_bits(group.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0));
        // Four bits reach -8 but only 7, so the sign of the scale gives the first peak the longer end.
        let scale = match is_four_bits {
            true => group.iter().find(|value| value.abs() == peak).unwrap_or(&0.0) / -8.0,
            false => peak / 127.0,
        };
        let inverse = if scale == 0.0 { 0.0 } else { scale.recip() };
        let mut numbers = [0; 32];
        for (number, value) in numbers.iter_mut().zip(group) {
            *number = match is_four_bits {
                true => ((value * inverse + 8.5) as u8).min(15),
                false => ((value * inverse).round() + 128.0) as u8,
            };
        }
        let own = f16::from_f32(scale).to_bits().into();
        Group { numbers, own, shared: 0 }.write(quantization, values.len(), index, row);
    }
}
