//! Our form of each case of `fixtures/operations.py`.

use warpweft_tensor::{AdamW, Conv, Gradients, Pad, Pool, Result, Sgd, Slice, Statistics, Tensor};

/// The results of case `name` on the inputs `t`.
pub(super) fn run(name: &str, t: &[Tensor]) -> Result<Vec<Tensor>> {
    let x = &t[0];
    match name {
        "sort" => x.sort(0, false).map(|both| <[_; 2]>::from(both).into()),
        "topk" => x.topk(2, 0, true).map(|both| <[_; 2]>::from(both).into()),
        "split" => x.split([1, 3], 1),
        "chunk" => x.chunk(3, 0),
        "batch_norm: training" => {
            let (mut mean, mut variance) = (t[1].zeros_like()?, t[1].ones_like()?);
            let statistics =
                Statistics::Updating { mean: &mut mean, variance: &mut variance, momentum: 0.25 };
            Ok(vec![x.batch_norm(statistics, t.get(1), t.get(2), 1e-5)?, mean, variance])
        }
        _ => Ok(vec![single(name, t)?]),
    }
}

fn descend(x: &Tensor, mut step: impl FnMut(&mut Tensor, &Gradients) -> Result<()>) -> Result<Tensor> {
    let mut x = x.tracked()?;
    for _ in 0..4 {
        let gradients = (x.square()? * x.detach().sum(..)?)?.sum(..)?.backward()?.clip_norm(3.0)?;
        step(&mut x, &gradients)?;
    }
    Ok(x.detach())
}

