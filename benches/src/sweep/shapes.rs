//! The shapes of the sweep, by family. The first of a family is the well-shaped neighbour of the rest.

use warpweft_tensor::{
    Attention, Conv,
    DType::{self, BF16, F16, F32, I32, I64, U8, U32},
    Pad, Pool, Result, Slice, Tensor,
};

use super::{Input, LARGEST, Shape};

const SQUARE: [usize; 2] = [8192, 4096];
const RAGGED: [usize; 2] = [8191, 4093];

/// Rows of `len` that hold about [`LARGEST`] values between them.
const fn rows_of(len: usize) -> [usize; 2] {
    [LARGEST / len, len]
}

fn made(shape: &[usize], make: impl Fn(&Tensor) -> Result<Tensor> + 'static) -> Input {
    Input { shape: shape.into(), make: Box::new(make) }
}

fn typed(shape: &[usize], dtype: DType) -> Input {
    made(shape, move |x| if dtype.is_float() { x.cast(dtype) } else { x.abs()?.mul(40)?.cast(dtype) })
}

fn normal(shape: &[usize]) -> Input {
    typed(shape, F32)
}

/// Positive terms, since the relative error of a sum near zero says nothing.
fn positive(shape: &[usize]) -> Input {
    made(shape, Tensor::abs)
}

fn indices(shape: &[usize], below: usize) -> Input {
    made(shape, move |x| x.abs()?.mul(1 << 26)?.cast(U32)?.floor_div(7)?.rem(below as u32))
}

fn text(shape: &[usize]) -> String {
    shape.iter().map(usize::to_string).collect::<Vec<_>>().join("×")
}

fn of<const N: usize>(
    name: impl Into<String>,
    inputs: [Input; N],
    run: impl Fn(&[Tensor]) -> Result<Tensor> + 'static,
) -> Shape {
    Shape { name: name.into(), inputs: inputs.into(), run: Box::new(run), flops: 0.0 }
}

fn on(name: &str, input: Input, run: impl Fn(&Tensor) -> Result<Tensor> + 'static) -> Shape {
    of(format!("{}, {name}", text(&input.shape)), [input], move |x| run(&x[0]))
}

fn elementwise() -> Vec<Shape> {
    let add = |a: &[usize], b: &[usize], dtype| {
        of(format!("{} + {}, {dtype}", text(a), text(b)), [typed(a, dtype), typed(b, dtype)], |x| {
            &x[0] + &x[1]
        })
    };
    let mut shapes = vec![add(&SQUARE, &SQUARE, F32), add(&RAGGED, &RAGGED, F32)];
    shapes.extend([F16, BF16, U8, I64].map(|dtype| add(&[4096, 4096], &[4096, 4096], dtype)));
    shapes.extend([1 << 22, 1 << 18, 1 << 10].map(|len| add(&[len], &[len], F32)));
    shapes.extend([
        add(&SQUARE, &[4096], F32),
        add(&RAGGED, &[4093], F32),
        add(&RAGGED, &[8191, 1], F32),
        add(&RAGGED, &[4093], F16),
        add(&rows_of(3), &[3], F32),
        add(&[32, 331, 55, 57], &[331, 1, 1], F32),
        of("4096×8191 transposed + 8191×4096", [normal(&[4096, 8191]), normal(&[8191, 4096])], |x| {
            x[0].t()? + &x[1]
        }),
        of("two transposed 8192×4096", [normal(&SQUARE), normal(&SQUARE)], |x| x[0].t()? + x[1].t()?),
        on("to a mask", normal(&RAGGED), |x| x.gt(0)),
        on("GELU", normal(&SQUARE), Tensor::gelu),
        on("sine", normal(&SQUARE), Tensor::sin),
    ]);
    shapes
}

