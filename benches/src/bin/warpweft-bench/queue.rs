//! Opening a Vulkan device on a queue that does nothing but compute, to measure what wgpu's choice of queue costs.
//!
//! This is for measuring alone. wgpu's barriers name the graphics stages, which Vulkan does not allow on such a queue;
//! NVIDIA's driver takes them, and every case still checks its output.

use warpweft_benches::Failure;
use warpweft_tensor::runtime::Gpu;

#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "only wgpu's lower layer lets a caller choose a queue")]
pub(crate) fn open() -> Result<Gpu, Failure> {
    use warpweft_tensor::runtime::{
        GpuConfig,
        wgpu31::{device_descriptor, wgpu, wrap},
    };
    use wgpu::hal::vulkan::{Api, CreateDeviceCallbackArgs};
    const GRAPHICS: u32 = 1;
    const COMPUTE: u32 = 2;

    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::VULKAN,
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    let adapter = pollster::block_on(instance.request_adapter(&options))?;
    let wanted = device_descriptor(&adapter, GpuConfig::new())?;
    // SAFETY: the adapter's handles are only read, and the device is opened with the features and limits that the adapter
    // reported, on a family that it lists, and is handed to that same adapter.
    let (device, queue) = unsafe {
        let raw = adapter.as_hal::<Api>().ok_or("the adapter is not Vulkan's")?;
        let families = raw
            .shared_instance()
            .raw_instance()
            .get_physical_device_queue_family_properties(raw.raw_physical_device());
        let family = (families.iter())
            .position(|family| family.queue_flags.as_raw() & (GRAPHICS | COMPUTE) == COMPUTE)
            .ok_or("the adapter has no queue for computing alone")?;
        let choose = |args: CreateDeviceCallbackArgs<'_, '_, '_>| {
            args.queue_create_infos[0].queue_family_index = family as u32
        };
        let open = raw.open_with_callback(
            wanted.required_features,
            &wanted.required_limits,
            &wanted.memory_hints,
            Some(Box::new(choose)),
        )?;
        adapter.create_device_from_hal(open, &wanted)?
    };
    Ok(wrap(&adapter, &device, &queue, GpuConfig::new())?)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn open() -> Result<Gpu, Failure> {
    Err("a queue for computing alone is opened only on Linux".into())
}
