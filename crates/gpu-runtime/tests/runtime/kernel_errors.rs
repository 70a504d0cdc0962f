//! Mistakes in a user's WGSL, or in what is bound to it, are errors that point at the line.

use std::fmt::Debug;

use warpweft_runtime::{Buffer, Error, Gpu, GpuConfig, Kernel, Result};

use crate::sample_kernels::{ACCUMULATE, AFFINE, Accumulate, Affine};
use crate::{Outcome, count, refused};

on_both_profiles!(
    a_bad_binding_quotes_its_variable,
    a_scalar_uniform_has_its_type,
    overrides_and_workgroup_sizes_quote_their_lines,
    a_written_buffer_is_bound_once,
    invalid_source_quotes_its_line,
    a_source_must_fit_the_device,
    features_follow_the_capabilities,
    absurd_source_is_refused,
    long_but_sane_source_works,
);

/// Asserts that `result` is a shader error about `cause`, which quotes `line` of `source`.
#[track_caller]
fn assert_blames<T: Debug>(result: Result<T>, cause: &str, source: &str, line: Option<u32>) {
    let error = refused(result, cause);
    assert!(matches!(error, Error::Shader { line: found, .. } if found == line), "{error:?}");
    let quote = line.map_or("", |line| source.lines().nth(line as usize - 1).unwrap().trim());
    assert!(error.to_string().contains(quote), "{error}");
}

fn assert_works(gpu: &Gpu) -> Outcome {
    let buffer = Buffer::from_vec(count(3));
    Affine::new(gpu)?.run(&buffer, 2, 1)?;
    assert_eq!(buffer.to_vec()?, [1, 3, 5]);
    Ok(())
}

fn a_bad_binding_quotes_its_variable(config: GpuConfig) -> Outcome {
    let gpu = config.max_binding_bytes(1024).open()?;
    let (kernel, data) = (Affine::new(&gpu)?, Buffer::from_vec(count(4)));
    let (bare, good) = (|| kernel.0.threads(4), || kernel.call(&data, 1, 1));
    let cases = [
        (good().bind("date", &data), "it has no `date`; it has `data`, `terms`", None),
        (bare().uniform("terms", &[1u32, 1]), "`data` was given no value", Some(2)),
        (bare().bind("data", &data), "`terms` was given no value", Some(3)),
        (good().bind("data", &data.cast::<f32>()?), "a buffer of f32", Some(2)),
        (good().bind("data", &data.cast::<[u32; 2]>()?), "8 bytes each", Some(2)),
        (good().bind("data", &data.slice(..0)?), "needs at least 4 bytes", Some(2)),
        (good().bind("data", &data.cast::<u8>()?.slice(1..9)?), "multiples of 4", Some(2)),
        (good().bind("data", &Buffer::<u32>::zeros(512)?), "a binding holds 1 KiB", Some(2)),
        (good().uniform("data", &1u32), "is a storage buffer", Some(2)),
        (good().bind("terms", &data), "is a uniform", Some(3)),
        (good().uniform("terms", &1u32), "is 8 bytes, but u32 is 4", Some(3)),
    ];
    for (call, cause, line) in cases {
        assert_blames(call.run(), cause, AFFINE, line);
    }
    assert_eq!((data.to_vec()?, gpu.stats().dispatches), (count(4), 0));
    assert_works(&gpu)
}

fn a_scalar_uniform_has_its_type(config: GpuConfig) -> Outcome {
    let source = "@group(0) @binding(0) var<uniform> scale: f32;
        @group(0) @binding(1) var<storage, read_write> out: f32;
        @compute @workgroup_size(1) fn main() { out = scale; }";
    let (kernel, out) = (Kernel::new(&config.open()?, "scale", source)?, Buffer::<f32>::zeros(1)?);
    let call = || kernel.threads(1).bind("out", &out);
    assert_blames(call().uniform("scale", &2).run(), "a value of type i32", source, Some(1));
    call().uniform("scale", &2f32).run()?;
    assert_eq!(out.to_vec()?, [2.0]);
    Ok(())
}