fn copies() -> Vec<Shape> {
    let turned = |shape: &[usize], dtype| {
        on(&format!("{dtype} transposed"), typed(shape, dtype), |x| x.t()?.contiguous())
    };
    let permuted = |shape: [usize; 4], order: [usize; 4], dtype| {
        on(&format!("{dtype} permuted {order:?}"), typed(&shape, dtype), move |x| {
            x.permute(order)?.contiguous()
        })
    };
    let joined = |shape: &[usize], dtype| {
        on(&format!("{dtype}, two side by side"), typed(shape, dtype), |x| Tensor::cat([x, x], 1))
    };
    vec![
        turned(&SQUARE, F32),
        turned(&RAGGED, F32),
        turned(&RAGGED, F16),
        turned(&RAGGED, U8),
        turned(&[4096, 4096], I64),
        turned(&rows_of(3), F32),
        turned(&[3, LARGEST / 3], F32),
        turned(&rows_of(12), F32),
        turned(&[12, LARGEST / 12], F32),
        turned(&[LARGEST / 64, 8, 8], F32),
        permuted([64, 167, 56, 56], [0, 2, 3, 1], F32),
        permuted([64, 56, 56, 167], [0, 3, 1, 2], F32),
        permuted([32, 512, 512, 3], [0, 3, 1, 2], U8),
        permuted([16, 2048, 16, 64], [0, 2, 1, 3], F16),
        on("less its first column", normal(&SQUARE), |x| x.narrow(1, 1, 4095)?.contiguous()),
        on("every other column", normal(&SQUARE), |x| x.slice((.., Slice::from(..).step(2)))?.contiguous()),
        on("flipped", normal(&SQUARE), |x| x.flip(1)?.contiguous()),
        on("padded by 1", normal(&[8000, 4096]), |x| x.pad([[1, 1]; 2], Pad::Constant(0.0))),
        on("reflected by 1", normal(&[8000, 4096]), |x| x.pad([[1, 1]; 2], Pad::Reflect)),
        joined(&[8191, 2047], F32),
        joined(&[8191, 2047], F16),
        joined(&[LARGEST / 2, 1], F32),
    ]
}

fn reductions() -> Vec<Shape> {
    let sum = |shape: &[usize], axis: usize| {
        on(&format!("sum along {axis}"), positive(shape), move |x| x.sum(axis))
    };
    let mut shapes = vec![sum(&SQUARE, 1), sum(&SQUARE, 0), sum(&RAGGED, 1), sum(&RAGGED, 0)];
    for len in [3, 17, 100] {
        shapes.extend(
            [rows_of(len), [len, LARGEST / len]].iter().flat_map(|shape| [sum(shape, 1), sum(shape, 0)]),
        );
    }
    let argmax = |shape: &[usize], axis: usize| {
        on(&format!("argmax along {axis}"), normal(shape), move |x| x.argmax(axis))
    };
    shapes.extend([
        sum(&[LARGEST - 1], 0),
        sum(&[321, 323, 319], 1),
        on("sum along 0, 2 and 3", positive(&[64, 167, 55, 57]), |x| x.sum([0, 2, 3])),
        on("f16 mean along 1", made(&RAGGED, |x| x.abs()?.cast(F16)), |x| x.mean(1)),
        on("count of a mask", made(&RAGGED, |x| x.gt(0)), |x| x.sum(..)),
        on("max along 1", normal(&SQUARE), |x| x.max(1)),
        argmax(&SQUARE, 1),
        argmax(&SQUARE, 0),
        argmax(&rows_of(10), 1),
        argmax(&[LARGEST], 0),
        on("variance along 1", normal(&SQUARE), |x| x.var(1, 1)),
        on("logsumexp along 1", normal(&SQUARE), |x| x.logsumexp(1)),
    ]);
    shapes
}

fn norms() -> Vec<Shape> {
    let softmax = |shape: &[usize], axis: usize| {
        on(&format!("softmax along {axis}"), normal(shape), move |x| x.softmax(axis))
    };
    let layer = |shape: &[usize], dtype| {
        on(&format!("{dtype} layer norm"), typed(shape, dtype), |x| x.layer_norm(None, None, 1e-5))
    };
    let mut shapes = Vec::from(
        [4096, 4093, 3, 10, 77, 197, 1000, 8192, 12288, 50257, LARGEST].map(|len| softmax(&rows_of(len), 1)),
    );
    shapes.extend([
        softmax(&SQUARE, 0),
        softmax(&[6, 21, 512, 512], 1),
        layer(&rows_of(768), F32),
        layer(&rows_of(768), F16),
        layer(&rows_of(769), F16),
        on("group norm of 32", normal(&[16, 512, 64, 64]), |x| x.group_norm(32, None, None, 1e-5)),
    ]);
    shapes
}

fn scans() -> Vec<Shape> {
    let along =
        |shape: &[usize], axis: usize| on(&format!("along {axis}"), positive(shape), move |x| x.cumsum(axis));
    let mut shapes =
        Vec::from([LARGEST, LARGEST - 1, 1 << 18, 4093, 100, 3].map(|len| along(&rows_of(len), 1)));
    shapes.extend([along(&SQUARE, 0), along(&rows_of(3), 0), along(&[3, LARGEST / 3], 0)]);
    shapes
}

