//! Bad input to the operations that move, slide and contract gives an error that names the operation and the cause.

use warpweft_tensor::{Conv, DType, Device, Pad, Pool, Slice, Statistics, Tensor};

use crate::reference::assert_fails;

fn zeros<const N: usize>(shape: [usize; N]) -> Tensor {
    Tensor::zeros(shape, DType::F32, &Device::cpu()).unwrap()
}

#[test]
fn joining_and_slicing() {
    let x = zeros([2, 3]);
    assert_fails(Tensor::cat(Vec::<Tensor>::new(), 0), "cat: there are no tensors");
    assert_fails(Tensor::cat([&x, &zeros([3, 3])], 1), "cat: tensor 1 is [3, 3] and the first [2, 3]");
    assert_fails(Tensor::cat([&x, &zeros([2])], 1), "cat: tensor 1 is [2]");
    assert_fails(Tensor::cat(vec![zeros([usize::MAX / 32]); 64], 0), "has too many elements");
    assert_fails(
        Tensor::stack([&x, &zeros([3, 2])], 0),
        "stack: tensor 1 is [3, 2], but the first is [2, 3]",
    );
    assert_fails(x.split([1, usize::MAX], 1), "do not add up to axis 1 of [2, 3]");
    assert_fails(x.chunk(0, 0), "chunk: cannot make 0 parts");
    assert_fails(x.slice((0, 0, 0)), "slice: 3 slices are too many for [2, 3]");
    assert_fails(x.slice((.., -4)), "slice: position -4 is out of range for axis 1, of size 3");
    assert_fails(x.slice(Slice::from(..).step(0)), "the step along axis 0 is 0");
    assert_fails(
        x.slice_assign(0, zeros([2])),
        "slice_assign: [2] does not broadcast to the slice, which is [3]",
    );
    assert_fails(x.cast(DType::U8).unwrap().slice_assign(0, 256), "256 is out of range for u8");
    assert_fails(x.pad([[1, 1]; 3], Pad::Replicate), "pad: 3 pairs of widths are too many");
    assert_fails(x.pad([[3, 0]], Pad::Reflect), "pad: Reflect by 3 is too wide for axis 1 of [2, 3]");
    assert_fails(x.pad([[usize::MAX, 1]], Pad::Constant(0.0)), "has too many elements");
    assert_fails(x.cast(DType::I32).unwrap().pad([[1, 1]], Pad::Constant(0.5)), "pad: 0.5 is no i32");
    assert_fails(x.repeat([2]), "repeat: 1 counts are too few");
    assert_fails(x.repeat([usize::MAX, 2]), "has too many elements");
    assert_fails(zeros([3]).triu(0), "triu: [3] has fewer than two axes");
    assert_fails(x.masked_fill(&zeros([4, 2, 3]).gt(0).unwrap(), 1), "would make [4, 2, 3] of [2, 3]");
}

#[test]
fn indexing_and_ordering() {
    let (x, indices) = (zeros([2, 3]), |shape: [usize; 2]| zeros(shape).cast(DType::I64).unwrap());
    assert_fails(x.gather(1, &indices([3, 1])), "gather: indices of [3, 1] do not fit within [2, 3]");
    assert_fails(x.gather(0, &x), "gather: the indices are f32, not integers");
    assert_fails(x.scatter(1, &indices([2, 4]), &x), "scatter: indices of [2, 4] do not fit within [2, 3]");
    assert_fails(x.index_add(0, &indices([1, 1]), &x), "index_add: the values are [2, 3], but");
    assert_fails(x.topk(4, 1, true), "topk: 4 are more than axis 1 of [2, 3] has");
    assert_fails(zeros([2, 0]).argmax(1), "argmax: an axis of [2, 0] to be reduced is empty");
    assert_fails(x.cumsum(2), "cumsum: axis 2 is out of range");
}

#[test]
fn windows() {
    let (x, w, plain) = (zeros([1, 4, 5, 5]), zeros([6, 4, 3, 3]), Conv::new());
    assert_fails(x.conv2d(&zeros([6, 4, 3]), None, plain), "the weights need 4 axes");
    assert_fails(
        x.conv2d(&w, None, plain.groups(2)),
        "the input has 4 channels, but the weights take 8 in 2 groups",
    );
    assert_fails(x.conv2d(&w, None, plain.groups(0)), "0 groups do not divide");
    assert_fails(x.conv2d(&w, Some(&zeros([4])), plain), "the bias is [4], but there are 6 filters");
    assert_fails(
        x.conv2d(&w, None, plain.stride([1, 0])),
        "conv2d: [1, 4, 5, 5] under [6, 4, 3, 3]: the stride is 0",
    );
    assert_fails(x.conv2d(&w, None, plain.dilation(3)), "a window of 7 is larger than the padded input");
    assert_fails(x.conv2d(&w, None, plain.padding(usize::MAX)), "must each be below 2^30");
    assert_fails(x.conv2d(&w, None, plain.output_padding(1)), "is for a transposed convolution");
    assert_fails(
        x.conv_transpose2d(&zeros([4, 1, 3, 3]), None, plain.padding(4)),
        "the padding leaves no result",
    );
    assert_fails(
        x.conv_transpose2d(&zeros([4, 1, 3, 3]), None, plain.stride(1 << 29)),
        "the result is too large",
    );
    assert_fails(x.max_pool2d(Pool::new(2).padding(2)), "a padding of 2 is more than half a window of 2");
    assert_fails(zeros([1]).max_pool1d(Pool::new(2).padding(1).dilation(2)), "wholly in the padding");
    assert_fails(x.avg_pool2d(Pool::new(2).dilation(2)), "an average takes no dilation");
    assert_fails(zeros([5]).avg_pool2d(Pool::new(1)), "there are fewer than 2 axes");
    assert_fails(x.adaptive_avg_pool([0, 1]), "cannot give the last axes of [1, 4, 5, 5] the sizes [0, 1]");
    assert_fails(x.upsample_nearest([usize::MAX / 2, 4]), "has too many elements");
}

#[test]
fn layers_and_contractions() {
    let x = zeros([2, 6]);
    assert_fails(
        x.group_norm(4, None, None, 1e-5),
        "group_norm: 4 groups do not divide the channels of [2, 6]",
    );
    assert_fails(
        zeros([1, 6]).batch_norm(Statistics::Batch, None, None, 1e-5),
        "too few values in a channel",
    );
    assert_fails(
        x.batch_norm(Statistics::Given { mean: &x, variance: &x }, None, None, 0.0),
        "the mean is [2, 6]",
    );
    assert_fails(x.mse_loss(&zeros([6])), "mse_loss: the values are [2, 6], but the targets [6]");
    assert_fails(x.cross_entropy(&zeros([2])), "logits of [2, 6] need f32 targets of [2, 6], not [2]");
    assert_fails(x.dropout(1.5), "the probability is 1.5");
    assert_fails(zeros([3]).glu(0), "glu: axis 0 of [3] is odd");
    for (equation, problem) in [
        ("ij", "has 1 operands and 2 are given"),
        ("ij,jk", "axis 0 of \"jk\", which is [2, 6], has size 6 elsewhere"),
        ("ii,ij", "axis 1 of \"ii\""),
        ("ijk,ij", "\"ijk\" does not fit [2, 6]"),
        ("i1,ij", "'1' in \"i1\" is not a letter"),
        ("...i...,ij", "nor part of one `...`"),
        ("ij,ij->k", "has one that no operand has"),
        ("ij,ij->ii", "repeats a letter"),
    ] {
        assert_fails(Tensor::einsum(equation, [&x, &x]), problem);
    }
}
