//! Each limit that the manual states, tried just within and beyond, under a cap on the heap and on time.

use std::error::Error;
use std::io::{Cursor, Read, repeat};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{fs, path::Path};

use warpweft_expr::{
    Axis, Camera, Curve, Evaluator, Expr, Formula, Inputs, Mask, Shape, Surface, Tier, View,
};
use warpweft_io::table::{Options, Table};
use warpweft_io::{Array, ElementType, gguf, npy, safetensors};
use warpweft_models::vision::{Classifier, Image};
use warpweft_models::whisper::Audio;
use warpweft_models::{LanguageModel, Message, ModelFiles, llama};
use warpweft_primitives::{Operator, Predicate, Sort, argmax};
use warpweft_runtime::{Buffer, Gpu, GpuConfig, Kernel};
use warpweft_shader_cache::{Bundle, CacheConfig, Manifest, SecretKey, Threads, Trust};
use warpweft_tensor::{Conv, DType, Device, KvCache, KvFormat, Pool, Quantization, Tensor, Weights};
use warpweft_viz::{Contours, Figure, Heatmap, Histogram, Line, Scatter};

use crate::memory::HEAP;
use crate::{MODELS, is_alone, within};

/// What one try may add to the heap, its input included, and how long it may take.
const MOST_BYTES: usize = 1 << 30;
const MOST_SECONDS: u64 = 60;

type Tried = Result<(), Box<dyn Error + Send + Sync>>;

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::open().unwrap());
/// With bindings of 64 KiB.
static SMALL: LazyLock<Gpu> = LazyLock::new(|| GpuConfig::new().max_binding_bytes(64 << 10).open().unwrap());

/// Tries each size that `works`, and each that is `refused` with a message that mentions `cause`.
#[track_caller]
fn limit(works: &[usize], refused: &[usize], cause: &str, attempt: fn(usize) -> Tried) {
    for &size in works.iter().chain(refused) {
        HEAP.set_limit(HEAP.allocated() + MOST_BYTES).unwrap();
        let start = Instant::now();
        let error = within(MOST_SECONDS, move || attempt(size)).err().map(|error| error.to_string());
        println!(
            "{:6.2} s  {size}: {:.200}",
            start.elapsed().as_secs_f64(),
            error.as_deref().unwrap_or("works")
        );
        let is_right =
            error.map_or(works.contains(&size), |error| refused.contains(&size) && error.contains(cause));
        assert!(is_right, "expected {works:?} to work, and {refused:?} to fail for {cause:?}");
    }
}

fn tried<T, E: Error + Send + Sync + 'static>(result: Result<T, E>) -> Tried {
    Ok(result.map(drop)?)
}

fn numbered(count: usize, each: impl Fn(usize) -> String) -> String {
    (0..count).map(each).collect()
}

fn kernel(declarations: &str, body: &str) -> Tried {
    tried(Kernel::new(
        &GPU,
        "limit",
        &format!("{declarations} @compute @workgroup_size(1) fn main() {{ {body} }}"),
    ))
}

#[test]
fn of_the_runtime() {
    if !is_alone() {
        return;
    }
    limit(&[(4 << 20) - 100], &[4 << 20], "4 MiB", |bytes| kernel(&" ".repeat(bytes), ""));
    limit(&[4000], &[4097, 100_000], "4096", |count| {
        kernel(&numbered(count, |n| format!("const c{n} = 1;")), "")
    });
    limit(&[1000], &[1025, 1_000_000], "1024", |depth| {
        kernel("", &format!("var x = 1; x = x{};", "+x".repeat(depth)))
    });
    limit(&[50], &[1025, 1_000_000], "1024", |depth| {
        kernel("", &format!("_ = {}1{};", "(".repeat(depth), ")".repeat(depth)))
    });
    limit(&[8], &[9], "8", |count| {
        let uniforms = numbered(count, |n| format!("@group(0) @binding({n}) var<uniform> u{n}: f32;"));
        kernel(&uniforms, &numbered(count, |n| format!("_ = u{n};")))
    });
    limit(&[1024], &[1025], "16 KiB", |len| {
        kernel(&format!("@group(0) @binding(0) var<uniform> u: array<vec4<f32>, {len}>;"), "_ = u[0];")
    });
    limit(&[16 << 10], &[(16 << 10) + 1], "binding", |len| {
        let wgsl = "@group(0) @binding(0) var<storage, read_write> a: array<u32>;
            @compute @workgroup_size(1) fn main() { a[0] = 1u; }";
        tried(
            Kernel::new(&SMALL, "limit", wgsl)?
                .threads(1)
                .bind("a", &Buffer::<u32>::zeros(len as u64)?)
                .run(),
        )
    });
    limit(&[1 << 20], &[1 << 40, 1 << 60], "budget", |len| {
        tried(Buffer::<u8>::zeros(len as u64)?.to_gpu(&GPU))
    });
}