fn sorts() -> Vec<Shape> {
    const KEYS: usize = LARGEST / 2;
    let sort = |name: &str, keys| on(name, keys, |x| x.argsort(-1, false));
    let top =
        |shape: &[usize], k| on(&format!("the top {k}"), normal(shape), move |x| Ok(x.topk(k, -1, true)?.1));
    let rows = [KEYS, 1 << 18, 50257, 4096, 1000, 100, 7];
    let mut shapes = Vec::from(rows.map(|len| sort("argsort", normal(&[KEYS / len, len]))));
    shapes.extend([
        sort("three distinct keys", indices(&[KEYS], 3)),
        sort("nine in ten keys 0", made(&[KEYS], |x| x.sub(1.28)?.relu())),
        sort("f16 keys", typed(&[KEYS], F16)),
        on("argsort along 0", normal(&[4096, 4096]), |x| x.argsort(0, false)),
        top(&[KEYS], 10),
        top(&[KEYS / 50257, 50257], 50),
        top(&[KEYS / 1000, 1000], 5),
    ]);
    shapes
}

fn picks() -> Vec<Shape> {
    let select = |shape: [usize; 2], axis: usize| {
        let inputs = [normal(&shape), indices(&[shape[axis]], shape[axis])];
        of(format!("{}, index_select along {axis}", text(&shape)), inputs, move |x| {
            x[0].index_select(axis, &x[1])
        })
    };
    let add = |[count, width]: [usize; 2], places: usize| {
        let inputs = [positive(&[count, width]), indices(&[count], places), positive(&[places, width])];
        of(format!("{count}×{width}, index_add into {places}"), inputs, |x| x[2].index_add(0, &x[1], &x[0]))
    };
    vec![
        select(rows_of(512), 0),
        select(rows_of(301), 0),
        select(rows_of(3), 0),
        select(SQUARE, 1),
        of("8192×4096, gather along 1", [normal(&SQUARE), indices(&SQUARE, 4096)], |x| {
            x[0].gather(1, &x[1])
        }),
        add(rows_of(512), 32768),
        add(rows_of(512), 2),
        add([LARGEST / 4, 1], 1000),
    ]
}

/// `a` by `b`, of which `turned` says which are stored transposed.
fn product([batch, m, k, n]: [usize; 4], dtype: DType, turned: [bool; 2]) -> Shape {
    let factor = |rows, columns, turned| {
        typed(&if turned { [batch, columns, rows] } else { [batch, rows, columns] }, dtype)
    };
    let [a, b] = turned.map(|turned| if turned { "ᵀ" } else { "" });
    let count = if batch > 1 { format!("{batch} of ") } else { String::new() };
    let name = format!("{count}{m}×{k}{a} by {k}×{n}{b}");
    let shape = of(name, [factor(m, k, turned[0]), factor(k, n, turned[1])], move |x| {
        let [a, b] = [0, 1].map(|side| if turned[side] { x[side].t() } else { Ok(x[side].clone()) });
        a?.matmul(&b?)
    });
    Shape { flops: 2.0 * (batch * m * n) as f64 * k as f64, ..shape }
}

fn products(dtype: DType) -> Vec<Shape> {
    #[rustfmt::skip]
    let sizes = [
        [1, 4096, 2048, 4096], [1, 2047, 2049, 2051], [1, 1000, 1000, 1000], [1, 513, 4097, 515], [1, 256, 256, 256],
        [1, 1, 4096, 8192], [1, 1, 4093, 8191], [1, 8192, 4096, 1], [1, 7, 4096, 8192], [1, 33, 4096, 8192],
        [1, 130, 4096, 8192], [1, 100_000, 300, 10], [1, 4096, 1, 4096], [1, 4096, 17, 4096], [1, 64, 500_000, 64],
        [1, 1, LARGEST, 1], [1, 4_000_000, 3, 3], [1_000_000, 3, 3, 3], [1_000_000, 4, 4, 4], [20_000, 16, 16, 16],
        [384, 197, 64, 197], [384, 197, 197, 64], [512, 1, 128, 512],
    ];
    let mut shapes = Vec::from(sizes.map(|sizes| product(sizes, dtype, [false; 2])));
    shapes.extend(
        [[false, true], [true, false], [true; 2]].map(|turned| product([1, 4096, 2048, 4096], dtype, turned)),
    );
    shapes.extend([[1, 1, 4096, 8192], [1, 7, 4096, 8192]].map(|sizes| product(sizes, dtype, [false, true])));
    shapes.push(product([1, 300, 100_000, 10], dtype, [true, false]));
    if dtype == F32 {
        let other = |dtype| Shape {
            name: format!("2048 square, {dtype}"),
            ..product([1, 2048, 2048, 2048], dtype, [false; 2])
        };
        shapes.extend([BF16, I32].map(other));
    }
    shapes
}

