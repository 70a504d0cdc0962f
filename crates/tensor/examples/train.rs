//! Trains a small convolutional network to tell noisy discs, rings, squares and crosses apart, and plots its loss.
//!
//! `cargo run --release --example train [OUT.png]`

use std::error::Error;

use warpweft_tensor::{AdamW, Conv, DType, Device, Pool, Result, Tensor, no_grad};
use warpweft_viz::{AxisScale, Line};

const SIDE: usize = 16;
const CLASSES: usize = 4;

/// `count` pictures, each of one shape at a random place and size, and their classes. They are drawn on the device.
fn pictures(count: usize, device: &Device) -> Result<(Tensor, Tensor)> {
    let between = |low: f64, high: f64| (Tensor::rand([count, 1, 1, 1], device)? * (high - low))? + low;
    let (classes, radius) = (between(0.0, CLASSES as f64)?.cast(DType::U32)?, between(3.5, 5.5)?);
    let steps = Tensor::arange(0.0f32, SIDE as f32, 1.0, device)?;
    let (x, y) = ((&steps - between(6.0, 9.0)?)?.abs()?, (steps.unsqueeze(1)? - between(6.0, 9.0)?)?.abs()?);

    let distance = (x.square()? + y.square()?)?.sqrt()?;
    let (disc, square) = (distance.lt(&radius)?, x.maximum(&y)?.lt(&radius)?);
    let (ring, cross) = (disc.and(distance.gt((radius - 2)?)?)?, square.and(x.minimum(y)?.lt(1.2)?)?);
    let shapes = Tensor::cat([disc, ring, square, cross], 1)?;
    let chosen = shapes.gather(1, &classes.broadcast_to([count, 1, SIDE, SIDE])?)?;
    Ok(((chosen + (Tensor::randn([count, 1, SIDE, SIDE], device)? * 0.2)?)?, classes.flatten()?))
}

struct Layer {
    weights: Tensor,
    bias: Tensor,
}

impl Layer {
    /// With weights that keep the variance through a ReLU.
    fn new(shape: &[usize], device: &Device) -> Result<Self> {
        let scale = (2.0 / shape[1..].iter().product::<usize>() as f64).sqrt();
        let weights = (Tensor::randn(shape, device)? * scale)?.tracked()?;
        Ok(Self { weights, bias: Tensor::zeros([shape[0]], DType::F32, device)?.tracked()? })
    }
}

fn logits([first, second, last]: &[Layer; 3], pictures: &Tensor) -> Result<Tensor> {
    let features = [first, second].into_iter().try_fold(pictures.clone(), |x, layer| {
        x.conv2d(&layer.weights, Some(&layer.bias), Conv::new().padding(1))?.relu()?.max_pool2d(Pool::new(2))
    })?;
    features.reshape([pictures.shape()[0], Tensor::INFER])?.matmul(&last.weights.t()?)? + &last.bias
}

/// The loss at each of `steps`, and then the share of new pictures that the network gets right.
fn train(steps: usize, device: &Device) -> Result<(Tensor, f32)> {
    let mut layers = [
        Layer::new(&[8, 1, 3, 3], device)?,
        Layer::new(&[16, 8, 3, 3], device)?,
        Layer::new(&[CLASSES, SIDE * SIDE], device)?,
    ];
    let (mut optimizer, mut losses) = (AdamW::new(5e-3), Vec::new());
    for _ in 0..steps {
        let (pictures, classes) = pictures(32, device)?;
        let loss = logits(&layers, &pictures)?.cross_entropy(&classes)?.eval()?;
        let parameters = layers.iter_mut().flat_map(|layer| [&mut layer.weights, &mut layer.bias]);
        optimizer.step(parameters, &loss.backward()?)?;
        // A tracked loss would keep its whole step alive.
        losses.push(loss.detach());
    }
    let (pictures, classes) = pictures(1000, device)?;
    let accuracy = no_grad(|| logits(&layers, &pictures))?.argmax(1)?.eq(classes)?.mean(..)?;
    Ok((Tensor::stack(losses, 0)?, accuracy.to_scalar()?))
}

fn main() -> Result<(), Box<dyn Error>> {
    let (device, path) = (Device::best()?.with_seed(1), std::env::args().nth(1).unwrap_or("loss.png".into()));
    let (losses, accuracy) = train(400, &device)?;
    let plot = Line::new(losses.buffer::<f32>()?).title("Training").x_label("step").y_label("cross-entropy");
    plot.y_scale(AxisScale::Log).build().render_to_file(&path)?;
    println!("{:.1}% of new pictures are right, on {device}; the loss is in {path}", 100.0 * accuracy);
    Ok(())
}

#[test]
fn the_network_learns_alike_on_both_devices() -> Result<()> {
    let (losses, accuracy) = train(150, &Device::cpu().with_seed(1))?;
    assert!(accuracy > 0.9, "{accuracy}");
    let on_a_gpu = train(8, &Device::gpu(0)?.with_seed(1))?.0.to_vec::<f32>()?;
    for (ours, theirs) in on_a_gpu.iter().zip(losses.to_vec::<f32>()?) {
        assert!((ours - theirs).abs() < 0.01, "{ours} and {theirs}");
    }
    Ok(())
}
