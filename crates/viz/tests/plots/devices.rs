//! Which path runs, what crosses to and from a GPU, and what happens when it fails.

use warpweft_runtime::{
    Error as RuntimeError, GpuConfig,
    wgpu31::{self as runtime, wgpu},
};
use warpweft_viz::{wgpu31::draw, *};

use crate::{files::decode, ways::*};

fn wave(len: usize) -> Vec<f32> {
    (0..len).map(|step| (step as f32 * 0.01).sin() * step as f32).collect()
}

fn texture(gpu: &Gpu, format: wgpu::TextureFormat, usage: wgpu::TextureUsages) -> wgpu::Texture {
    runtime::device(gpu).create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: 320, height: 200, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

fn bytes_of(gpu: &Gpu, texture: &wgpu::Texture) -> Vec<u8> {
    let bytes = Buffer::<u8>::zeros(320 * 200 * 4).unwrap();
    let target = runtime::export(gpu, &bytes).unwrap();
    let layout =
        wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(320 * 4), rows_per_image: None };
    let mut encoder = runtime::device(gpu).create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &target.buffer, layout },
        texture.size(),
    );
    runtime::queue(gpu).submit([encoder.finish()]);
    bytes.to_vec().unwrap()
}

#[test]
fn a_texture_gets_the_same_bytes_with_or_without_srgb() -> Result<()> {
    use wgpu::TextureFormat::*;
    let figure = Heatmap::new(wave(900), 30, 30)
        .title("Title")
        .color_label("label")
        .build()
        .layer(Line::new(&[3, 20]).label("a"));
    let expected = Way(None).render(figure.clone().size(320, 200))?;
    for (format, engine) in
        [(Rgba8Unorm, Engine::Auto), (Rgba8UnormSrgb, Engine::Cpu), (Bgra8UnormSrgb, Engine::Auto)]
    {
        let texture = texture(&GPU, format, wgpu::TextureUsages::RENDER_ATTACHMENT);
        let report = draw(&figure.clone().gpu(engine.clone()), &GPU, &texture, None)?;
        assert_eq!(report.gpu.is_some(), engine == Engine::Auto);
        let mut found = bytes_of(&GPU, &texture);
        found.chunks_mut(4).filter(|_| format == Bgra8UnormSrgb).for_each(|pixel| pixel.swap(0, 2));
        assert!(found.iter().zip(expected.rgba()).all(|(a, b)| a.abs_diff(*b) <= 3), "{format:?}");
    }
    Ok(())
}

#[test]
fn a_region_leaves_the_rest_and_a_wrong_texture_is_refused() -> Result<()> {
    let grey = Heatmap::new(&[128], 1, 1).colormap(greys()).color_limits(0.0, 255.0).bare(true).build();
    let target = texture(&GPU, wgpu::TextureFormat::Rgba8UnormSrgb, wgpu::TextureUsages::RENDER_ATTACHMENT);
    draw(&grey, &GPU, &target, Some([7, 9, 30, 20]))?;
    for (index, pixel) in bytes_of(&GPU, &target).chunks(4).enumerate() {
        let is_inside = (7..37).contains(&(index % 320)) && (9..29).contains(&(index / 320));
        assert_eq!(pixel, if is_inside { [128, 128, 128, 255] } else { [0; 4] });
    }
    assert!(
        draw(&grey, &GPU, &target, Some([300, 0, 30, 20])).unwrap_err().to_string().contains("no region")
    );
    let unfit = texture(&GPU, wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureUsages::COPY_DST);
    assert!(draw(&grey, &GPU, &unfit, None).unwrap_err().to_string().contains("RENDER_ATTACHMENT"));
    Ok(())
}

#[test]
fn panning_resident_data_uploads_none_of_it_and_reads_nothing() -> Result<()> {
    let gpu = open(GpuConfig::new());
    let target = texture(&gpu, wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureUsages::RENDER_ATTACHMENT);
    let data = Buffer::from_vec(wave(1 << 18));
    let plots: [Figure; 3] = [
        Scatter::new(&data, &data).color_limits(1.0, 100.0).into(),
        Heatmap::new(&data, 512, 512).color_bar(false).into(),
        Line::new(&data).into(),
    ];
    for figure in plots {
        let view = draw(&figure, &gpu, &target, None)?.view();
        let before = gpu.stats();
        draw(&figure.view(&view.zoom(3.0, [100.0, 100.0]).pan(10.0, 5.0)), &gpu, &target, None)?;
        let after = gpu.stats();
        // The edges of pixels, a colour map and the labels.
        assert!(after.uploaded - before.uploaded < 16 << 10, "{}", after.uploaded - before.uploaded);
        assert_eq!(after.downloaded, before.downloaded);
    }
    Ok(())
}