#[test]
fn of_primitives() {
    if !is_alone() {
        return;
    }
    limit(&[64], &[68], "64", |bytes| {
        let item = format!("array<u32, {}>", bytes / 4);
        let wgsl = format!(
            "fn identity() -> {item} {{ return {item}(); }} fn combine(a: {item}, b: {item}) -> {item} {{ return b; }}"
        );
        if bytes == 64 {
            tried(Operator::<[u32; 16]>::new(&wgsl))
        } else {
            tried(Operator::<[u32; 17]>::new(&wgsl))
        }
    });
    limit(&[256], &[384], "256", |bytes| {
        let wgsl = format!("fn keep(item: array<u32, {}>) -> bool {{ return true; }}", bytes / 4);
        if bytes == 256 {
            tried(Predicate::<[u32; 64]>::new(&wgsl))
        } else {
            tried(Predicate::<[u32; 96]>::new(&wgsl))
        }
    });
    limit(&[], &[1 << 32], "4294967295", |len| {
        let keys = Buffer::<u32>::zeros(len as u64)?;
        tried(Sort::new().keys(&keys, &Buffer::zeros(len as u64)?).execute(&GPU))
    });
    limit(&[], &[1 << 32], "4294967295", |len| {
        tried(argmax(&Buffer::<u32>::zeros(len as u64)?, &Buffer::zeros(1)?).execute(&GPU))
    });
}

fn ones(shape: &[usize], device: &Device) -> warpweft_tensor::Result<Tensor> {
    Tensor::ones(shape, DType::F32, device)
}

#[test]
fn of_tensors() {
    if !is_alone() {
        return;
    }
    limit(&[32], &[33, 1_000_000], "32", |axes| tried(ones(&vec![1; axes], &Device::cpu())?.sum(..)?.eval()));
    limit(&[1 << 31], &[1 << 32], "2^32", |len| tried(Tensor::rand([len], &Device::cpu())));
    limit(&[1 << 31], &[1 << 32], "2^32", |len| tried(Tensor::arange(0, len as i64, 1, &Device::cpu())));
    limit(&[], &[1 << 32], "2^32", |len| tried(ones(&[len], &Device::cpu())?.argsort(0, false)));
    limit(&[], &[1 << 32], "2^32", |len| {
        let (x, at) = (ones(&[len], &Device::cpu())?, Tensor::full([1], 0u32, &Device::cpu())?);
        tried(x.scatter(0, &at, 2.0))
    });
    limit(&[], &[1 << 40], "out of host memory", |len| tried(ones(&[len], &Device::cpu())?.to_vec::<f32>()));
    limit(&[], &[1 << 40], "budget", |len| tried(ones(&[len], &GPU.clone().into())?.to_vec::<f32>()));
    limit(&[64], &[129], "binding", |side| {
        let device = SMALL.clone().into();
        tried(
            ones(&[1, side, 4], &device)?
                .conv1d(&ones(&[side, side, 2], &device)?, None, Conv::new())?
                .eval(),
        )
    });
    limit(&[(1 << 30) - 1], &[1 << 30], "2^30", |stride| {
        let x = ones(&[1, 1, 4], &Device::cpu())?;
        tried(x.conv1d(&x, None, Conv::new().stride(stride))?.eval())
    });
    limit(&[32_768], &[32_769], "32768", |taps| {
        tried(ones(&[1, 1, taps], &Device::cpu())?.max_pool1d(Pool::new(taps))?.eval())
    });
    limit(&[64], &[65, 100_000], "64", |count| {
        tried(Tensor::einsum(&vec!["i"; count].join(","), vec![ones(&[2], &Device::cpu())?; count])?.eval())
    });
    limit(&[256], &[12, 264], "256", |width| {
        tried(KvCache::new(1, [1, 1, width], KvFormat::F16, &Device::cpu()))
    });
    limit(&[8], &[1 << 20], "binding", |tokens| {
        tried(KvCache::new(1, [1, 1, 64], KvFormat::F16, &SMALL.clone().into())?.reserve(tokens))
    });
    limit(&[16 << 10], &[(16 << 10) + 32], "binding", |row| {
        tried(Weights::new(&ones(&[2, row], &SMALL.clone().into())?))
    });
    limit(&[64], &[48], "32", |row| {
        tried(Weights::quantize(&vec![1.0; row], Quantization::Q4_0, [1, row], &Device::cpu()))
    });
}