fn single(name: &str, t: &[Tensor]) -> Result<Tensor> {
    let (x, y) = (&t[0], t.get(1).unwrap_or(&t[0]));
    macro_rules! by_name {
        ($arguments:tt: $($method:ident)*) => {$(
            if name.split(':').next() == Some(stringify!($method)) {
                return x.$method $arguments;
            }
        )*};
    }
    by_name!((): neg abs sign square exp expm1 sin cos tan tanh erf floor ceil round trunc sigmoid sqrt rsqrt log log1p);
    by_name!((): relu relu6 gelu silu selu softplus mish hardsigmoid hardswish recip log_sigmoid gelu_tanh);
    by_name!((): is_nan is_finite not nonzero);
    by_name!((y): add sub mul minimum maximum eq ne lt le gt ge div floor_div rem pow and or xor mse_loss cross_entropy);
    if let Some(equation) = name.strip_prefix("einsum: ") {
        return Tensor::einsum(equation, t);
    }
    match name {
        "leaky_relu" => x.leaky_relu(0.25),
        "elu" => x.elu(0.5),
        "glu" => x.glu(0),
        "clamp" => x.clamp(false, true),
        "clamp: by tensors" => x.clamp(y, &t[2]),
        "where_cond" => x.where_cond(y, &t[2]),
        "masked_fill" => x.masked_fill(y, 2),
        "triu" => x.triu(1),
        "tril" => x.tril(-1),

        "sum" => x.sum([0, 2]),
        "mean" => x.mean([0, 2]),
        "min" => x.min([0, 2]),
        "max" => x.max([0, 2]),
        "var" => x.var([0, 2], 1),
        "any" => x.any([0, 2]),
        "all" => x.all([0, 2]),
        "logsumexp" => x.logsumexp([0, 2]),
        "std" => x.std_keepdim(1, 0),
        "std: constant" => x.std(.., 1),
        "max: ties" => x.max(..),
        "prod" => x.prod(1),
        "prod: zeros" => x.reshape([3, 3])?.prod(1),
        "argmin" => x.argmin([0, 2]),
        "argmax" => x.argmax([2, 0]),
        "cumsum" => x.cumsum(1),
        "argsort" => x.argsort(-1, true),

        "reshape" => x.permute([2, 0, 1])?.reshape([4, 3]),
        "broadcast_to" => x.broadcast_to([2, 2, 3]),
        "slice" => x.slice((1, Slice::new(1, -1).step(2))),
        "slice: backwards" => x.slice((.., Slice::from(-2..).step(-2))),
        "slice_assign" => x.slice_assign((1.., Slice::from(..).step(2)), y),
        "cat" => Tensor::cat([x, y, x], 1),
        "stack" => Tensor::stack(t, -1),
        "pad" => x.pad([[0, 1], [2, 1]], Pad::Constant(1.0)),
        "pad: reflect" => x.pad([[0, 1], [2, 1]], Pad::Reflect),
        "pad: replicate" => x.pad([[0, 1], [2, 1]], Pad::Replicate),
        "pad: circular" => x.pad([[0, 1], [2, 1]], Pad::Circular),
        "flip" => x.flip([0, 2]),
        "repeat" => x.repeat([2, 1, 2]),
        "index_select" => x.index_select(1, y),
        "index_add" => x.index_add(1, y, &t[2]),
        "gather" => x.gather(1, y),
        "gather: one each" => x.gather(0, y),
        "scatter" => x.scatter(0, y, &t[2]),
        "scatter_add" => x.scatter_add(1, y, &t[2]),

        "matmul" | "matmul: batches" => x.matmul(y),
        "matmul: vectors" => x.matmul(y)?.matmul(&t[2]),
        "einsum" => Tensor::einsum("bij,kj->kbi", t),
        "conv1d" => x.conv1d(y, t.get(2), Conv::new().stride(2).padding(2).dilation(2)),
        "conv2d" => x.conv2d(y, t.get(2), Conv::new().stride([2, 1]).padding(1)),
        "conv2d: groups" => x.conv2d(y, None, Conv::new().groups(2).dilation([1, 2])),
        "conv2d: depthwise" => x.conv2d(y, None, Conv::new().groups(2).stride(2).padding(1)),
        "conv2d: pointwise" => x.conv2d(y, None, Conv::new().groups(2)),
        "conv2d: sparse" => x.conv2d(y, None, Conv::new().stride(3).padding([2, 0])),
        "conv_transpose1d" => {
            x.conv_transpose1d(y, t.get(2), Conv::new().stride(3).padding(1).output_padding(2))
        }
        "conv_transpose2d" => x.conv_transpose2d(y, None, Conv::new().stride(2).padding(1)),
        "conv_transpose2d: all" => {
            let settings = Conv::new().stride([2, 1]).padding([3, 1]).output_padding(1).dilation(2).groups(2);
            x.conv_transpose2d(y, t.get(2), settings)
        }

        "max_pool1d" => x.max_pool1d(Pool::new(2).stride(1).padding(1).dilation(2)),
        "max_pool2d" => x.max_pool2d(Pool::new(3).stride(2).padding(1).ceil_mode(true)),
        "max_pool2d: large" => x.max_pool2d(Pool::new(17).stride(1)),
        "avg_pool1d" => x.avg_pool1d(Pool::new(2)),
        "avg_pool2d" => x.avg_pool2d(Pool::new(3).stride(2).padding(1).ceil_mode(true)),
        "avg_pool2d: inside" => x.avg_pool2d(Pool::new(3).stride(2).padding(1).count_padding(false)),
        "adaptive_avg_pool" => x.adaptive_avg_pool([3, 2]),
        "adaptive_avg_pool: global" => x.adaptive_avg_pool([1, 1]),
        "adaptive_max_pool" => x.adaptive_max_pool([2, 4]),
        "upsample_nearest" => x.upsample_nearest([4, 5]),
        "upsample_bilinear" => x.upsample_bilinear([5, 2], false),
        "upsample_bilinear: corners" => x.upsample_bilinear([3, 7], true),

        "softmax" => x.softmax(0),
        "log_softmax" => x.log_softmax(-1),
        "layer_norm" => x.layer_norm(t.get(1), t.get(2), 1e-5),
        "rms_norm" => x.rms_norm(t.get(1), 1e-5),
        "group_norm" => x.group_norm(2, t.get(1), t.get(2), 1e-5),
        "batch_norm" => x.batch_norm(Statistics::Given { mean: y, variance: &t[2] }, t.get(3), None, 1e-5),

        "sgd: plain" | "sgd: nesterov" => {
            let plain = Sgd::new(0.1);
            let mut sgd = if name == "sgd: plain" {
                plain
            } else {
                plain.momentum(0.9).weight_decay(0.1).nesterov(true)
            };
            descend(x, |x, gradients| sgd.step([x], gradients))
        }
        "adamw: default" => {
            let mut adamw = AdamW::new(0.1);
            descend(x, |x, gradients| adamw.step([x], gradients))
        }
        _ => panic!("the fixture has a case {name:?}, and we have none"),
    }
}
