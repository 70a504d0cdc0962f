//! From pictures to a network's input, as `preprocessor_config.json` says.

use image::{
    RgbImage,
    imageops::{self, FilterType},
};
use serde::Deserialize;
use warpweft_tensor::{Device, Tensor};

use super::{Image, image::MAX_PIXELS};
use crate::{Error, ModelFiles, Result, files::Document, wait::Wait};

/// The longest side that a network may ask for.
const MAX_SIDE: u32 = 4096;

/// How many pixels are resized at a time. Each takes 16 bytes meanwhile.
const STRIP_PIXELS: u32 = 1 << 20;

/// From this size on, ConvNext's processor squeezes a picture rather than crop it.
const SQUEEZED_FROM: u32 = 384;

#[derive(Clone, Copy, Debug)]
enum Resize {
    /// To a width and a height.
    To([u32; 2]),
    /// Keeping the proportions.
    ShortestEdge(u32),
}

#[derive(Debug)]
pub(super) struct Preprocessor {
    resize: Resize,
    filter: FilterType,
    /// The width and the height of the middle that is kept.
    pub(super) size: [u32; 2],
    /// What a channel's bytes are multiplied by, and what is then added.
    scales: [[f32; 2]; 3],
}

#[derive(Deserialize)]
struct Settings {
    image_processor_type: Option<String>,
    feature_extractor_type: Option<String>,
    size: Option<Size>,
    crop_size: Option<Size>,
    crop_pct: Option<f64>,
    resample: Option<u8>,
    do_resize: Option<bool>,
    do_center_crop: Option<bool>,
    do_rescale: Option<bool>,
    rescale_factor: Option<f32>,
    do_normalize: Option<bool>,
    image_mean: Option<[f32; 3]>,
    image_std: Option<[f32; 3]>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "expected a number, a height and a width, or a shortest_edge")]
enum Size {
    One(u32),
    Both { height: u32, width: u32 },
    Shortest { shortest_edge: u32 },
}

impl Size {
    fn sides(self) -> [u32; 2] {
        match self {
            Self::One(side) | Self::Shortest { shortest_edge: side } => [side; 2],
            Self::Both { height, width } => [width, height],
        }
    }
}

impl Preprocessor {
    /// `usual` is the kind of processor that the model has if its file names none.
    pub(super) async fn read(wait: Wait, files: &ModelFiles, usual: &str) -> Result<Self> {
        Self::parse(&files.read(wait, "preprocessor_config.json").await?, usual)
    }

    fn parse(file: &Document, usual: &str) -> Result<Self> {
        let settings: Settings = file.json()?;
        let class = settings
            .image_processor_type
            .as_deref()
            .or(settings.feature_extractor_type.as_deref())
            .unwrap_or(usual);
        let kind = ["ImageProcessor", "FeatureExtractor"]
            .iter()
            .find_map(|end| Some(class.split_once(end)?.0))
            .unwrap_or(class);
        let given = settings.size.unwrap_or(Size::One(if kind == "ConvNext" { SQUEEZED_FROM } else { 224 }));
        let sides @ [side, _] = given.sides();
        let crop = settings.crop_size.unwrap_or(Size::One(224)).sides();
        let (resize, size) = match (kind, given) {
            _ if settings.do_resize == Some(false) => {
                return Err(file.unsupported("do_resize = false", "true"));
            }
            ("ViT", Size::One(_) | Size::Both { .. }) => {
                (Resize::To(sides), if settings.do_center_crop == Some(true) { crop } else { sides })
            }
            ("ConvNext", Size::One(_) | Size::Shortest { .. }) if side >= SQUEEZED_FROM => {
                (Resize::To(sides), sides)
            }
            ("ConvNext", Size::One(_) | Size::Shortest { .. }) => {
                (Resize::ShortestEdge((f64::from(side) / settings.crop_pct.unwrap_or(0.875)) as u32), sides)
            }
            ("CLIP", _) if settings.do_center_crop == Some(false) => {
                return Err(file.unsupported("do_center_crop = false", "true"));
            }
            ("CLIP", Size::Both { .. }) => (Resize::To(sides), crop),
            ("CLIP", _) => (Resize::ShortestEdge(side), crop),
            _ => {
                return Err(file.unsupported(
                    format!("the image processor {class:?} with this size"),
                    "ViT's, ConvNext's, CLIP's",
                ));
            }
        };
        let least = match resize {
            Resize::To(sides) => sides,
            Resize::ShortestEdge(side) => [side; 2],
        };
        if !(0..2).all(|axis| (1..=least[axis]).contains(&size[axis]) && least[axis] <= MAX_SIDE) {
            return Err(file.damaged(format!(
                "cannot resize to {least:?} and crop to {size:?}; a side is from 1 to {MAX_SIDE}"
            )));
        }
        let filter = match settings.resample.unwrap_or(if kind == "ViT" { 2 } else { 3 }) {
            1 => FilterType::Lanczos3,
            2 => FilterType::Triangle,
            3 => FilterType::CatmullRom,
            other => {
                return Err(
                    file.unsupported(format!("resample {other}"), "1 (Lanczos), 2 (bilinear), 3 (bicubic)")
                );
            }
        };

        let usual = if kind == "CLIP" {
            [[0.481_454_66, 0.457_827_5, 0.408_210_73], [0.268_629_54, 0.261_302_6, 0.275_777_1]]
        } else {
            [[0.5; 3]; 2]
        };
        let [mean, deviation] = match settings.do_normalize {
            Some(false) => [[0.0; 3], [1.0; 3]],
            _ => [settings.image_mean.unwrap_or(usual[0]), settings.image_std.unwrap_or(usual[1])],
        };
        let factor = if settings.do_rescale == Some(false) {
            1.0
        } else {
            settings.rescale_factor.unwrap_or(1.0 / 255.0)
        };
        let scales =
            [0, 1, 2].map(|channel| [factor / deviation[channel], -mean[channel] / deviation[channel]]);
        if !scales.as_flattened().iter().all(|scale| scale.is_finite()) {
            return Err(file.damaged("image_std is 0, or a scale is not finite"));
        }
        Ok(Self { resize, filter, size, scales })
    }