fn gguf(value: &[u8], file_bytes: u64) -> Tried {
    let file = [
        b"GGUF",
        &3u32.to_le_bytes()[..],
        &0u64.to_le_bytes(),
        &1u64.to_le_bytes(),
        &1u64.to_le_bytes(),
        b"k",
        value,
    ];
    tried(gguf::Header::parse(&file.concat(), file_bytes))
}

fn table(file: impl Read + Send + 'static) -> Tried {
    let table = Table::from_reader(file, &Options::new().delimiter(b','))?;
    let first = table.columns()[0].clone();
    tried(table.read(&[], &[&first])?.collect::<Result<Vec<_>, _>>())
}

#[test]
fn of_files() {
    if !is_alone() {
        return;
    }
    limit(&[64], &[65], "64", |axes| tried(Array::new(ElementType::U8, vec![1; axes], vec![0])));
    limit(&[65_535], &[65_536, 1 << 31], "65535", |bytes| {
        let start = [
            b"\x93NUMPY\x02\x00",
            &(bytes as u32).to_le_bytes()[..],
            b"{'descr':'|u1','fortran_order':False,'shape':()}",
        ];
        tried(npy::read(Cursor::new(start.concat()).chain(repeat(b' '))))
    });
    limit(&[16 << 20], &[(16 << 20) + 1], "16777216", |bytes| {
        let file = [&(bytes as u64).to_le_bytes()[..], b"{}", &vec![b' '; bytes - 2]].concat();
        tried(safetensors::Reader::new(Cursor::new(file)))
    });
    limit(&[60 << 20], &[64 << 20, 1 << 39], "header", |bytes| {
        gguf(&[&8u32.to_le_bytes()[..], &(bytes as u64).to_le_bytes()].concat(), 1 << 40)
    });
    limit(&[(1 << 22) - 1], &[(1 << 22) + 1], "4194304", |items| {
        gguf(
            &[&9u32.to_le_bytes()[..], &0u32.to_le_bytes(), &(items as u64).to_le_bytes(), &vec![0; items]]
                .concat(),
            1 << 40,
        )
    });
    limit(&[4], &[5, 1_000_000], "4 deep", |depth| {
        let nested = [&9u32.to_le_bytes()[..], &1u64.to_le_bytes()].concat().repeat(depth - 1);
        gguf(&[&9u32.to_le_bytes()[..], &nested, &[0; 12]].concat(), 1 << 40)
    });
    limit(&[15 << 20], &[17 << 20, 1 << 50], "16 MiB", |bytes| {
        table(b"a,b\n1,2\n3,".chain(repeat(b'x').take(bytes as u64)))
    });
    limit(&[1_000_000], &[1_100_000], "cells", |cells| {
        table(Cursor::new(format!("1{}\n", ",1".repeat(cells - 1)).repeat(2)))
    });
}

fn sum_of_variables(count: usize) -> warpweft_expr::Result<Formula> {
    (0..count).map(|n| Expr::var(format!("v{n}"))).sum::<Expr>().try_into()
}

fn ball() -> warpweft_expr::Result<Shape> {
    Shape::new(&Formula::parse("hypot(x, y, z) - 1")?, None)
}