fn convolutions() -> Vec<Shape> {
    let convolution = |[images, channels, side]: [usize; 3],
                       filters: usize,
                       [taps, stride, groups]: [usize; 3]| {
        let (image, weights) = ([images, channels, side, side], [filters, channels / groups, taps, taps]);
        let name = format!("{} under {}, stride {stride}", text(&image), text(&weights));
        let settings = Conv::new().padding(taps / 2).stride(stride).groups(groups);
        let flops = 2.0 * (images * side.div_ceil(stride).pow(2) * weights.iter().product::<usize>()) as f64;
        Shape {
            flops,
            ..of(name, [normal(&image), normal(&weights)], move |x| x[0].conv2d(&x[1], None, settings))
        }
    };
    let inputs = [normal(&[16, 128, 32, 32]), normal(&[128, 128, 4, 4])];
    let transposed = of("16×128×32×32 under 128×128×4×4, transposed, stride 2", inputs, |x| {
        x[0].conv_transpose2d(&x[1], None, Conv::new().stride(2).padding(1))
    });
    let sound = of("8×80×3000 under 512×80×3", [normal(&[8, 80, 3000]), normal(&[512, 80, 3])], |x| {
        x[0].conv1d(&x[1], None, Conv::new().padding(1))
    });
    vec![
        convolution([16, 128, 56], 128, [3, 1, 1]),
        convolution([16, 125, 55], 131, [3, 1, 1]),
        convolution([1, 128, 56], 128, [3, 1, 1]),
        convolution([32, 512, 7], 512, [3, 1, 1]),
        convolution([32, 128, 56], 128, [3, 2, 1]),
        convolution([32, 256, 56], 64, [1, 1, 1]),
        convolution([32, 3, 224], 64, [7, 2, 1]),
        convolution([4, 16, 512], 16, [3, 1, 1]),
        convolution([4, 32, 512], 3, [3, 1, 1]),
        convolution([32, 128, 56], 128, [3, 1, 32]),
        convolution([64, 128, 56], 128, [3, 1, 128]),
        convolution([64, 128, 55], 128, [7, 1, 128]),
        convolution([1, 1, 4096], 1, [5, 1, 1]),
        Shape { flops: 2.0 * (16_u64 * 32 * 32 * 128 * 128 * 16) as f64, ..transposed },
        Shape { flops: 2.0 * (8_u64 * 3000 * 512 * 80 * 3) as f64, ..sound },
        on("max pool of 2", normal(&[64, 128, 56, 56]), |x| x.max_pool2d(Pool::new(2))),
        on("average pool of 3, stride 1", normal(&[64, 128, 55, 55]), |x| {
            x.avg_pool2d(Pool::new(3).stride(1))
        }),
        on("bilinear to 512×512", normal(&[8, 16, 256, 256]), |x| x.upsample_bilinear([512, 512], false)),
    ]
}

fn attentions(dtype: DType) -> Vec<Shape> {
    let attention = |[heads, queries, keys, width]: [usize; 4]| {
        let inputs = [queries, keys, keys].map(|tokens| typed(&[1, heads, tokens, width], dtype));
        let name = format!("{heads} heads of {width}, {queries} queries, {keys} keys");
        let shape = of(name, inputs, |x| x[0].attention(&x[1], &x[2], Attention::new()));
        Shape { flops: 4.0 * (heads * queries * keys) as f64 * width as f64, ..shape }
    };
    #[rustfmt::skip]
    let sizes = [
        [64, 1024, 1024, 64], [32, 1024, 1024, 128], [64, 1024, 1024, 32], [64, 1024, 1024, 40], [48, 1024, 1024, 80],
        [16, 1024, 1024, 256], [384, 197, 197, 64], [4096, 49, 49, 32], [64, 4096, 77, 64], [1, 4096, 4096, 64],
        [32, 1, 8192, 128], [32, 8, 8192, 128], [32, 32, 8192, 128],
    ];
    sizes.map(attention).into()
}

pub(super) fn families() -> Vec<(&'static str, Vec<Shape>)> {
    vec![
        ("elementwise", elementwise()),
        ("copies", copies()),
        ("reductions", reductions()),
        ("norms", norms()),
        ("running sums", scans()),
        ("sorts", sorts()),
        ("indexing", picks()),
        ("f32 products", products(F32)),
        ("f16 products", products(F16)),
        ("convolution", convolutions()),
        ("f32 attention", attentions(F32)),
        ("f16 attention", attentions(F16)),
    ]
}