    /// The middle of the resized image. PIL resizes across and then down, and rounds to bytes after each.
    fn resized(&self, image: &RgbImage) -> Result<RgbImage> {
        let (width, height) = image.dimensions();
        let [new_width, new_height] = match self.resize {
            Resize::To(sides) => sides.map(u64::from),
            Resize::ShortestEdge(side) => {
                [width, height].map(|own| u64::from(own) * u64::from(side) / u64::from(width.min(height)))
            }
        };
        if new_width.saturating_mul(new_height.max(height.into())) > MAX_PIXELS / 4 {
            return Err(Error::Invalid(format!(
                "an image of {width} by {height} is too long and thin to resize"
            )));
        }
        let across = imageops::resize(image, new_width as u32, height, self.filter);
        let ([kept_width, kept_height], new_height) = (self.size, new_height as u32);
        let (left, top) = ((across.width() - kept_width) / 2, (new_height - kept_height) / 2);
        // Only the columns that are kept, and few at a time, since a thin image is very long by now.
        let (mut kept, strip) = (RgbImage::new(kept_width, kept_height), (STRIP_PIXELS / new_height).max(1));
        for x in (0..kept_width).step_by(strip as usize) {
            let columns =
                imageops::crop_imm(&across, left + x, 0, strip.min(kept_width - x), height).to_image();
            let down = imageops::resize(&columns, columns.width(), new_height, self.filter);
            imageops::replace(&mut kept, &down, x.into(), -i64::from(top));
        }
        Ok(kept)
    }

    /// `[images, 3, height, width]`, lying with the channels last.
    pub(super) fn pixels(&self, images: &[Image], device: &Device) -> Result<Tensor> {
        let ([width, height], mut values) = (self.size, Vec::new());
        for image in images {
            let resized = self.resized(&image.0)?;
            let bytes = resized.pixels().flat_map(|pixel| pixel.0.into_iter().zip(self.scales));
            values.extend(bytes.map(|(byte, [scale, offset])| f32::from(byte) * scale + offset));
        }
        Ok(Tensor::from_vec(values, [images.len(), height as usize, width as usize, 3], device)?
            .permute([0, 3, 1, 2])?)
    }

    /// `count` pictures that need no resizing, for a dry run.
    pub(super) fn blanks(&self, count: u16, device: &Device) -> Result<Tensor> {
        let shape = [usize::from(count).min(super::BATCH), self.size[1] as usize, self.size[0] as usize, 3];
        Ok(Tensor::from_vec(vec![0f32; shape.iter().product()], shape, device)?.permute([0, 3, 1, 2])?)
    }
}