#[test]
fn of_formulas() {
    if !is_alone() {
        return;
    }
    limit(&[1_000_000], &[], "", |depth| {
        tried(Formula::parse(&format!("{}x{}", "sin(".repeat(depth), ")".repeat(depth)))?.at(&[1.0]))
    });
    limit(&[2_000_000], &[2_100_000, 50_000_000], "4194304", |terms| {
        tried(Formula::parse(&format!("x{}", "+x".repeat(terms))))
    });
    limit(&[100_000], &[1_390_000], "4194304", |depth| {
        tried(Formula::parse(&format!("{}x{}", "tan(".repeat(depth), ")".repeat(depth)))?.derivative("x"))
    });
    limit(&[16], &[21, 1000], "1048576", |levels| {
        let doubling = numbered(levels, |n| format!("f{}(t) = f{n}(f{n}(t))\n", n + 1));
        tried(Formula::parse(&format!("f0(t) = sin(t)\n{doubling}f{levels}(x)")))
    });
    limit(&[1000], &[1 << 16, 1 << 40], "4294967295", |side| {
        let axis = Axis::centers(0.0..1.0, side as u64);
        tried(
            Evaluator::new(&Formula::parse("x y")?, None)?
                .run(&Inputs::<f32>::new().axis("x", axis).axis("y", axis)),
        )
    });
    limit(&[255], &[256], "255", |count| tried(sum_of_variables(count)?.to_wgsl("f")));
    limit(&[], &[256], "255", |count| {
        tried(Evaluator::new(&sum_of_variables(count)?, &*GPU)?.pin(Tier::Compiled))
    });
    limit(&[], &[1100], "8192", |sines| {
        let formula = Formula::parse(&format!("{}x{}", "sin(".repeat(sines), ")".repeat(sines)))?;
        tried(Evaluator::new(&formula, &*GPU)?.pin(Tier::Compiled))
    });
    limit(&[32_768], &[32_769], "32768", |side| tried(ball()?.render(&Mask::new(View::new(side as u32, 2)))));
    limit(&[32_768], &[32_769], "32768", |steps| {
        tried(ball()?.render(
            &Surface::new(Camera::orthographic([0.0, 0.0, 3.0], [0.0; 3], 2.0), 2, 2).steps(steps as u32),
        ))
    });
    limit(&[16], &[17], "16", |reach| {
        tried(ball()?.render(&Curve::new(View::new(8, 8)).reach(reach as f32)))
    });
}

fn draw<'a>(figure: impl Into<Figure<'a>>) -> Tried {
    tried(figure.into().gpu(false).render())
}

fn ramp(len: usize) -> Vec<f64> {
    (0..len).map(|at| at as f64).collect()
}

#[test]
fn of_plots() {
    if !is_alone() {
        return;
    }
    limit(&[32_768], &[32_769], "32768", |width| draw(Line::new(ramp(3)).size(width as u32, 100)));
    limit(&[4096], &[16_385], "268435456", |side| draw(Line::new(ramp(3)).size(side as u32, side as u32)));
    limit(&[], &[16_384], "out of host memory", |side| {
        draw(Heatmap::new(ramp(4), 2, 2).size(side as u32, side as u32))
    });
    limit(&[], &[1 << 31], "2147483647", |rows| {
        draw(Heatmap::new(Buffer::<u8>::zeros(rows as u64)?, rows, 1))
    });
    limit(&[200_000], &[200_001], "200000", |len| draw(Scatter::new(ramp(len), ramp(len)).markers(true)));
    limit(&[256], &[257], "256", |count| {
        draw(Scatter::new(ramp(3), ramp(3)).categories(ramp(3), (0..count).map(|n| n.to_string())))
    });
    limit(&[256], &[257], "256", |count| draw(Contours::new(ramp(400), 20, 20).levels(ramp(count))));
    limit(&[1 << 20], &[(1 << 20) + 1, 1 << 50], "1048576", |bins| {
        draw(Histogram::new(ramp(100)).bins(bins))
    });
    limit(&[32], &[33, 1 << 40], "1024", |side| {
        draw(Figure::grid(side, side, [Line::new(ramp(3))]).size(4000, 4000))
    });
    limit(&[1_000_000], &[], "", |len| {
        let scribble: Vec<f64> = (0..len).map(|at| (at as f64 * 1e-2).sin()).collect();
        let svg = Line::new(ramp(len)).x(scribble).gpu(false).build().encode(warpweft_viz::Format::Svg)?;
        assert!(String::from_utf8_lossy(svg.bytes()).contains("<image"));
        Ok(())
    });
}

