//! A process that ends with its device open, at any moment of its work, ends cleanly.

use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use warpweft_tensor::{Device, Gpu, Result, Tensor};

const DELAY: &str = "EXIT_AFTER_MILLISECONDS";

fn work(device: &Device, rows: usize, reads: bool) -> Result<()> {
    loop {
        let a = Tensor::randn([rows, 64], device)?;
        let result = a.matmul(&a.t()?)?.softmax(-1)?.eval()?;
        if reads { result.to_vec::<f32>().map(drop)? } else { device.as_gpu().unwrap().flush()? }
    }
}

fn main() {
    if let Ok(delay) = env::var(DELAY) {
        let device = Device::from(thread::spawn(Gpu::open).join().unwrap().unwrap());
        for index in 0..4 {
            let device = device.clone();
            thread::spawn(move || work(&device, 64 + 17 * index, index % 2 == 0).unwrap());
        }
        return thread::sleep(Duration::from_millis(delay.parse().unwrap()));
    }
    for delay in [0, 30, 100, 200, 400, 700, 1200] {
        let mut child = Command::new(env::current_exe().unwrap());
        // So that the driver is compiling.
        child.env("MESA_SHADER_CACHE_DISABLE", "true").env("__GL_SHADER_DISK_CACHE", "0");
        let status = child.env(DELAY, delay.to_string()).status().unwrap();
        assert!(status.success(), "after {delay} ms: {status}");
    }
    println!("test exit ... ok");
}