fn overrides_and_workgroup_sizes_quote_their_lines(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    for (source, cause) in [
        ("\noverride k: f32;\n@compute @workgroup_size(1) fn main() { _ = k; }", "`k` needs a default"),
        ("\n@compute @workgroup_size(0)\nfn main() {}", "size"),
        ("\n@compute @workgroup_size(4096)\nfn main() {}", "4096 threads"),
    ] {
        assert_blames(Kernel::new(&gpu, "bad", source), cause, source, Some(2));
    }
    Ok(())
}

fn a_written_buffer_is_bound_once(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let (kernel, data) = (Accumulate::new(&gpu)?, Buffer::from_vec(count(128)));
    for (source, sums) in [(data.clone(), data.clone()), (data.slice(..64)?, data.slice(64..)?)] {
        assert_blames(kernel.call(&source, &sums).run(), "cannot also be `source`", ACCUMULATE, Some(3));
    }
    assert_works(&gpu)
}

fn invalid_source_quotes_its_line(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let texture = "@group(0) @binding(2) var image: texture_2d<u32>; fn width() -> u32 { return textureDimensions(image).x; }";
    let cases = [
        (AFFINE.replace("terms.y;", "terms.y"), "expected", Some(7)),
        (AFFINE.replace("terms.y", "trems.y"), "trems", Some(7)),
        (AFFINE.replace("terms.y", "1.5f"), "", Some(7)),
        (AFFINE.replace("read_write", "read"), "", Some(7)),
        (AFFINE.replace("(0) @binding(1)", "(1) @binding(1)"), "@group(0)", Some(3)),
        (AFFINE.replace("@binding(1)", "@binding(0)"), "", Some(3)),
        (AFFINE.replace("terms.y", "width()") + "\n" + texture, "texture", Some(9)),
        (format!("{AFFINE} @compute @workgroup_size(1) fn other() {{}}"), "this has 2", None),
        (String::new(), "this has 0", None),
        (format!("override size = 1u; {}", AFFINE.replace("(64)", "(size)")), "override", Some(5)),
        ("é\0".into(), "", Some(1)),
    ];
    for (source, cause, line) in cases {
        let result = Kernel::new(&gpu, "mine", &source);
        refused(result.clone(), "shader `mine`");
        assert_blames(result, cause, &source, line);
    }
    // Only creating the pipeline finds this division by zero. It must say so again when asked again.
    let late = format!("override term = 0u; {}", AFFINE.replace("terms.y", "(1u / term)"));
    for _ in 0..2 {
        assert!(matches!(
            refused(Kernel::new(&gpu, "mine", &late), "Division by zero"),
            Error::Shader { .. }
        ));
    }
    assert_works(&gpu)
}

fn a_source_must_fit_the_device(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let main =
        |items: &str, body: &str| format!("{items} @compute @workgroup_size(1) fn main() {{ {body} }}");
    let many = |count: u32, space: &str| {
        let items: String =
            (0..count).map(|n| format!("@group(0) @binding({n}) var<{space}> v{n}: u32;")).collect();
        main(&items, &(0..count).map(|n| format!("let x{n} = v{n};")).collect::<String>())
    };
    let cases = [
        (AFFINE.replace("(64)", "(1024, 1024)"), "threads in a workgroup"),
        (main("var<workgroup> tile: array<u32, 1000000>;", "tile[0] = 1;"), "workgroup memory"),
        (main("@group(0) @binding(0) var<uniform> t: array<vec4<u32>, 2000>;", "let x = t[0];"), "16 KiB"),
        (many(9, "uniform"), "9 uniforms"),
        (many(gpu.capabilities().max_storage_buffers.min(1000) + 1, "storage"), "shader `greedy`"),
    ];
    for (source, cause) in cases {
        assert!(matches!(refused(Kernel::new(&gpu, "greedy", &source), cause), Error::Shader { .. }));
    }
    assert_works(&gpu)
}

