//! Writes the manual's gallery into a folder. `cargo xtask gallery` runs it, and the snapshot tests compare with it.

mod data;
mod figures;

use std::{error::Error, fs::File, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: gallery FOLDER")?);
    std::fs::create_dir_all(&folder)?;
    for (name, figure) in figures::ALL {
        let image = figure().gpu(false).render()?;
        // These files are kept in the repository, so they are worth compressing slowly.
        let path = folder.join(name).with_extension("png");
        let mut encoder = png::Encoder::new(File::create(&path)?, image.width(), image.height());
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::High);
        encoder.write_header()?.write_image_data(image.rgba())?;
        println!("{}", path.display());
    }
    Ok(())
}