#[test]
fn ten_times_the_data_streams_through_the_same_memory() -> Result<()> {
    let gpu = open(GpuConfig::new().memory_budget(4 << 20));
    let chunk = wave(50_000);
    let peak = |chunks: usize| {
        let stream = Stream::new(|sink| Ok((0..chunks).try_for_each(|_| sink.push(&[(&chunk).into()]))?));
        let plot = Scatter::new(stream.column(0), stream.column(0)).bare(true).size(50, 40).keep_grids(true);
        gpu.trim()?;
        let image = plot.gpu(&gpu).fallback(false).build().render()?;
        assert_eq!(
            image.report().grid().unwrap().values().iter().sum::<f64>(),
            (chunks * chunk.len()) as f64
        );
        Ok::<_, Error>(gpu.stats().memory.peak_live)
    };
    assert_eq!(peak(4)?, peak(40)?);
    // So does a vector that is larger than the whole budget.
    let long = Line::new(wave(1_500_000)).bare(true).size(50, 40);
    assert!(
        difference(&long.clone().gpu(&gpu).fallback(false).build().render()?, &Way(None).render(long)?) <= 1
    );
    Ok(())
}

#[test]
fn the_cpu_stands_in_when_the_gpu_fails_part_way() -> Result<()> {
    let (gpu, chunk) = (open(GpuConfig::new()), wave(20_000));
    let stream = Stream::new(|sink| {
        sink.push(&[(&chunk).into()])?;
        runtime::device_lost(&gpu, "unplugged");
        Ok(sink.push(&[(&chunk).into()])?)
    });
    let figure = Histogram::new(stream.column(0)).range(-1e4, 1e4).gpu(&gpu).build();
    let image = figure.render()?;
    assert!(image.report().gpu.is_none() && image.report().fallback.as_ref().unwrap().contains("unplugged"));
    assert_eq!(difference(&image, &Way(None).render(figure.clone())?), 0);
    assert!(matches!(figure.fallback(false).render(), Err(Error::Runtime(RuntimeError::DeviceLost(_)))));

    // A picture beyond a binding is drawn from data that only the GPU has.
    let large = Line::new(Buffer::upload(&BASELINE, &chunk)?).size(800, 600).build().render()?;
    assert!(large.report().fallback.is_some());
    assert_eq!(difference(&large, &Way(None).render(Line::new(&chunk))?), 0);
    Ok(())
}

#[test]
fn auto_follows_the_data() -> Result<()> {
    let small = wave(1000);
    let report =
        |data: Data| Line::new(data).size(200, 150).build().render().map(|image| image.report().clone());
    let on_host = report((&small).into())?;
    assert_eq!((on_host.gpu, on_host.fallback), (None, None));
    assert_eq!(report(Buffer::upload(&GPU, &small)?.into())?.gpu.as_ref(), Some(&GPU.info().name));
    let asked = Line::new(&small).gpu(true).build().render()?;
    assert_ne!(asked.report().gpu.is_some(), asked.report().fallback.is_some());
    Ok(())
}

#[test]
fn a_batch_draws_the_same_files_in_fewer_submits() -> Result<()> {
    let (gpu, data) = (open(GpuConfig::new()), wave(400));
    let kinds: [Figure; 4] = [
        Heatmap::new(&data, 20, 20).into(),
        Line::new(&data).into(),
        Histogram::new(&data).into(),
        Scatter::new(&data, &data).into(),
    ];
    let figures: Vec<Figure> = (0..24)
        .map(|index| kinds[index % 4].clone().title(index.to_string()).gpu(&gpu).fallback(false))
        .collect();
    let singly =
        figures.iter().map(|figure| figure.clone().size(200, 150).render()).collect::<Result<Vec<_>>>()?;
    let (alone, batch) = (gpu.stats().submissions, figures.into_iter().fold(Batch::new(), Batch::add));
    let files = batch.render_all(200, 150)?;
    assert!(
        gpu.stats().submissions - alone <= alone / 3,
        "{} after {alone}",
        gpu.stats().submissions - alone
    );
    assert!(
        files.len() == 24
            && files.iter().zip(&singly).all(|(file, image)| decode(file.bytes()).1 == image.rgba())
    );

    let message = batch.add(Heatmap::new(&data, 3, 3)).render_all(200, 150).unwrap_err().to_string();
    assert!(message.starts_with("figure 24 of the batch: a matrix"), "{message}");
    assert!(Batch::new().render_all(200, 150)?.is_empty());
    Ok(())
}

#[test]
fn the_async_forms_give_the_same() -> Result<()> {
    let figure = Line::new(wave(100)).size(200, 150).gpu(&*GPU).build();
    assert_eq!(difference(&pollster::block_on(figure.render_async())?, &figure.render()?), 0);
    let files =
        pollster::block_on(Batch::new().add(figure.clone()).format(Format::Svg).render_all_async(200, 150))?;
    assert_eq!(files[0].bytes(), pollster::block_on(figure.encode_async(Format::Svg))?.bytes());
    Ok(())
}