fn features_follow_the_capabilities(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let caps = gpu.capabilities();
    let cases = [
        ("enable f16;", "u32(f16(terms.y))", caps.f16),
        ("", "u32(i64(terms.y))", caps.i64),
        ("", "subgroupMax(terms.y)", caps.subgroups.is_some()),
        ("enable subgroups;", "subgroupMax(terms.y)", caps.subgroups.is_some()),
        // Packed halves are core WGSL.
        ("", "u32(unpack2x16float(pack2x16float(vec2(f32(terms.y)))).x)", true),
    ];
    for (directive, term, available) in cases {
        let kernel =
            Kernel::new(&gpu, "optional", &format!("{directive}{}", AFFINE.replace("terms.y", term)));
        assert_eq!(kernel.is_ok(), available, "{term}: {kernel:?}");
        if let Ok(kernel) = kernel {
            let buffer = Buffer::zeros(64)?;
            Affine(kernel).run(&buffer, 1, 5)?;
            assert_eq!(buffer.to_vec()?, [5; 64]);
        }
    }
    Ok(())
}

fn long_but_sane_source_works(config: GpuConfig) -> Outcome {
    let items = format!("/* {} */ const TABLE = array({});", "(/**/".repeat(2000), "-1, ".repeat(2000));
    let statements = format!(
        "let one = terms.x; var sum = 0u; {} if one == 0 {{}} {} else {{ sum += u32(-TABLE[1999]); }}",
        "sum += one;".repeat(1500),
        "else if one == 2 {}".repeat(100)
    );
    let source = AFFINE.replace("if id.x", &format!("{statements} if id.x"));
    let source = source.replace("terms.y", &format!("sum{}", " + one".repeat(1000))) + &items;
    let buffer = Buffer::zeros(1)?;
    Affine(Kernel::new(&config.open()?, "long", &source)?).run(&buffer, 1, 0)?;
    assert_eq!(buffer.to_vec()?, [2501]);
    Ok(())
}

/// Compilers recurse, and a stack overflow cannot be caught.
fn absurd_source_is_refused(config: GpuConfig) -> Outcome {
    const DEEP: usize = 50_000;
    let gpu = config.open()?;
    let term = |term: String| AFFINE.replace("terms.y", &term);
    let statement = |statement: String| AFFINE.replace("if id.x", &format!("{statement} if id.x"));
    let nest =
        |open: &str, core: &str, close: &str| format!("{}{core}{}", open.repeat(DEEP), close.repeat(DEEP));
    let chain = |link: fn(usize, usize) -> String| (0..DEEP).map(|n| link(n, n + 1)).collect::<String>();
    let sources = [
        format!("{AFFINE}{}", " ".repeat(5 << 20)),
        term(nest("(", "terms.y", ")")),
        term(nest("abs(", "terms.y", ")")),
        term(nest("~", "terms.y", "")),
        term(nest("", "terms.y", " + id.x")),
        term(nest("", "terms", ".xy") + ".y"),
        term(nest("", "terms.y", " + /* ; */ id.x // ,\n")),
        term(nest("", "data", "[0]")),
        term(nest("a<b, ", "c", ">") + "()"),
        statement(nest("{", "", "}")),
        statement(nest("", "if id.y == 1 {}", " else if id.y == 2 {}")),
        statement(format!("var deep: {};", nest("array<", "u32", ", 1>"))),
        term("f0()".into())
            + &chain(|n, next| format!("fn f{n}() -> u32 {{ return f{next}(); }}\n"))
            + &format!("fn f{DEEP}() -> u32 {{ return 1; }}"),
        term("c0".into())
            + &chain(|n, next| format!("const c{n} = c{next};\n"))
            + &format!("const c{DEEP} = 1u;"),
    ];
    for (index, source) in sources.iter().enumerate() {
        let result = Kernel::new(&gpu, "absurd", source);
        assert!(matches!(result, Err(Error::Shader { .. })), "case {index}: {result:?}");
    }
    assert_works(&gpu)
}