#[test]
fn of_the_cache() {
    if !is_alone() {
        return;
    }
    limit(&[64 << 20], &[(64 << 20) + 1], "64 MiB", |bytes| {
        let empty = Manifest::new().to_json();
        tried(Manifest::from_json(&(" ".repeat(bytes - empty.len()) + &empty)))
    });
    limit(&[65_536], &[65_537], "65536", |count| {
        let shaders: Vec<_> =
            (0..count).map(|n| format!(r#"{{"source": {{"label": "", "wgsl": "{n}"}}}}"#)).collect();
        tried(Manifest::from_json(&format!(
            r#"{{"format": "warpweft-manifest", "version": 1, "shaders": [{}]}}"#,
            shaders.join(",")
        )))
    });
    limit(&[15 << 20], &[16 << 20], "16 MiB", |bytes| {
        let (key, manifest) = (SecretKey::generate()?, Manifest::new().with_wgsl("long", &" ".repeat(bytes)));
        tried(
            Trust::new()
                .key(key.public())
                .verify(&Bundle::new(manifest).sign(&key, Duration::from_secs(3600))),
        )
    });
    limit(&[256], &[0, 257], "256", |count| {
        tried(CacheConfig::new().persistent(false).threads(Threads::Exactly(count)).open(GpuConfig::new()))
    });
}

/// The tiny Llama, after `change` to a copy of its folder.
fn llama(
    change: impl FnOnce(&Path) -> std::io::Result<()>,
) -> Result<LanguageModel, Box<dyn Error + Send + Sync>> {
    let folder = tempfile::tempdir()?;
    for entry in fs::read_dir(format!("{MODELS}/llama"))?.flatten() {
        fs::copy(entry.path(), folder.path().join(entry.file_name()))?;
    }
    change(folder.path())?;
    Ok(LanguageModel::load(&ModelFiles::folder(&folder)?, &Device::cpu(), &llama::Options::new())?)
}

fn templated(template: String) -> Tried {
    tried(
        llama(|folder| fs::write(folder.join("chat_template.jinja"), template))?
            .prompt(&[Message::new("user", "hello")]),
    )
}

#[test]
fn of_models() {
    if !is_alone() {
        return;
    }
    limit(&[], &[(128 << 20) + 1, 1 << 36], "134217728", |bytes| {
        llama(|folder| fs::File::create(folder.join("tokenizer.json"))?.set_len(bytes as u64)).map(drop)
    });
    limit(&[10], &[200_000], "context", |words| {
        tried(llama(|_| Ok(()))?.conversation()?.complete(&"the ".repeat(words)))
    });
    limit(&[10], &[100_000], "template", |turns| {
        templated(format!(
            "{{% for a in range({turns}) %}}{{% for b in range({turns}) %}}{{% endfor %}}{{% endfor %}}"
        ))
    });
    limit(&[10], &[100_000], "template", |turns| {
        templated(format!("{{% for a in range({turns}) %}}{{{{ 'a' * {turns} }}}}{{% endfor %}}"))
    });
    limit(&[4], &[60], "template", |turns| {
        templated(format!(
            "{{% set s = namespace(s='a') %}}{{% for a in range({turns}) %}}{{% set s.s = s.s ~ s.s %}}{{% endfor %}}"
        ))
    });
    limit(&[], &[16_385, 65_535], "pixels", |side| {
        let mut jpeg = fs::read(format!("{MODELS}/cat.jpg"))?;
        let frame = jpeg.windows(2).rposition(|marker| marker == [0xff, 0xc0]).unwrap();
        jpeg[frame + 5..frame + 9].copy_from_slice(&(side as u16).to_be_bytes().repeat(2));
        tried(Image::decode(&jpeg))
    });
    limit(&[2000], &[2_000_000], "long and thin", |long| {
        let model = Classifier::load(&ModelFiles::folder(format!("{MODELS}/resnet"))?, &Device::cpu())?;
        let images = [(2, long), (long, 2)]
            .map(|(width, height)| Image::from_rgb(width as u32, height as u32, vec![9; 6 * long]));
        tried(model.classify(&images.into_iter().collect::<Result<Vec<_>, _>>()?))
    });
    limit(&[16_000], &[1, 1 << 31], "rate", |rate| {
        tried(Audio::from_samples(&vec![0.0; 100_000], rate as u32))
    });
}
